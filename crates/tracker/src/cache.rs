//! Two caches: responses with an ETag on disk, and search results in memory for a minute.
//!
//! Neither can fail a request. A disk entry is only used after the tracker has confirmed it, and one that can't be
//! read or written is a miss.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The folder's name carries the version of the format: a line of JSON, then the body.
const FOLDER: &str = "tracker-v1";
const DISK_LIMIT: u64 = 64 << 20;
const MEMORY_LIMIT: usize = 16 << 20;
const RECENT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub body: Vec<u8>,
    /// The address of the following page, which a 304 need not repeat.
    pub next: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    etag: String,
    next: Option<String>,
    sha256: String,
}

pub struct Disk {
    folder: PathBuf,
    /// ETags are per token, and so is what may be read.
    token_hash: String,
    limit: u64,
    /// Bytes that may be written before the folder is measured again.
    room: AtomicU64,
}

impl Disk {
    pub fn new(parent: &Path, token: Option<&str>) -> Self {
        Self {
            folder: parent.join(FOLDER),
            token_hash: hash(token.unwrap_or_default()),
            limit: DISK_LIMIT,
            room: AtomicU64::new(0),
        }
    }

    fn path(&self, url: &str) -> PathBuf {
        self.folder.join(hash(format!("{} {url}", self.token_hash)))
    }

    /// The ETag, and the page that had it.
    pub fn load(&self, url: &str) -> Option<(String, Page)> {
        let path = self.path(url);
        let mut header = fs::read(&path).ok()?;
        let body = header.split_off(header.iter().position(|byte| *byte == b'\n')? + 1);
        let Header { etag, next, sha256 } = serde_json::from_slice(&header).ok()?;
        // Eviction goes by this time.
        let _ =
            File::options().append(true).open(path).map(|it| it.set_modified(SystemTime::now()));
        (hash(&body) == sha256).then_some((etag, Page { body, next }))
    }

    pub fn store(&self, url: &str, etag: &str, page: &Page) -> io::Result<()> {
        let header =
            Header { etag: etag.into(), next: page.next.clone(), sha256: hash(&page.body) };
        let entry = [&serde_json::to_vec(&header)?, &b"\n"[..], &page.body].concat();
        fs::create_dir_all(&self.folder)?;
        #[cfg(unix)]
        fs::set_permissions(&self.folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        // A temporary file is its owner's alone from the start.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&entry)?;
        file.persist(self.path(url))?;
        let take = |room: u64| room.checked_sub(entry.len() as u64);
        if self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_err() {
            self.room.store(self.evict()?, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Removes the least recently used entries until a quarter of the limit is free, and returns the room left.
    fn evict(&self) -> io::Result<u64> {
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?
            .filter_map(|entry| {
                let path = entry.ok()?.path();
                let about = path.metadata().ok()?;
                Some((about.modified().ok()?, about.len(), path))
            })
            .collect();
        entries.sort();
        let mut used: u64 = entries.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in entries {
            if used <= self.limit / 4 * 3 {
                break;
            }
            // Another process may have been first.
            let _ = fs::remove_file(path);
            used -= size;
        }
        Ok(self.limit - used)
    }
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Searches have no ETag and a tight rate limit, and paging through one asks for the same results again.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<(Instant, String, Page)>>);

impl Recent {
    pub fn load(&self, url: &str, now: Instant) -> Option<Page> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|(stored, ..)| now.duration_since(*stored) < RECENT);
        entries.iter().find(|(_, key, _)| key == url).map(|(.., page)| page.clone())
    }

    pub fn store(&self, url: &str, page: &Page, now: Instant) {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.push_back((now, url.to_owned(), page.clone()));
        while entries.iter().map(|(.., page)| page.body.len()).sum::<usize>() > MEMORY_LIMIT {
            entries.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(size: usize) -> Page {
        Page { body: vec![b'\n'; size], next: Some("next".into()) }
    }

    #[test]
    fn an_entry_belongs_to_one_token() {
        let folder = tempfile::tempdir().unwrap();
        let load = |token| Disk::new(folder.path(), token).load("url");
        Disk::new(folder.path(), Some("one")).store("url", "W/\"e\"", &page(3)).unwrap();
        assert_eq!(load(Some("one")), Some(("W/\"e\"".into(), page(3))));
        assert_eq!((load(Some("two")), load(None)), (None, None));
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk::new(folder.path(), None);
        disk.store("url", "e", &page(9)).unwrap();
        let entry = fs::read(disk.path("url")).unwrap();
        fs::write(disk.path("url"), &entry[..entry.len() - 1]).unwrap();
        assert_eq!(disk.load("url"), None);
    }

    #[test]
    fn the_folder_stays_within_its_limit_and_keeps_what_is_used() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { limit: 10_000, ..Disk::new(folder.path(), None) };
        disk.store("used", "e", &page(1000)).unwrap();
        for n in 0..40 {
            assert!(disk.load("used").is_some(), "evicted after {n}");
            disk.store(&n.to_string(), "e", &page(1000)).unwrap();
            let files = fs::read_dir(&disk.folder).unwrap();
            assert!(files.map(|it| it.unwrap().metadata().unwrap().len()).sum::<u64>() <= 10_000);
        }
        assert_eq!(disk.load("0"), None);
    }

    #[test]
    fn a_search_is_remembered_for_a_minute() {
        let (recent, now) = (Recent::default(), Instant::now());
        recent.store("url", &page(1), now);
        assert_eq!(recent.load("url", now + Duration::from_secs(59)), Some(page(1)));
        assert_eq!(recent.load("url", now + Duration::from_secs(60)), None);
    }
}
