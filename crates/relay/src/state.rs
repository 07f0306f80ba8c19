//! Files under `postern/`: versioned JSON that is replaced whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{At, Error, Result};

/// The version of every format that this release writes.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// One line of JSON that starts with its version.
pub fn encode(content: &impl Serialize) -> Result<Vec<u8>> {
    let mut line =
        serde_json::to_vec(&Versioned { version: VERSION, content }).map_err(io::Error::from)?;
    line.push(b'\n');
    Ok(line)
}

pub fn decode<T: DeserializeOwned>(json: &[u8], path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        version: u32,
    }
    let damaged = |error| {
        let message = format!("{} is damaged: {error}", path.display());
        Error::setup(
            message,
            "mend it or move it aside; your commits and branches don't depend on it",
        )
    };
    if serde_json::from_slice::<Version>(json).map_err(damaged)?.version > VERSION {
        return Err(Error::setup(
            format!("{} was written by a newer Postern", path.display()),
            "upgrade Postern",
        ));
    }
    serde_json::from_slice(json).map_err(damaged)
}

/// `None` where the file doesn't exist.
pub fn if_exists<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result.map(Some).at(path),
    }
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    if_exists(fs::read(path), path)
}

pub fn remove(path: &Path) -> Result<()> {
    if_exists(fs::remove_file(path), path).map(drop)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read(path)?.map(|json| decode(&json, path)).transpose()
}

/// Replaces the file durably. The caller holds a lock that covers it.
pub fn store(path: &Path, content: &impl Serialize) -> Result<()> {
    let draft = path.with_extension("new");
    let mut file = File::create(&draft).at(&draft)?;
    file.write_all(&encode(content)?).and_then(|()| file.sync_data()).at(&draft)?;
    fs::rename(&draft, path).at(path)?;
    sync_folder_of(path)
}

/// Replaces a file of the cache, so that a reader sees all of the old or all of the new.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let draft = path.with_extension("new");
    fs::write(&draft, content).and_then(|()| fs::rename(&draft, path)).at(path)
}

pub fn sync_folder_of(path: &Path) -> Result<()> {
    match path.parent() {
        Some(folder) if cfg!(unix) => {
            File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
        }
        _ => Ok(()),
    }
}

/// Creates a folder, and its parents, that only the owner can enter.
pub fn create_folder(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

pub fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_exists(fs::read_dir(folder), folder)?.into_iter().flatten();
    entries.map(|entry| Ok(entry.at(folder)?.path())).collect()
}

/// A name for some content: its SHA-256 in hex.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let hasher = parts.into_iter().fold(Sha256::new(), |hasher, part| {
        hasher.chain_update((part.as_ref().len() as u64).to_be_bytes()).chain_update(part)
    });
    hex::encode(hasher.finalize())
}

/// That many random bytes, in hex.
pub fn random_hex(count: usize) -> Result<String> {
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}

/// How long ago a file or folder last changed.
pub fn age(path: &Path) -> Option<Duration> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()?.elapsed().ok()
}
