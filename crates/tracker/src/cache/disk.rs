//! Responses with an ETag, one to a file, in a folder that only its owner can read and that is safe to delete.
//!
//! A file is a line of JSON and then the body. Its name is a hash of the token and the address, so it holds neither.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Page;

/// The folder's name carries the version of the format.
const FOLDER: &str = "tracker-v1";
const MAX_FOLDER_SIZE: u64 = 64 << 20;

pub struct DiskCache {
    folder: PathBuf,
    /// ETags are per token, and so is what may be read.
    token_hash: String,
    max_size: u64,
    /// How many bytes may be written before the folder is measured again.
    room: AtomicU64,
}

#[derive(Debug, PartialEq)]
pub struct StoredPage {
    pub etag: String,
    pub page: Page,
}

/// The first line of a file.
#[derive(Serialize, Deserialize)]
struct Header {
    etag: String,
    next: Option<String>,
    sha256: String,
}

/// The fields are in the order that sorts the least recently used file first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CacheFile {
    used_at: SystemTime,
    size: u64,
    path: PathBuf,
}

impl DiskCache {
    pub fn new(parent: &Path, token: Option<&str>) -> Self {
        Self {
            folder: parent.join(FOLDER),
            token_hash: hash(token.unwrap_or_default()),
            max_size: MAX_FOLDER_SIZE,
            room: AtomicU64::new(0),
        }
    }

    fn path(&self, url: &str) -> PathBuf {
        self.folder.join(hash(format!("{} {url}", self.token_hash)))
    }

    pub fn load(&self, url: &str) -> Option<StoredPage> {
        let path = self.path(url);
        let mut content = fs::read(&path).ok()?;
        let header_end = content.iter().position(|byte| *byte == b'\n')?;
        let body = content.split_off(header_end + 1);
        let header: Header = serde_json::from_slice(&content).ok()?;
        if hash(&body) != header.sha256 {
            return None;
        }
        // If this fails, the file is only evicted sooner.
        let _ = mark_as_used(&path);
        Some(StoredPage { etag: header.etag, page: Page { body, next: header.next } })
    }

    pub fn store(&self, url: &str, etag: &str, page: &Page) -> io::Result<()> {
        let header =
            Header { etag: etag.into(), next: page.next.clone(), sha256: hash(&page.body) };
        let mut content = serde_json::to_vec(&header)?;
        content.push(b'\n');
        content.extend_from_slice(&page.body);

        fs::create_dir_all(&self.folder)?;
        #[cfg(unix)]
        fs::set_permissions(&self.folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        // A temporary file is its owner's alone from the start.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&content)?;
        file.persist(self.path(url))?;

        if !self.take_room(content.len() as u64) {
            let room = self.evict()?;
            self.room.store(room, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Returns false if there is no room for `size` more bytes.
    fn take_room(&self, size: u64) -> bool {
        let subtract = |room: u64| room.checked_sub(size);
        self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, subtract).is_ok()
    }

    /// Removes the least recently used files until a quarter of the limit is free, and returns the room left.
    fn evict(&self) -> io::Result<u64> {
        let mut files = self.files()?;
        files.sort();
        let mut total_size: u64 = files.iter().map(|file| file.size).sum();
        for file in files {
            if total_size <= self.max_size / 4 * 3 {
                break;
            }
            // Another process may have been first.
            let _ = fs::remove_file(file.path);
            total_size -= file.size;
        }
        Ok(self.max_size - total_size)
    }

    /// Lists the folder, without any file that another process removes meanwhile.
    fn files(&self) -> io::Result<Vec<CacheFile>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let path = entry.path();
            if let Ok(metadata) = path.metadata()
                && let Ok(used_at) = metadata.modified()
            {
                files.push(CacheFile { used_at, size: metadata.len(), path });
            }
        }
        Ok(files)
    }
}

/// Sets the time of modification, which eviction goes by.
fn mark_as_used(path: &Path) -> io::Result<()> {
    File::options().append(true).open(path)?.set_modified(SystemTime::now())
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(size: usize) -> Page {
        Page { body: vec![b'\n'; size], next: Some("next".into()) }
    }

    fn folder_size(folder: &Path) -> u64 {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
    }

    #[test]
    fn an_entry_belongs_to_one_token() {
        let folder = tempfile::tempdir().unwrap();
        let cache_for = |token| DiskCache::new(folder.path(), token);
        cache_for(Some("one")).store("url", "W/\"e\"", &page(3)).unwrap();

        let stored = StoredPage { etag: "W/\"e\"".into(), page: page(3) };
        assert_eq!(cache_for(Some("one")).load("url"), Some(stored));
        assert_eq!(cache_for(Some("two")).load("url"), None);
        assert_eq!(cache_for(None).load("url"), None);
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(folder.path(), None);
        cache.store("url", "e", &page(9)).unwrap();
        let mut content = fs::read(cache.path("url")).unwrap();
        content.pop();
        fs::write(cache.path("url"), content).unwrap();
        assert_eq!(cache.load("url"), None);
    }

    #[test]
    fn the_folder_stays_within_its_limit_and_keeps_what_is_used() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache { max_size: 10_000, ..DiskCache::new(folder.path(), None) };
        cache.store("used", "e", &page(1000)).unwrap();
        for number in 0..40 {
            assert!(cache.load("used").is_some(), "evicted after {number}");
            cache.store(&number.to_string(), "e", &page(1000)).unwrap();
            assert!(folder_size(&cache.folder) <= 10_000);
        }
        assert_eq!(cache.load("0"), None);
    }
}
