//! A check: a command of the owner's that judges a task's code.

use std::fmt;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use postern_git::Id;
use postern_sandbox::{Lack, SandboxSettings};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

/// One `[[check]]` table of the settings.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    #[serde(deserialize_with = "deserialize_filled")]
    pub name: String,
    /// A shell command.
    #[serde(deserialize_with = "deserialize_filled")]
    pub run: String,
    #[serde(default = "default_timeout", deserialize_with = "deserialize_timeout")]
    pub timeout: Duration,
    /// Run it whenever a task is ready and has no result.
    #[serde(default)]
    pub auto: bool,
    /// Let agents read what it printed. Their code could print anything that the check can read.
    #[serde(default)]
    pub show_output: bool,
    /// If this is false, it runs as the owner.
    #[serde(rename = "sandbox", default = "is_sandboxed_by_default")]
    pub is_sandboxed: bool,
}

impl Check {
    /// Returns what a result depends on, besides the command and the tree.
    pub(crate) fn conditions(&self, sandbox: &SandboxSettings) -> String {
        if self.is_sandboxed { sandbox.fingerprint() } else { String::new() }
    }
}

fn is_sandboxed_by_default() -> bool {
    true
}

fn default_timeout() -> Duration {
    Duration::from_secs(600)
}

/// Refuses a blank name or command, since an empty command would always pass.
fn deserialize_filled<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.trim().is_empty() {
        return Err(D::Error::custom("a check's name and command can't be empty"));
    }
    Ok(text)
}

/// Reads a length of time as the settings have it.
pub fn deserialize_timeout<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Duration, D::Error> {
    if let Ok(typed) = String::deserialize(deserializer)
        && let Some(timeout) = parse_timeout(&typed)
    {
        return Ok(timeout);
    }
    Err(D::Error::custom(
        "give a length of time with its unit, in quotes, as in \"90s\", \"10m\" or \"1h\"",
    ))
}

fn parse_timeout(typed: &str) -> Option<Duration> {
    let span: Span = typed.trim().to_lowercase().parse().ok()?;
    if !span.is_positive() {
        return None;
    }
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    duration.try_into().ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    Passed,
    Failed,
    Running,
    NotRun,
}

impl fmt::Display for CheckState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// How a check stands for a task as it would be merged now.
#[derive(Clone)]
pub struct CheckResult {
    pub check: Check,
    pub state: CheckState,
    /// The stored run that [`Self::failed_on_older_base`] is about.
    pub(crate) older_failure: Option<i64>,
    /// The stored run that the result comes from.
    pub(crate) run: Option<i64>,
    /// The tree that that run tested.
    pub tree: Option<Id>,
}

impl CheckResult {
    /// Whether the check has no result now, but the same work failed it before the base moved.
    pub fn failed_on_older_base(&self) -> bool {
        self.older_failure.is_some()
    }

    /// Whether it is sandboxed and has no result yet, and so may be run without the owner's asking.
    pub fn is_missing(&self) -> bool {
        self.check.is_sandboxed && matches!(self.state, CheckState::NotRun | CheckState::Running)
    }
}

/// What came of running a check.
#[derive(Clone, Default)]
pub struct CheckReport {
    /// How it ended, unless it passed.
    pub failure: Option<String>,
    /// The end of what it printed.
    pub log: String,
    /// What it may have failed for lack of. This names files of the owner's, so no agent is shown it (invariant 7).
    pub lacks: Vec<Lack>,
}
