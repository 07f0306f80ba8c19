//! The files under `postern/` that are not in the database: versioned JSON, which is replaced whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use postern_git::files::{self, At};
use postern_system::disk;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// The version of every format that this release writes.
pub const VERSION: u32 = 1;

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

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    files::read(path)?.map(|json| decode(&json, path)).transpose()
}

/// A cache that can't be read is as good as none.
pub fn load_cache<T: DeserializeOwned>(path: &Path) -> Option<T> {
    load(path).ok()?
}

/// Replaces the file durably. The caller holds a lock that covers it.
pub fn store(path: &Path, content: &impl Serialize) -> Result<()> {
    let draft = draft_of(path);
    let mut file = File::create(&draft).at(&draft)?;
    file.write_all(&encode(content)?).at(&draft)?;
    disk::sync_data(&file).at(&draft)?;
    fs::rename(&draft, path).at(path)?;
    sync_folder_of(path)
}

/// Replaces a file of the cache, so that a reader sees all of the old or all of the new.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let draft = draft_of(path);
    Ok(fs::write(&draft, content).and_then(|()| fs::rename(&draft, path)).at(path)?)
}

/// Where a file's next version is written before it takes the file's place.
pub fn draft_of(path: &Path) -> PathBuf {
    path.with_extension("new")
}

pub fn sync_folder_of(path: &Path) -> Result<()> {
    match path.parent() {
        Some(folder) => Ok(disk::sync_folder(folder).at(folder)?),
        None => Ok(()),
    }
}

/// Creates a folder, and its parents, that only the owner can enter.
pub fn create_folder(path: &Path) -> Result<()> {
    Ok(postern_system::folders::create_private(path).at(path)?)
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
