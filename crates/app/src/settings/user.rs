//! The user's own `config.toml`, for what holds in every repository, and outside any.

use std::collections::BTreeMap;
use std::path::PathBuf;

use postern_report::Labels;
use postern_sandbox::SandboxSettings;
use postern_system::folders;
use serde::Deserialize;

use super::diagnosis::Format;
use super::file::SettingsFile;
use super::runs::{AgentSettings, RunSettings};
use crate::error::Result;

const FORMAT: Format = Format {
    tables: &[&[], &["labels"], &["sandbox"], &["run"], &["agent", "NAME"]],
    repeated_tables: &[],
    manual: "docs/settings.md",
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct UserSettings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    labels: Labels,
    pub sandbox: SandboxSettings,
    pub run: RunSettings,
    #[serde(rename = "agent")]
    pub agents: BTreeMap<String, AgentSettings>,
}

pub fn folder() -> Result<PathBuf> {
    Ok(folders::config()?.join("postern"))
}

pub fn labels() -> Result<Labels> {
    Ok(load()?.labels)
}

pub fn path() -> Result<PathBuf> {
    Ok(folder()?.join("config.toml"))
}

/// With no home folder there are no settings.
pub(super) fn load() -> Result<UserSettings> {
    let Ok(path) = path() else {
        return Ok(UserSettings::default());
    };
    SettingsFile::read(path, &FORMAT)?.parse()
}
