//! The folder in which one sandbox is kept from one command to the next.
//!
//! ```text
//! checkout/, home/   what the sandbox writes
//! changes/, work/    the layers of its overlays
//! source/            what it may only read: the caller puts there what the checkout is made from
//! private/           what it never sees: only Postern's own jobs work there
//! door               the socket by which guests come in, while an agent runs
//! notes.json, lock
//! ```

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use postern_system::folders;
use same_file::Handle;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::layout::Mount;
use crate::{files, process};

const VERSION: u32 = 1;
pub(crate) const NOTES: &str = "notes.json";
pub(crate) const SOURCE: &str = "source";
const LOCK: &str = "lock";
const MEASURED: [&str; 5] = ["checkout", "home", "changes", "source", "private"];
/// A use that is shorter, and after which the free space has moved by less, has not changed the size by much.
const BRIEF_USE: Duration = Duration::from_secs(1);
const SMALL_CHANGE: ByteSize = ByteSize::mib(1);

/// How much it matters what a sandbox has written.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    /// It can all be made again, and is thrown away whenever it is in doubt.
    Cache,
    /// It may be the only copy of some work, and goes only when the caller says so.
    Lasting,
}

/// What Postern remembers of a sandbox.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    version: u32,
    /// What overlays were last tried with, and whether they worked.
    pub overlay_trial: Option<(String, bool)>,
    /// By their paths in the checkout, the copies, each with a fingerprint of its original once it is whole.
    pub copies: BTreeMap<String, Option<String>>,
    /// In a lasting sandbox: a fingerprint of each real copy as it was made, which shows whether it has been worked on.
    #[serde(default)]
    pub copies_as_made: BTreeMap<String, String>,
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
    pub(crate) keeping: Keeping,
}

impl SandboxFolder {
    /// Makes the folder if need be. Returns `None` while another has it.
    pub fn try_lock(path: &Path, keeping: Keeping) -> Result<Option<Self>> {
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
        let notes = Notes { version: VERSION, ..Notes::default() };
        let mut folder = Self { path, lock, locked_at: Instant::now(), notes, keeping };
        match stored {
            Some(notes) => folder.notes = notes,
            None if keeping == Keeping::Cache => folder.empty()?,
            None => {}
        }
        Ok(Some(folder))
    }

    pub fn source(&self) -> PathBuf {
        self.path.join(SOURCE)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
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
        let free = process::free_space(&self.path);
        let is_much_the_same = self.notes.size > 0
            && self.locked_at.elapsed() < BRIEF_USE
            && free
                .is_some_and(|free| free.abs_diff(self.notes.free_when_measured) < SMALL_CHANGE.0);
        if is_much_the_same {
            // The notes' own time is that of the last use.
            return self.save_notes();
        }
        self.notes.free_when_measured = free.unwrap_or_default();
        let size = disk_usage(&self.path).or_else(|| {
            let written = ["checkout", "home", "changes"].map(|name| self.path.join(name));
            files::open_up(&written.each_ref().map(PathBuf::as_path));
            disk_usage(&self.path)
        });
        self.notes.size = size.unwrap_or_default();
        self.save_notes()
    }
}

pub(crate) fn disk_usage(sandbox: &Path) -> Option<u64> {
    let folders = MEASURED.map(|name| sandbox.join(name));
    files::disk_usage(&folders.each_ref().map(PathBuf::as_path))
}

fn take_lock(folder: &Path) -> io::Result<Option<File>> {
    folders::create_private(folder)?;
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
