//! Git, run as a program: it alone reads every kind of repository that an owner may have.

mod changes;
mod history;
mod objects;
mod process;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use changes::{Change, Entry};
pub use history::{Merge, Node, cut_at, revisions};
pub use objects::{Commit, Objects};
pub use process::{Command, Process};

use crate::error::{At, Result};

/// Where Git runs, and under whose configuration.
#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    inherits: Inherits,
    variables: Vec<(&'static str, OsString)>,
    settings: Vec<(String, &'static str)>,
    lock: Option<Arc<File>>,
}

/// What a process gets of Postern's own environment, beyond what Git needs to run at all.
#[derive(Clone, Copy, PartialEq)]
enum Inherits {
    Nothing,
    Config,
    /// Also whatever isn't Git's own, which the owner's filters may need: a proxy, or an SSH agent.
    Surroundings,
}

impl Git {
    /// The owner's repository at or above `folder`. Git syncs no ref to disk unless it is told to.
    pub fn owners(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            inherits: Inherits::Config,
            variables: Vec::new(),
            settings: Vec::new(),
            lock: None,
        }
        .with_setting("core.fsync", "all")
        .with_setting("core.fsyncMethod", "fsync")
        .with_setting("core.filesRefLockTimeout", "2000")
        .with_setting("reftable.lockTimeout", "2000")
    }

    /// A bare repository of Postern's. Git knows it as `.`, so that its messages name no folder of the owner's.
    pub fn private(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            inherits: Inherits::Nothing,
            variables: Vec::new(),
            settings: Vec::new(),
            lock: None,
        }
        .with_variable("GIT_DIR", ".")
        .with_variable("GIT_CONFIG_NOSYSTEM", "1")
        .with_variable("GIT_CONFIG_GLOBAL", "/dev/null")
        .with_variable("GIT_ATTR_NOSYSTEM", "1")
    }

    /// Makes `folder` an empty bare repository, with none of the templates that `git init` would copy.
    pub fn create_private(folder: &Path, hash: gix_hash::Kind) -> Result<Self> {
        for name in ["objects/pack", "objects/info", "refs"] {
            fs::create_dir_all(folder.join(name)).at(folder)?;
        }
        fs::write(folder.join("HEAD"), "ref: refs/heads/none\n").at(folder)?;
        fs::write(folder.join("config"), config_file(hash, true)).at(folder)?;
        Ok(Self::private(folder))
    }

    /// Only for the owner's own acts.
    pub fn able_to_run_filters(self) -> Self {
        Self { inherits: Inherits::Surroundings, ..self }
    }

    /// Git outlives a Postern that is killed. With this it keeps `lock` until it has stopped changing things.
    pub fn holding(self, lock: Arc<File>) -> Self {
        Self { lock: Some(lock), ..self }
    }

    pub fn with_variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn with_setting(mut self, key: impl Into<String>, value: &'static str) -> Self {
        self.settings.push((key.into(), value));
        self
    }

    pub fn command(&self, name: &'static str) -> Command {
        Command::new(self, name)
    }

    /// The keys that match a regular expression, with their values. Later ones win.
    pub fn config_matching(&self, pattern: &str, flags: &[&str]) -> Result<Vec<(String, String)>> {
        let (_, listing) = self
            .command("config")
            .args(flags)
            .args(["-z", "--get-regexp", pattern])
            .attempt()?
            .answer()?;
        let pair = |record: &str| {
            let (key, value) = record.split_once('\n').unwrap_or((record, "true"));
            (key.to_owned(), value.to_owned())
        };
        Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(pair).collect())
    }
}

/// The least configuration that makes a repository.
pub fn config_file(hash: gix_hash::Kind, bare: bool) -> String {
    match hash {
        gix_hash::Kind::Sha1 => format!("[core]\n\trepositoryformatversion = 0\n\tbare = {bare}\n"),
        _ => format!(
            "[core]\n\trepositoryformatversion = 1\n\tbare = {bare}\n[extensions]\n\tobjectformat = {hash}\n"
        ),
    }
}
