//! A folder of sandboxes that share one limit on the disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytesize::ByteSize;

use crate::error::Result;
use crate::files;
use crate::folder::{Keeping, NOTES, Notes, SOURCE, SandboxFolder};
use crate::process::Door;

/// After this, a sandbox is removed even from another store, whose repository may be gone.
const MAX_IDLE_TIME: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct SandboxStore {
    path: PathBuf,
    keeping: Keeping,
}

impl SandboxStore {
    /// `path` has only other such stores beside it.
    pub fn of_caches(path: PathBuf) -> Self {
        Self { path, keeping: Keeping::Cache }
    }

    /// A store that must never be trimmed.
    pub fn of_lasting_work(path: PathBuf) -> Self {
        Self { path, keeping: Keeping::Lasting }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn names(&self) -> Vec<String> {
        files::children(&self.path)
            .filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()))
            .collect()
    }

    /// Returns `None` while the sandbox is in use.
    pub fn try_lock(&self, name: &str) -> Result<Option<SandboxFolder>> {
        SandboxFolder::try_lock(&self.path.join(name), self.keeping)
    }

    /// Returns the door of a sandbox, which opens only while an agent runs there.
    pub fn door_of(&self, name: &str) -> Door {
        Door::of(&self.path.join(name))
    }

    /// Returns the `source` of each sandbox, which may change or go at any moment.
    pub fn sources(&self) -> Vec<PathBuf> {
        files::children(&self.path).map(|sandbox| sandbox.join(SOURCE)).collect()
    }

    /// Returns the size that a sandbox had after its last command.
    pub fn size_of(&self, name: &str) -> ByteSize {
        ByteSize(Notes::read(&self.path.join(name)).map_or(0, |notes| notes.size))
    }

    pub fn size(&self) -> ByteSize {
        ByteSize(self.names().iter().map(|name| self.size_of(name).0).sum())
    }

    /// Returns false, and removes nothing, while the sandbox is in use.
    pub fn try_removing(&self, name: &str) -> Result<bool> {
        if !self.path.join(name).exists() {
            return Ok(true);
        }
        let Some(folder) = self.try_lock(name)? else {
            return Ok(false);
        };
        folder.remove()?;
        // This fails for as long as it holds others.
        let _ = fs::remove_dir(&self.path);
        Ok(true)
    }

    /// Removes the sandboxes that were used longest ago, until the rest fit in `limit`.
    pub fn trim(&self, limit: ByteSize) -> Result<()> {
        let mut names = self.names();
        names.sort_by_cached_key(|name| self.last_use_of(name));
        let mut total = self.size().0;
        for name in names {
            let size = self.size_of(&name).0;
            if total > limit.0 && self.try_removing(&name)? {
                total = total.saturating_sub(size);
            }
        }
        for store in self.path.parent().into_iter().flat_map(files::children).map(Self::of_caches) {
            store.remove_idle()?;
        }
        Ok(())
    }

    fn remove_idle(&self) -> Result<()> {
        for name in self.names() {
            let idle_time = self.last_use_of(&name).and_then(|time| time.elapsed().ok());
            if idle_time.is_some_and(|time| time > MAX_IDLE_TIME) {
                self.try_removing(&name)?;
            }
        }
        Ok(())
    }

    fn last_use_of(&self, name: &str) -> Option<SystemTime> {
        self.path.join(name).join(NOTES).metadata().ok()?.modified().ok()
    }
}
