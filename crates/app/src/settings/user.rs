//! The user's own `config.toml`, for what is needed outside any repository.

use std::path::PathBuf;

use postern_report::Labels;
use postern_system::folders;
use serde::Deserialize;

use super::diagnosis::Format;
use super::file::SettingsFile;
use crate::error::Result;

const FORMAT: Format = Format { tables: &[&[], &["labels"]], manual: "docs/settings.md" };

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct UserSettings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    labels: Labels,
}

pub fn folder() -> Result<PathBuf> {
    Ok(folders::config()?.join("postern"))
}

/// With no home folder there are no settings.
pub fn labels() -> Result<Labels> {
    let Ok(folder) = folder() else { return Ok(Labels::default()) };
    Ok(SettingsFile::read(folder.join("config.toml"), &FORMAT)?.parse::<UserSettings>()?.labels)
}
