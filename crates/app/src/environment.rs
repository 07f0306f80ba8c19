//! Reading environment variables, and finding the folders that they name. One that is blank counts as unset.

use std::env;
use std::path::PathBuf;

use postern_relay::Repository;
use postern_system::environment::UnknownProgramPath;
use postern_system::folders::NoHomeFolder;
use postern_system::text_file::FileError;
use postern_tracker::Url;

use crate::error::{Error, Result};

pub fn filled(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub fn variable(name: &str) -> Option<String> {
    filled(env::var_os(name)?.to_string_lossy().into_owned())
}

/// The error doesn't quote the value, which may hold a password.
pub fn address(name: &str) -> Result<Option<Url>> {
    let Some(text) = variable(name) else { return Ok(None) };
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && (url.username(), url.password(), url.query(), url.fragment())
                == ("", None, None, None)
    };
    Url::parse(&text).ok().filter(is_plain).map(Some).ok_or_else(|| {
        Error::usage(format!("{name} is not a plain web address"))
            .hint("start it with https://, and leave out any user name, password or query")
    })
}

/// Where checks get their throwaway checkouts. It is outside the repository, since build tools look for settings in the
/// folders above them.
pub fn checks_folder(repository: &Repository) -> PathBuf {
    cache_folder().unwrap_or_else(|| repository.state_folder()).join("checks")
}

pub fn cache_folder() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let base = folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA"));
    Some(base.or_else(|| Some(folder("HOME")?.join(".cache")))?.join("postern"))
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::failed("cannot find the home folder").hint("set HOME"))
}

/// The folder that `variable` names, or else its usual place in the home folder.
pub fn folder(variable: &str, under_home: &str) -> Result<PathBuf> {
    match env::var_os(variable).filter(|path| !path.is_empty()) {
        Some(path) => Ok(path.into()),
        None => Ok(home()?.join(under_home)),
    }
}

impl From<NoHomeFolder> for Error {
    fn from(cause: NoHomeFolder) -> Self {
        Self::failed(cause).hint("set HOME")
    }
}

impl From<UnknownProgramPath> for Error {
    fn from(cause: UnknownProgramPath) -> Self {
        Self::failed(&cause).because(&cause.0)
    }
}

impl From<FileError> for Error {
    fn from(cause: FileError) -> Self {
        match &cause {
            FileError::Read { source, .. } | FileError::Write { source, .. } => {
                Self::failed(&cause).because(source)
            }
            FileError::PathIsNotUtf8(_) => Self::failed(&cause).hint("rename it"),
        }
    }
}
