//! `config.toml`, in the state folder. Anything that isn't understood is an error, never a weaker policy.

mod diagnosis;
mod file;
pub(crate) mod in_use;
pub(crate) mod offer;
mod runs;
pub mod saved;
pub(crate) mod user;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use bytesize::ByteSize;
use postern_relay::{Branch, PathPatterns, Pattern, Policy, Repository, Share};
use postern_report::Labels;
use postern_sandbox::SandboxSettings;
use postern_server::transport::http::PublicUrl;
use postern_server::transport::stdio;
use postern_tasks::Check;
use serde::Deserialize;
use serde_json::Value;

use self::diagnosis::Format;
use self::file::SettingsFile;
pub use self::runs::{AgentSettings, RunSettings};
use crate::endpoint::Endpoint;
use crate::error::{Error, Result};

const FORMAT: Format = Format {
    tables: &[
        &[],
        &["share"],
        &["policy"],
        &["policy", "rules"],
        &["limits"],
        &["labels"],
        &["sandbox"],
        &["run"],
        &["agent", "NAME"],
    ],
    repeated_tables: &["check"],
    manual: "docs/settings.md",
};
const MIN_SIZE_LIMIT: ByteSize = ByteSize::kib(16);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub on_submission: Option<String>,
    pub on_task: Option<String>,
    #[serde(rename = "check", deserialize_with = "checks")]
    pub checks: Vec<Check>,
    /// These three have the user's own added, once they have been loaded.
    pub sandbox: SandboxSettings,
    pub run: RunSettings,
    #[serde(rename = "agent")]
    pub agents: BTreeMap<String, AgentSettings>,
    pub share: ShareSettings,
    pub policy: Policy,
    pub limits: Limits,
    pub labels: Labels,
    #[serde(skip)]
    mistake_in_users: Option<Error>,
}

/// Defaults for the flags of `postern share`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShareSettings {
    pub write: Vec<Pattern>,
    pub read: Vec<Branch>,
    pub tags: bool,
    lfs: bool,
    pub tracker: bool,
    listen: Option<String>,
    public_url: Option<PublicUrl>,
    tls_cert: Option<PathBuf>,
    tls_key: Option<PathBuf>,
    allow_plain_http: bool,
}

impl Default for ShareSettings {
    fn default() -> Self {
        Self {
            write: Vec::from_iter("agent/*".parse().ok()),
            read: Vec::new(),
            tags: false,
            lfs: true,
            tracker: false,
            listen: None,
            public_url: None,
            tls_cert: None,
            tls_key: None,
            allow_plain_http: false,
        }
    }
}

impl ShareSettings {
    pub fn scope(&self) -> Share {
        Share { tags: self.tags, ..Share::of(self.write.clone(), self.read.clone()) }
    }

    pub fn endpoint(&self, repository: &Repository) -> Endpoint {
        let Self { listen, public_url, tls_cert, tls_key, allow_plain_http, .. } = self.clone();
        Endpoint { listen, public_url, tls_cert, tls_key, allow_plain_http }
            .relative_to(&repository.state_folder())
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(deserialize_with = "size_limit")]
    pub push: ByteSize,
    #[serde(deserialize_with = "size_limit")]
    pub message: ByteSize,
    /// Under the 10 MiB at which the TypeScript SDK closes a connection for good.
    #[serde(deserialize_with = "size_limit")]
    pub reply: ByteSize,
    held: usize,
    #[serde(deserialize_with = "size_limit")]
    lfs: ByteSize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            push: ByteSize::mib(256),
            message: stdio::MAX_MESSAGE_SIZE,
            reply: ByteSize::mib(9),
            held: 20,
            lfs: ByteSize::gib(4),
        }
    }
}

/// A tiny limit is a forgotten unit, and to Git a limit of 0 means none.
fn size_limit<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<ByteSize, D::Error> {
    let size = ByteSize::deserialize(deserializer)?;
    if size < MIN_SIZE_LIMIT {
        return Err(serde::de::Error::custom(format!(
            "a limit is {MIN_SIZE_LIMIT} at least; give a unit, as in \"64 MiB\""
        )));
    }
    Ok(size)
}

/// Results are kept by name, so no two checks may share one.
fn checks<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Vec<Check>, D::Error> {
    let checks = Vec::<Check>::deserialize(deserializer)?;
    let mut names = HashSet::new();
    match checks.iter().find(|check| !names.insert(check.name.clone())) {
        Some(check) => {
            Err(serde::de::Error::custom(format!("two checks are named `{}`", check.name)))
        }
        None => Ok(checks),
    }
}

impl Settings {
    /// Use cases get them from [`crate::Workspace`], which knows what to do if they are broken.
    pub(crate) fn load(repository: &Repository) -> Result<Self> {
        let settings: Self = SettingsFile::read(Self::path(repository), &FORMAT)?.parse()?;
        Ok(settings.with_users_own())
    }

    pub(crate) fn with_users_own(mut self) -> Self {
        match user::load() {
            Ok(users) => {
                self.sandbox = self.sandbox.joined_with(users.sandbox);
                self.run = self.run.joined_with(users.run);
                self.agents = users.agents.into_iter().chain(self.agents).collect();
            }
            Err(error) => self.mistake_in_users = Some(error),
        }
        self
    }

    /// Fails if the user's own settings are broken. Only what starts a sandbox needs those.
    pub(crate) fn with_whole_sandbox(mut self) -> Result<Self> {
        match self.mistake_in_users.take() {
            Some(error) => Err(error),
            None => Ok(self),
        }
    }

    pub fn path(repository: &Repository) -> PathBuf {
        repository.state_folder().join("config.toml")
    }

    /// Stores the flags that were given, each table's as an object. The file is made even if there are none.
    pub fn save(repository: &Repository, tables: &[(&str, Value)]) -> Result<()> {
        let mut file = SettingsFile::read(Self::path(repository), &FORMAT)?;
        tables.iter().try_for_each(|(table, fields)| file.set(table, fields))?;
        file.write::<Self>()
    }

    pub fn for_tasks(&self) -> postern_tasks::Settings {
        postern_tasks::Settings {
            write: self.share.write.clone(),
            read: self.share.read.clone(),
            checks: self.checks.clone(),
            sandbox: self.sandbox.clone(),
            exempt_paths: self.policy.exempt_paths.clone(),
        }
    }

    pub fn relay_limits(&self) -> postern_relay::Limits {
        postern_relay::Limits {
            push: self.limits.push,
            held: self.limits.held,
            lfs: self.share.lfs.then_some(self.limits.lfs),
        }
    }

    pub fn has_auto_checks(&self) -> bool {
        self.checks.iter().any(|check| check.auto)
    }
}

/// For a mirror to ask whenever it meets a likely secret. While the settings are broken, no path is exempt.
pub(crate) fn exempt_paths(repository: &Repository) -> PathPatterns {
    Settings::load(repository).unwrap_or_default().policy.exempt_paths
}
