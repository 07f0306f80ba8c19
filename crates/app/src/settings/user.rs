//! The user's own `config.toml`, for what holds in every repository, and outside any.

use std::path::PathBuf;

use postern_report::Labels;
use postern_sandbox::SandboxSettings;
use postern_system::folders;
use serde::Deserialize;

use super::diagnosis::Format;
use super::file::SettingsFile;
use crate::error::Result;

const FORMAT: Format = Format {
    tables: &[&[], &["labels"], &["sandbox"]],
    repeated_tables: &[],
    manual: "docs/settings.md",
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct UserSettings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    labels: Labels,
    sandbox: SandboxSettings,
}

pub fn folder() -> Result<PathBuf> {
    Ok(folders::config()?.join("postern"))
}

pub fn labels() -> Result<Labels> {
    Ok(load()?.labels)
}

pub fn sandbox() -> Result<SandboxSettings> {
    Ok(load()?.sandbox)
}

/// With no home folder there are no settings.
fn load() -> Result<UserSettings> {
    let Ok(folder) = folder() else {
        return Ok(UserSettings::default());
    };
    SettingsFile::read(folder.join("config.toml"), &FORMAT)?.parse()
}
