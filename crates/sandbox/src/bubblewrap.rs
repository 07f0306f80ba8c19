//! The `bwrap` program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, io};

use crate::error::{Error, Result};
use crate::files;

/// Whether this kind of system can have Postern's own sandbox.
pub const IS_SUPPORTED: bool = cfg!(target_os = "linux");

#[derive(Clone)]
pub struct Bubblewrap {
    path: PathBuf,
    changed_at: Option<SystemTime>,
}

impl Bubblewrap {
    /// Looks on the `PATH`, but not in `checkouts`, where an agent could have put a program of that name.
    pub fn find(checkouts: &[PathBuf]) -> Result<Self> {
        if !IS_SUPPORTED {
            return Err(Error::Unsupported);
        }
        for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
            let path = folder.join("bwrap");
            if folder.is_absolute()
                && let Ok(found) = path.metadata()
                && files::is_program(&found)
                && let Ok(real_folder) = dunce::canonicalize(&folder)
                && !checkouts.iter().any(|checkout| real_folder.starts_with(checkout))
            {
                return Ok(Self { path, changed_at: found.modified().ok() });
            }
        }
        Err(Error::NotInstalled)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns a version such as `0.12.0`.
    pub fn version(&self) -> io::Result<String> {
        let output = self.command().arg("--version").output()?;
        Ok(String::from_utf8_lossy(&output.stdout)
            .trim()
            .trim_start_matches("bubblewrap ")
            .to_owned())
    }

    /// Returns a text that changes when the program does.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{} {:?}", self.path.display(), self.changed_at)
    }

    #[expect(clippy::disallowed_methods, reason = "this is bubblewrap, and not Git")]
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env_clear();
        command
    }
}
