//! `config.toml`, in the state folder. Anything that isn't understood is an error, never a weaker policy.

mod diagnosis;
mod mistake;

use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;

use bytesize::ByteSize;
use postern_relay::{Branch, Event, Options, Pattern, Policy, Repository};
use postern_server::transport::http::PublicUrl;
use postern_server::transport::stdio;
use postern_tasks::{Check, Tasks};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::notice::Notices;
use crate::text::{self, Mark};
use crate::{events, terminal};

const VERSION: i64 = 1;
const FILE_LIMIT: ByteSize = ByteSize::mib(16);
/// Every table of the settings, as the keys that lead to it.
const TABLES: [&[&str]; 5] = [&[], &["share"], &["policy"], &["policy", "rules"], &["limits"]];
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
}

/// Defaults for the flags of `postern share`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Share {
    pub write: Vec<Pattern>,
    pub read: Vec<Branch>,
    pub listen: String,
    pub public_url: Option<PublicUrl>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub allow_plain_http: bool,
}

impl Default for Share {
    fn default() -> Self {
        Self {
            write: Vec::from_iter("agent/*".parse().ok()),
            read: Vec::new(),
            listen: "127.0.0.1:7878".to_owned(),
            public_url: None,
            tls_cert: None,
            tls_key: None,
            allow_plain_http: false,
        }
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
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            push: ByteSize::mib(256),
            message: stdio::MESSAGE_LIMIT,
            reply: ByteSize::mib(9),
            held: 20,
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
        let file = repository.state_folder().join("config.toml");
        let text =
            match File::open(&file).and_then(|it| text::read_from(it, FILE_LIMIT, Mark::Decode)) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                    return Ok(Self::default());
                }
                Err(error) => {
                    return Err(Error::usage(format!("cannot read {}", file.display()))
                        .because(&error)
                        .hint("it should be a TOML file, saved as UTF-8"));
                }
                Ok(text) => text,
            };
        let newer = |version| {
            Error::usage(format!("{} is version {version}, for a newer Postern", file.display()))
                .hint("upgrade Postern")
        };
        let version =
            text.parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer());
        if let Some(version) = version.filter(|version| *version > VERSION) {
            return Err(newer(version));
        }
        toml::from_str(&text).map_err(|error| {
            let line = text
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|byte| *byte == b'\n')
                .count();
            let (message, hint) = diagnosis::explain::<Self>(&text, &error, &TABLES);
            let quoted = text.lines().nth(line).unwrap_or_default().trim();
            Error::usage(format!("{}, line {}: {message}\n{quoted}", file.display(), line + 1))
                .hint(hint)
        })
    }

    pub fn for_tasks(&self) -> postern_tasks::Settings {
        let (write, read) = (self.share.write.clone(), self.share.read.clone());
        postern_tasks::Settings { write, read, checks: self.checks.clone() }
    }

    pub fn tasks<'a>(&self, repository: &'a Repository) -> Result<Tasks<'a>> {
        Ok(Tasks::open(repository, self.for_tasks())?)
    }

    pub fn notices(&self, repository: &Repository) -> Option<Notices> {
        self.on_submission
            .clone()
            .map(|command| Notices::start("on_submission", command, repository))
    }

    /// For a relay that tells the owner of each submission on stderr, and through `on_submission`.
    pub fn relay_options(&self, repository: &Repository, review: bool) -> Options {
        let notices = self.notices(repository);
        let observer = move |event: Event| events::tell(event, notices.as_ref());
        Options {
            policy: Policy { review: review || self.policy.review, ..self.policy.clone() },
            limits: postern_relay::Limits { push: self.limits.push, held: self.limits.held },
            standing_of: postern_tasks::standing,
            address: None,
            observer: Box::new(observer),
        }
    }
}
