//! Why a submission was held or refused.

use std::fmt;

use postern_git::Id;
use serde::{Deserialize, Serialize};

/// A rule of the policy. The owner chooses what each does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Ci,
    Hooks,
    GitFiles,
    Environment,
    Editor,
    Codeowners,
    AgentInstructions,
    HoldPaths,
    Secrets,
    Links,
    Submodules,
    Lfs,
    MassDeletion,
    LargeFiles,
    Rewrites,
    ReturningCommits,
}

/// What raised a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The owner reviews every submission.
    Review,
    /// Landing would have disturbed the owner's work.
    WorkTree,
    /// The agent has too many submissions waiting.
    HeldLimit,
    /// It was refused before policy: for its ref, its token, or an unsafe object.
    NotAllowed,
    #[serde(untagged)]
    Rule(Rule),
}

impl Cause {
    /// Whether the owner must read the file to judge it.
    pub fn is_about_content(self) -> bool {
        !matches!(self, Self::WorkTree | Self::Rule(Rule::LargeFiles | Rule::MassDeletion))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One reason why a submission didn't land. The agent reads it too.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub cause: Cause,
    pub path: Option<String>,
    pub commit: Option<Id>,
    pub detail: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{}] ", self.cause)?;
        match (&self.path, self.commit.map(Id::short)) {
            (Some(path), Some(commit)) => write!(formatter, "{path} in {commit}: ")?,
            (Some(place), None) => write!(formatter, "{place}: ")?,
            (None, Some(place)) => write!(formatter, "{place}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&self.detail)
    }
}
