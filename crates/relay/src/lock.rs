//! Locks, and folders on lease. The system releases both when their holder dies, so a crash leaves none stuck.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use postern_git::files::{self, At};
use tempfile::TempDir;

use crate::error::{Code, Result};
use crate::state;

const LOCK_TIMEOUT: Duration = Duration::from_secs(120);
/// Long enough for a new folder to have taken its lease.
const GRACE: Duration = Duration::from_secs(10);

/// NFS gives a shared lock only on a file that is open for reading, and an exclusive one only on one open for writing.
fn for_locking() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    options
}

fn open_lock_file(path: &Path) -> Result<File> {
    Ok(for_locking().create(true).truncate(false).open(path).at(path)?)
}

pub struct Lock(Arc<File>);

impl Lock {
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = Arc::new(open_lock_file(path)?);
        match file.try_lock() {
            Ok(()) => return Ok(Self(file)),
            Err(TryLockError::Error(error)) => Err(error).at(path)?,
            Err(TryLockError::WouldBlock) => {}
        }
        let (sender, acquired) = mpsc::channel();
        std::thread::spawn(move || sender.send(file.lock().map(|()| Self(file))));
        let hint =
            "try again; if it lasts, the owner should look for a Postern that is stopped or stuck";
        let busy =
            |_| Code::Locked.error("another Postern has held the repository for two minutes", hint);
        Ok(acquired.recv_timeout(LOCK_TIMEOUT).map_err(busy)?.at(path)?)
    }

    pub fn is_held(path: &Path) -> bool {
        let is_refused = |file: File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        for_locking().open(path).is_ok_and(is_refused)
    }

    /// The locked file. A process that inherits it keeps the lock if Postern is killed.
    pub fn file(&self) -> Arc<File> {
        Arc::clone(&self.0)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing alone would leave it held by any child that is still running.
        let _ = self.0.unlock();
    }
}

/// Marks a folder as in use by a living process.
pub struct Lease {
    _held: File,
}

impl Lease {
    pub fn take(folder: &Path) -> Result<Self> {
        Self::on_file(&folder.join("lease"))
    }

    /// Any number of processes can have it at once, and [`Lock::is_held`] says whether any has.
    pub fn on_file(path: &Path) -> Result<Self> {
        let file = open_lock_file(path)?;
        file.lock_shared().at(path)?;
        Ok(Self { _held: file })
    }

    pub fn is_taken(folder: &Path) -> bool {
        Lock::is_held(&folder.join("lease"))
    }

    /// Removes the folder unless it is in use. What can't be removed now is tried again by the next sweep.
    pub fn remove_if_free(folder: &Path) {
        if !Self::is_taken(folder) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// A leased folder that goes when it is dropped or, after a crash, when the next is made beside it.
pub struct Scratch {
    folder: TempDir,
    _lease: Lease,
}

impl Scratch {
    pub fn new(parent: &Path) -> Result<Self> {
        state::create_folder(parent)?;
        for other in files::children(parent)? {
            if files::age(&other).is_some_and(|age| age > GRACE) {
                Lease::remove_if_free(&other);
            }
        }
        let folder = TempDir::with_prefix_in("", parent).at(parent)?;
        Ok(Self { _lease: Lease::take(folder.path())?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;

    #[test]
    fn lock_file_is_open_both_ways_as_nfs_needs() {
        let folder = TempDir::new().unwrap();
        let mut file = open_lock_file(&folder.path().join("lock")).unwrap();
        assert_eq!(file.read(&mut [0]).unwrap(), 0);
        assert_eq!(file.write(b"x").unwrap(), 1);
    }

    #[test]
    fn lease_is_taken_only_while_it_is_held() {
        let folder = TempDir::new().unwrap();
        assert!(!Lease::is_taken(folder.path()));
        let lease = Lease::take(folder.path()).unwrap();
        assert!(Lease::is_taken(folder.path()));
        drop(lease);
        assert!(!Lease::is_taken(folder.path()));
    }
}
