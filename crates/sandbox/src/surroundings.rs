//! What a sandbox is modelled on: the owner's home folder and variables.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use postern_system::folders;

use crate::error::{Error, Result};
use crate::files;

pub struct Surroundings {
    /// As the owner's `HOME` spells it.
    pub home: PathBuf,
    /// The same with no link in it.
    pub real_home: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
}

impl Surroundings {
    pub fn of_this_process() -> Result<Self> {
        let home = folders::home().map_err(|_| Error::NoHome)?;
        let real_home = dunce::canonicalize(&home).map_err(|_| Error::NoHome)?;
        if home.is_relative() || real_home.parent().is_none() {
            return Err(Error::NoHome);
        }
        Ok(Self { home, real_home, variables: env::vars_os().collect() })
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
            .filter(|value| !value.is_empty())
    }

    pub fn path_folders(&self) -> Vec<PathBuf> {
        env::split_paths(self.variable("PATH").unwrap_or_default()).collect()
    }

    /// Looks for a program as a shell would, but in no relative folder.
    pub fn find_program(&self, name: &Path) -> Option<PathBuf> {
        let mut places = self.path_folders().into_iter().map(|folder| folder.join(name));
        places.find(|path| {
            path.is_absolute() && path.metadata().is_ok_and(|found| files::is_program(&found))
        })
    }

    /// Expands a leading `~` or `$NAME`. Returns `None` unless that gives an absolute path.
    pub fn expand(&self, place: &str) -> Option<PathBuf> {
        let (first, rest) = place.split_once('/').unwrap_or((place, ""));
        let start = match first.strip_prefix('$') {
            Some(name) => Path::new(self.variable(name)?),
            None if first == "~" => &self.home,
            None => return Some(PathBuf::from(place)).filter(|path| path.is_absolute()),
        };
        let path: PathBuf = start.components().chain(Path::new(rest).components()).collect();
        if path.is_absolute() { Some(path) } else { None }
    }

    /// Returns a path as the owner would type it.
    pub fn abbreviate(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home).or_else(|_| path.strip_prefix(&self.real_home)) {
            Ok(rest) => format!("~/{}", rest.display()),
            Err(_) => path.display().to_string(),
        }
    }
}
