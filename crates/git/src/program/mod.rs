//! Git, run as a program. Each operation is one method of [`Git`], and all of them are in this folder.

mod cat_file;
mod commits;
mod config;
mod conflicts;
mod diffs;
mod hooks;
mod log;
mod merges;
mod packs;
mod process;
mod refs;
mod version;
mod worktree;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use postern_system::disk;

pub(crate) use cat_file::CatFile;
pub use commits::{Author, Committer};
pub use config::{ConfiguredPaths, PartialClone, ReadingConfig, ReadingPaths};
pub use diffs::{DiffSize, RunningDiff, TreeDiff};
pub use log::{DiffStyle, LogEntry, LogStyle, Range, ShownAsText};
pub use merges::{FastForward, Merge, MergePreferences, RenamedFolders};
pub use packs::{PackRefusal, Progress, Revisions};
pub use process::Process;
use process::{Command, Environment, Inherits};
pub use refs::{RefMove, Transaction};
pub use worktree::IndexEntry;

use crate::error::Result;
use crate::files::At;

/// The `git` program in one repository.
#[derive(Clone)]
pub struct Git(Environment);

impl Git {
    fn new(folder: &Path, inherits: Inherits) -> Self {
        Self(Environment {
            folder: folder.to_owned(),
            inherits,
            variables: Vec::new(),
            settings: Vec::new(),
            lock: None,
        })
    }

    /// Fails if there is no `git` on the PATH.
    pub(crate) fn require_installed() -> Result<()> {
        process::require_program()
    }

    /// The owner's repository at or above `folder`. Git syncs no ref to disk unless it is told to.
    pub fn owners(folder: &Path) -> Self {
        // Git gives up where a full sync is refused.
        let method = if disk::may_refuse_full_sync(folder) { "writeout-only" } else { "fsync" };
        Self::new(folder, Inherits::Config)
            .with_setting("core.fsync", "all")
            .with_setting("core.fsyncMethod", method)
            .with_setting("core.filesRefLockTimeout", "2000")
            .with_setting("reftable.lockTimeout", "2000")
    }

    /// A bare repository of Postern's. Git knows it as `.`, so that its messages name no folder of the owner's.
    pub fn private(folder: &Path) -> Self {
        Self::new(folder, Inherits::Nothing)
            .with_variable("GIT_DIR", ".")
            .with_variable("GIT_CONFIG_NOSYSTEM", "1")
            .with_variable("GIT_CONFIG_GLOBAL", "/dev/null")
            .with_variable("GIT_ATTR_NOSYSTEM", "1")
    }

    /// Makes `folder` an empty bare repository, with none of the templates that `git init` would copy.
    pub fn create_private(folder: &Path, hash: gix_hash::Kind) -> Result<Self> {
        for name in ["objects/pack", "refs"] {
            fs::create_dir_all(folder.join(name)).at(folder)?;
        }
        fs::write(folder.join("HEAD"), "ref: refs/heads/none\n").at(folder)?;
        fs::write(folder.join("config"), minimal_config(hash, true)).at(folder)?;
        Ok(Self::private(folder))
    }

    /// Git outlives a Postern that is killed. With this it keeps `lock` until it has stopped changing things.
    pub fn holding(mut self, lock: Arc<File>) -> Self {
        self.0.lock = Some(lock);
        self
    }

    /// Git that works on `index` in place of the worktree's own.
    pub fn with_index(self, index: &Path) -> Self {
        self.with_variable("GIT_INDEX_FILE", index)
    }

    /// Git that reads the object folder `own` as before, and writes any new object into `new`, without syncing it.
    pub(crate) fn writing_objects_to(self, new: &Path, own: &Path) -> Self {
        // Quoted, since Git would split it at a colon.
        let bytes = own.as_os_str().as_encoded_bytes();
        let quoted: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
        self.with_variable("GIT_OBJECT_DIRECTORY", new)
            .with_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{quoted}\""))
            .with_setting("core.fsync", "none")
    }

    /// The folder in which Git runs.
    pub(crate) fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// Git for the repository in `git_folder`, which takes `work_tree` for its work tree and runs there.
    pub(crate) fn in_work_tree(mut self, git_folder: &Path, work_tree: &Path) -> Self {
        self.0.folder = work_tree.to_owned();
        self.with_variable("GIT_DIR", git_folder).with_variable("GIT_WORK_TREE", work_tree)
    }

    fn with_variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.0.variables.push((name, value.into()));
        self
    }

    fn with_setting(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.settings.push((key.into(), value.into()));
        self
    }

    fn command(&self, name: &'static str) -> Command {
        Command::new(&self.0, name)
    }
}

/// The least configuration that makes a repository.
pub fn minimal_config(hash: gix_hash::Kind, bare: bool) -> String {
    match hash {
        gix_hash::Kind::Sha1 => format!("[core]\n\trepositoryformatversion = 0\n\tbare = {bare}\n"),
        _ => format!(
            "[core]\n\trepositoryformatversion = 1\n\tbare = {bare}\n[extensions]\n\tobjectformat = {hash}\n"
        ),
    }
}
