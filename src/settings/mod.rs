//! `config.toml`, in the state folder. Anything that isn't understood is an error, never a weaker policy.

mod diagnosis;
mod file;
mod mistake;
pub mod saved;
mod user;

use std::collections::HashSet;
use std::path::PathBuf;

use bytesize::ByteSize;
use postern_relay::{Branch, Event, Options, Pattern, Policy, Reach, Repository};
use postern_report::Labels;
use postern_server::transport::http::PublicUrl;
use postern_server::transport::stdio;
use postern_tasks::{Check, Tasks};
use serde::Deserialize;
use serde_json::Value;

use self::diagnosis::Format;
use self::file::SettingsFile;
use crate::endpoint::Endpoint;
use crate::error::Result;
use crate::label::Label;
use crate::notice::Notices;
use crate::{events, terminal};

const FORMAT: Format = Format {
    tables: &[&[], &["share"], &["policy"], &["policy", "rules"], &["limits"], &["labels"]],
    manual: "docs/settings.md",
};
const SMALLEST_LIMIT: ByteSize = ByteSize::kib(16);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    on_submission: Option<String>,
    pub on_task: Option<String>,
    #[serde(rename = "check", deserialize_with = "checks")]
    pub checks: Vec<Check>,
    pub share: Share,
    pub policy: Policy,
    pub limits: Limits,
    labels: Labels,
    /// `--review`, `--no-review`, or neither.
    #[serde(skip)]
    pub review_flag: Option<bool>,
}

/// Defaults for the flags of `postern share`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Share {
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

impl Default for Share {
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

impl Share {
    pub fn scope(&self) -> postern_relay::Share {
        postern_relay::Share {
            tags: self.tags,
            ..postern_relay::Share::of(self.write.clone(), self.read.clone())
        }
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
    let too_small = || {
        serde::de::Error::custom(format!(
            "a limit is {SMALLEST_LIMIT} at least; give a unit, as in \"64 MiB\""
        ))
    };
    Some(ByteSize::deserialize(deserializer)?)
        .filter(|size| *size >= SMALLEST_LIMIT)
        .ok_or_else(too_small)
}

/// Results are kept by name, so no two checks may share one.
fn checks<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Vec<Check>, D::Error> {
    let (checks, mut names) = (Vec::<Check>::deserialize(deserializer)?, HashSet::new());
    match checks.iter().find(|check| !names.insert(check.name.clone())) {
        Some(check) => {
            Err(serde::de::Error::custom(format!("two checks are named `{}`", check.name)))
        }
        None => Ok(checks),
    }
}

impl Settings {
    /// For a command that only shows things. Broken settings must not keep the owner from reading.
    pub fn load_or_warn(repository: &Repository) -> Self {
        Self::load(repository).inspect_err(terminal::report_as_warning).unwrap_or_default()
    }

    pub fn load(repository: &Repository) -> Result<Self> {
        SettingsFile::read(Self::path(repository), &FORMAT)?.parse()
    }

    /// These `[labels]`, and for the rest the user's own. They only order and warn, so a mistake in them stops nothing.
    pub fn labels(&self) -> Labels {
        let users = user::labels().inspect_err(terminal::report_as_warning).unwrap_or_default();
        self.labels.clone().or(users)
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
            exempt_paths: self.policy.exempt_paths.clone(),
        }
    }

    pub fn tasks<'a>(&self, repository: &'a Repository) -> Result<Tasks<'a>> {
        Ok(Tasks::open(repository, self.for_tasks())?)
    }

    pub fn notices(&self, repository: &Repository, label: &Label) -> Option<Notices> {
        self.on_submission
            .clone()
            .map(|command| Notices::start("on_submission", command, repository, label))
    }

    /// For a relay that tells the owner of each submission on stderr, and through `on_submission`.
    pub fn relay_options(&self, repository: &Repository, label: &Label) -> Options {
        let (notices, label) = (self.notices(repository, label), label.clone());
        let observer = move |event: Event| events::tell(event, &label, notices.as_ref());
        Options {
            policy: self.policy.clone(),
            limits: postern_relay::Limits {
                push: self.limits.push,
                held: self.limits.held,
                lfs: self.share.lfs.then_some(self.limits.lfs),
            },
            review_flag: self.review_flag,
            may_start_empty: false,
            standing_of: postern_tasks::standing,
            exempt_paths_of: |repository| {
                Self::load(repository).unwrap_or_default().policy.exempt_paths
            },
            reach: Reach::default(),
            observer: Box::new(observer),
        }
    }
}
