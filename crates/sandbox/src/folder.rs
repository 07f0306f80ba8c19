//! The folder in which one sandbox is kept from one command to the next. All of it is a cache.
//!
//! ```text
//! checkout/, home/   what the sandbox writes
//! changes/, work/    the layers of its overlays
//! source/            what it may only read: the caller puts there what the checkout is made from
//! private/           what it never sees: only Postern's own jobs work there
//! notes.json, lock
//! ```

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use same_file::Handle;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::layout::Mount;
use crate::{files, process};

const VERSION: u32 = 1;
pub(crate) const NOTES: &str = "notes.json";
const LOCK: &str = "lock";
const MEASURED: [&str; 5] = ["checkout", "home", "changes", "source", "private"];
/// A use that is shorter, and after which the free space has moved by less, has not changed the size by much.
const BRIEF_USE: Duration = Duration::from_secs(1);
const SMALL_CHANGE: ByteSize = ByteSize::mib(1);

/// What Postern remembers of a sandbox.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    version: u32,
    /// What overlays were last tried with, and whether they worked.
    pub overlay_trial: Option<(String, bool)>,
    /// By their paths in the checkout, the copies, each with a fingerprint of its original once it is whole.
    pub copies: BTreeMap<String, Option<String>>,
    /// The `setup` of the settings under which the checkout and the home were made.
    pub setup_command: Option<String>,
    /// The fingerprint of the last set-up, if that succeeded.
    pub setup: Option<String>,
    /// The bytes that it took on the disk when it was last measured.
    pub size: u64,
    /// The bytes that were free on the disk then.
    free_when_measured: u64,
}

impl Notes {
    pub fn read(folder: &Path) -> Option<Self> {
        let notes: Self = serde_json::from_slice(&fs::read(folder.join(NOTES)).ok()?).ok()?;
        if notes.version == VERSION { Some(notes) } else { None }
    }
}

/// Whoever has this has the folder's lock.
pub struct SandboxFolder {
    path: PathBuf,
    lock: File,
    locked_at: Instant,
    pub(crate) notes: Notes,
}

impl SandboxFolder {
    /// Makes the folder if need be. Returns `None` while another has it.
    pub fn try_lock(path: &Path) -> Result<Option<Self>> {
        let lock = match take_lock(path) {
            Ok(Some(lock)) => lock,
            Ok(None) => return Ok(None),
            // Another is removing it.
            Err(cause)
                if cause.kind() == ErrorKind::NotFound
                    && path.ancestors().nth(2).is_some_and(Path::is_dir) =>
            {
                return Ok(None);
            }
            Err(cause) => return Err(cause).at(path),
        };
        let path = dunce::canonicalize(path).at(path)?;
        let stored = Notes::read(&path);
        let mut folder = Self { path, lock, locked_at: Instant::now(), notes: Notes::default() };
        match stored {
            Some(notes) => folder.notes = notes,
            None => folder.empty()?,
        }
        Ok(Some(folder))
    }

    pub fn source(&self) -> PathBuf {
        self.path.join("source")
    }

    /// Returns the `source` of each sandbox beside this one, which may change or go at any moment.
    pub fn neighbouring_sources(&self) -> Vec<PathBuf> {
        let neighbours = self.path.parent().into_iter().flat_map(files::children);
        neighbours.filter(|other| *other != self.path).map(|other| other.join("source")).collect()
    }

    pub fn checkout(&self) -> PathBuf {
        self.path.join("checkout")
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.path.join("home")
    }

    pub fn private(&self) -> PathBuf {
        self.path.join("private")
    }

    pub(crate) fn lock(&self) -> &File {
        &self.lock
    }

    /// Returns the mount that lets the sandbox change its own view of the owner's folder `original`.
    pub(crate) fn overlay_on(&self, original: &Path) -> Mount {
        Mount::Overlaid {
            changes: self.changes_to(original),
            work: self.path.join("work").join(files::name_for(original)),
        }
    }

    pub(crate) fn changes_to(&self, original: &Path) -> PathBuf {
        self.path.join("changes").join(files::name_for(original))
    }

    pub(crate) fn save_notes(&self) -> Result<()> {
        let draft = self.path.join("notes.new");
        let json = serde_json::to_vec(&self.notes).map_err(io::Error::from)?;
        fs::write(&draft, json).and_then(|()| fs::rename(&draft, self.path.join(NOTES))).at(&draft)
    }

    /// Removes all but the lock.
    pub fn empty(&mut self) -> Result<()> {
        // With no notes, whatever a crash leaves here is removed next time.
        files::remove(&self.path.join(NOTES))?;
        for child in files::children(&self.path).filter(|child| !child.ends_with(LOCK)) {
            files::remove(&child)?;
        }
        self.notes = Notes { version: VERSION, ..Notes::default() };
        self.save_notes()
    }

    /// Removes all that the sandbox has written.
    pub fn discard_changes(&mut self) -> Result<()> {
        self.notes.setup = None;
        self.notes.copies.clear();
        self.save_notes()?;
        for name in ["private", "checkout", "home", "changes"] {
            files::remove(&self.path.join(name))?;
        }
        Ok(())
    }

    pub fn remove(mut self) -> Result<()> {
        self.empty()?;
        files::remove(&self.path.join(NOTES))?;
        files::remove(&self.path.join(LOCK))?;
        // If this fails, another has just begun to use it.
        let _ = fs::remove_dir(&self.path);
        Ok(())
    }

    /// Finds and remembers its size. No sandbox may be running in it.
    pub fn measure(&mut self) -> Result<()> {
        let free = self.free_space().unwrap_or_default();
        let is_much_the_same = self.notes.size > 0
            && self.locked_at.elapsed() < BRIEF_USE
            && free.abs_diff(self.notes.free_when_measured) < SMALL_CHANGE.0;
        if is_much_the_same {
            // The notes' own time is that of the last use.
            return self.save_notes();
        }
        self.notes.free_when_measured = free;
        let size = self.disk_usage().or_else(|| {
            let written = ["checkout", "home", "changes"].map(|name| self.path.join(name));
            files::open_up(&written.each_ref().map(PathBuf::as_path));
            self.disk_usage()
        });
        self.notes.size = size.unwrap_or_default();
        self.save_notes()
    }

    pub(crate) fn free_space(&self) -> Option<u64> {
        process::free_space(&self.path)
    }

    pub(crate) fn disk_usage(&self) -> Option<u64> {
        let folders = MEASURED.map(|name| self.path.join(name));
        files::disk_usage(&folders.each_ref().map(PathBuf::as_path))
    }
}

fn take_lock(folder: &Path) -> io::Result<Option<File>> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let path = folder.join(LOCK);
    let lock = File::options().read(true).append(true).create(true).open(&path)?;
    match lock.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(cause)) => return Err(cause),
    }
    // Whoever had it last may have removed it, after it was opened here.
    let is_in_place = Handle::from_file(lock.try_clone()?)? == Handle::from_path(&path)?;
    Ok(if is_in_place { Some(lock) } else { None })
}

impl Drop for SandboxFolder {
    fn drop(&mut self) {
        // Closing alone would leave it held by any process that another thread is starting.
        let _ = self.lock.unlock();
    }
}
