//! Reading environment variables. One that is blank counts as unset.

use std::path::PathBuf;

use postern_relay::Repository;
use postern_tracker::Url;

use crate::error::{Error, Result};

pub fn filled(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub fn variable(name: &str) -> Option<String> {
    filled(std::env::var_os(name)?.to_string_lossy().into_owned())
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
    let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let base = folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA"));
    Some(base.or_else(|| Some(folder("HOME")?.join(".cache")))?.join("postern"))
}
