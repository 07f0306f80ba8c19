//! Small operations on the files beside the database.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use postern_system::disk;

use crate::error::{InFile, Result};

pub const DATABASE: &str = "state.sqlite";

/// The database's write-ahead log.
pub fn log_of(database: &Path) -> PathBuf {
    with_suffix(database, "-wal")
}

/// The index of that log, which the processes that have the database open share.
pub fn log_index_of(database: &Path) -> PathBuf {
    with_suffix(database, "-shm")
}

fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Turns the failure to find `file` into `None`.
pub fn if_exists<T>(result: io::Result<T>, file: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).in_file(file),
    }
}

pub fn remove(file: &Path) -> Result<()> {
    if_exists(fs::remove_file(file), file)?;
    Ok(())
}

/// Makes the names in a folder survive a power cut.
pub fn sync_folder(folder: &Path) -> Result<()> {
    disk::sync_folder(folder).in_file(folder)
}

/// Waits for a lock, which lasts until the result is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    let file = options.open(path).in_file(path)?;
    file.lock().in_file(path)?;
    Ok(file)
}
