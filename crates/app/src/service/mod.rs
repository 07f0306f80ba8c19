//! Sharing every saved repository as a service of the user's own, so that it is back after a restart.
//!
//! Postern only writes and removes the service's file. Starting and stopping are left to the owner.

mod launchd;
mod systemd;
mod unit;

use std::path::Path;
use std::{env, fs};

use bytesize::ByteSize;
use postern_system::text_file::{self, Mark};
use postern_text::list;

pub use self::unit::Unit;
use self::unit::{Launch, NOTICE};
use crate::error::{Context, Error, Result};

const MAX_FILE_SIZE: ByteSize = ByteSize::mib(1);

#[derive(Clone, Copy)]
pub enum ServiceManager {
    Systemd,
    Launchd,
}

pub struct Service {
    manager: ServiceManager,
    pub unit: Unit,
    /// The text of its file, if there is one.
    installed: Option<String>,
}

/// What installing did to the service's file.
pub enum Installed {
    New,
    Unchanged,
    Updated { old: String, new: String },
}

impl ServiceManager {
    pub fn of_this_system() -> Result<Self> {
        match env::consts::OS {
            "macos" => Ok(Self::Launchd),
            "windows" => Err(Error::usage("Postern can't install a service on Windows")
                .hint("have the Task Scheduler run `postern share --all` when you log on")),
            _ => Ok(Self::Systemd),
        }
    }
}

impl Service {
    /// Fails if the service's file is one that Postern didn't write, which is therefore left alone.
    pub fn find(manager: ServiceManager) -> Result<Self> {
        let unit = match manager {
            ServiceManager::Systemd => systemd::unit()?,
            ServiceManager::Launchd => launchd::unit()?,
        };
        if !unit.path.exists() {
            return Ok(Self { manager, unit, installed: None });
        }
        let text = text_file::read(&unit.path, MAX_FILE_SIZE, Mark::Decode)?;
        if !text.contains(NOTICE) {
            return Err(Error::failed(format!(
                "{} was not written by Postern",
                unit.path.display()
            ))
            .hint("it was not changed; move it away, and try again"));
        }
        Ok(Self { manager, unit, installed: Some(text) })
    }

    /// `warn` is told of whatever the service won't get.
    pub fn install(&self, warn: impl Fn(&Error)) -> Result<Installed> {
        let launch = Launch::of_this_process()?;
        if !launch.withheld.is_empty() {
            let message = format!(
                "the service won't get {}, since a proxy's login doesn't belong in its file",
                list(&launch.withheld)
            );
            warn(
                &Error::failed(message)
                    .hint(format!("to give it that, use {}", self.unit.set_variable)),
            );
        }
        let new = match self.manager {
            ServiceManager::Systemd => systemd::file_text(&launch)?,
            ServiceManager::Launchd => launchd::file_text(&launch)?,
        };
        if self.installed.as_ref() == Some(&new) {
            return Ok(Installed::Unchanged);
        }
        text_file::write(&self.unit.path, &new)?;
        Ok(match &self.installed {
            Some(old) => Installed::Updated { old: old.clone(), new },
            None => Installed::New,
        })
    }

    /// Returns whether there was a service to remove.
    pub fn remove(&self) -> Result<bool> {
        if self.installed.is_none() {
            return Ok(false);
        }
        let remove = |file: &Path| {
            fs::remove_file(file).context(format!("cannot remove {}", file.display()))
        };
        for link in &self.unit.links {
            if link.is_symlink() && is_same_file(link, &self.unit.path) {
                remove(link)?;
            }
        }
        remove(&self.unit.path)?;
        Ok(true)
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    match (dunce::canonicalize(one), dunce::canonicalize(other)) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}
