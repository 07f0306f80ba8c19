//! The user's folders.
//!
//! Postern's own files follow the XDG layout on every system, so that the manual can give one path for each. Only other
//! programs' files are looked for in the system's native places.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use etcetera::base_strategy::{Xdg, choose_native_strategy};
use etcetera::{BaseStrategy, HomeDirError};

#[derive(Debug, thiserror::Error)]
#[error("cannot find the home folder")]
pub struct NoHomeFolder;

impl From<HomeDirError> for NoHomeFolder {
    fn from(_: HomeDirError) -> Self {
        Self
    }
}

pub fn home() -> Result<PathBuf, NoHomeFolder> {
    Ok(etcetera::home_dir()?)
}

/// Makes a folder, and those above it, that only the user can enter.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Returns `$XDG_CONFIG_HOME`, or else `~/.config`.
pub fn config() -> Result<PathBuf, NoHomeFolder> {
    Ok(Xdg::new()?.config_dir())
}

/// Returns Postern's folder in [`cache`].
pub fn postern_cache() -> Option<PathBuf> {
    Some(cache()?.join("postern"))
}

/// Returns `$XDG_CACHE_HOME`, or else `~/.cache`.
pub fn cache() -> Option<PathBuf> {
    let folder = Xdg::new().ok()?.cache_dir();
    // With a relative HOME, the cache would be inside whichever work tree Postern was started in.
    if folder.is_absolute() { Some(folder) } else { None }
}

/// Returns Postern's folder in `$XDG_STATE_HOME`, or else in `~/.local/state`.
pub fn postern_state() -> Result<PathBuf, NoHomeFolder> {
    let folder = Xdg::new()?.state_dir().filter(|folder| folder.is_absolute());
    Ok(folder.ok_or(NoHomeFolder)?.join("postern"))
}

/// Returns where desktop applications keep their settings: `~/Library/Application Support` on macOS, `%APPDATA%` on
/// Windows, and [`config`] elsewhere.
pub fn application_settings() -> Result<PathBuf, NoHomeFolder> {
    let native = choose_native_strategy()?;
    if cfg!(target_os = "macos") { Ok(native.data_dir()) } else { Ok(native.config_dir()) }
}

/// Returns the folder that another program's own `variable` names, or else its usual place in the home folder.
pub fn named_or_in_home(variable: &str, usual_place: &str) -> Result<PathBuf, NoHomeFolder> {
    match env::var_os(variable) {
        Some(folder) if !folder.is_empty() => Ok(folder.into()),
        _ => Ok(home()?.join(usual_place)),
    }
}
