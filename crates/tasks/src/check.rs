//! A check: a command of the owner's that judges a task's code.

use std::fmt;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use postern_git::Id;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

/// One `[[check]]` table of the settings.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    #[serde(deserialize_with = "filled")]
    pub name: String,
    /// A shell command.
    #[serde(deserialize_with = "filled")]
    pub run: String,
    #[serde(default = "usual_timeout", deserialize_with = "length_of_time")]
    pub timeout: Duration,
    /// Run it whenever a task is ready and has no result.
    #[serde(default)]
    pub auto: bool,
    /// Let agents read what it printed. Their code could print any file of the owner's.
    #[serde(default)]
    pub show_output: bool,
}

fn usual_timeout() -> Duration {
    Duration::from_secs(600)
}

/// An empty command would always pass.
fn filled<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = Some(String::deserialize(deserializer)?).filter(|it| !it.trim().is_empty());
    text.ok_or_else(|| D::Error::custom("a check's name and command can't be empty"))
}

fn length_of_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let parse = |typed: String| {
        let span =
            typed.trim().to_lowercase().parse::<Span>().ok().filter(|it| it.is_positive())?;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    let advice = "give a length of time with its unit, in quotes, as in \"90s\", \"10m\" or \"1h\"";
    String::deserialize(deserializer).ok().and_then(parse).ok_or_else(|| D::Error::custom(advice))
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
    /// It has no result now, but the same work failed it before the base moved.
    pub failed_on_older_base: bool,
    /// The stored run that it comes from.
    pub(crate) run: Option<i64>,
    /// The tree that that run tested.
    pub(crate) tree: Option<Id>,
}
