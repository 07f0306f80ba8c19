//! Files in a Git directory, where any of them may be absent, or vanish while it is being read.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use postern_system::disk;

use crate::error::{Error, Result};

pub trait At<T> {
    /// Names the file that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.to_owned(), source })
    }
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

/// Gives `source` a second name, or a synced copy where the file system can't. It makes the folder too.
pub fn link_or_copy(source: &Path, target: &Path) -> Result<()> {
    target.parent().map_or(Ok(()), fs::create_dir_all).at(target)?;
    remove(target)?;
    if fs::hard_link(source, target).is_ok() {
        return Ok(());
    }
    fs::copy(source, target).at(source)?;
    let copy = fs::File::options().write(true).open(target).at(target)?;
    disk::sync_all(&copy).at(target)
}

pub fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_exists(fs::read_dir(folder), folder)?.into_iter().flatten();
    entries.map(|entry| Ok(entry.at(folder)?.path())).collect()
}

/// The `.pack` files in a folder. Each has its index beside it.
pub fn packs(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = children(folder)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "pack"));
    Ok(files)
}

/// How long ago a file or folder last changed.
pub fn age(path: &Path) -> Option<Duration> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()?.elapsed().ok()
}
