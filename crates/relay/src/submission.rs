//! A submission: commits offered for one branch, however they came, and what became of them.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Problem};
use crate::names::Id;
use crate::policy::Finding;

/// Where each waiting submission has a ref, named by its number.
pub(crate) const HELD_REFS: &str = "refs/postern/held";
/// Where each submission that has just landed has one, until it is seen to have stayed on its branch.
pub(crate) const LANDED_REFS: &str = "refs/postern/landed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Landed,
    Held,
    Refused,
    Rejected,
    Superseded,
    Undone,
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Push,
    Patches,
    Bundle,
    Files,
}

/// This is the journal's format: add to it only fields that have a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    pub number: u64,
    pub state: State,
    /// The branch; for a refusal, whatever ref was asked for.
    pub branch: String,
    pub agent: String,
    pub via: Via,
    pub received_at: Timestamp,
    /// When its state last changed, if it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_at: Option<Timestamp>,
    /// Where the branch was; `None` for a new branch.
    pub old: Option<Id>,
    /// Where it went, or would go; `None` if refused before there were commits.
    pub new: Option<Id>,
    /// The commits that the share didn't have, oldest first.
    pub commits: Vec<Id>,
    /// The subject of the newest.
    pub subject: String,
    /// Why it was held or refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// The owner's reason for rejecting it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<u64>,
    /// Superseded by work that doesn't include it, so it still has its held ref and can be accepted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub set_aside: bool,
    /// The commit that undid it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revert: Option<Id>,
    /// The ids that the agent's own commits have, where they couldn't be kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original_ids: Option<Vec<Id>>,
    /// Whether it was made on an older base, and merged three ways.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub merged: bool,
    /// The shared commits that it was built on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) foundations: Vec<Id>,
    /// Equal for a submission that is sent again (invariant 8).
    pub(crate) key: String,
    /// While it waits: a digest of what each commit changes, to tell whether later work includes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) marks: Vec<String>,
}

impl Submission {
    /// Whether it has a held ref, and the owner can accept or reject it.
    pub fn is_waiting(&self) -> bool {
        self.state == State::Held || self.set_aside
    }

    pub fn held_ref(&self) -> String {
        format!("{HELD_REFS}/{}", self.number)
    }

    /// The tip as the agent offered it, which differs from `new` once the owner has accepted it with a merge.
    pub(crate) fn offered(&self) -> Option<Id> {
        self.commits.last().copied().or(self.new)
    }

    /// A copy that has just entered `state`.
    pub(crate) fn becomes(&self, state: State) -> Self {
        Self { state, changed_at: Some(now()), set_aside: false, marks: Vec::new(), ..self.clone() }
    }

    /// Each finding on a new, indented line.
    pub(crate) fn findings_text(&self) -> String {
        self.findings.iter().map(|finding| format!("\n  {finding}")).collect()
    }

    /// What to tell the agent, unless it has landed.
    pub fn problem(&self) -> Option<Problem> {
        let number = self.number;
        let findings = self.findings_text();
        let problem = match self.state {
            State::Landed => return None,
            State::Held => Code::Held.problem(
                format!("submission {number} is held for the owner's review{findings}"),
                format!(
                    "your work is saved, so do not retry; get_submission shows the owner's decision\n  you may build on it, as commit {}",
                    self.new.map(String::from).unwrap_or_default()
                ),
            ),
            State::Refused => Code::Refused.problem(
                format!("submission {number} was refused{findings}"),
                "nothing was saved; take out what is named here, and send the rest",
            ),
            State::Rejected => Code::Rejected.problem(
                format!("the owner rejected submission {number}: {}", self.reason.as_deref().unwrap_or("no reason given")),
                "do not send these commits again; start from the branch's head",
            ),
            State::Superseded => Code::Superseded.problem(
                format!("submission {number} was superseded by submission {}", self.superseded_by.unwrap_or_default()),
                "do not retry; get_submission shows what became of the later one",
            ),
            State::Undone => Code::Undone.problem(
                format!("submission {number} landed, and the owner has undone it with a revert"),
                "do not send these commits again; fetch the branch and go on from its head",
            ),
        };
        Some(Problem { number: Some(number), ..problem })
    }
}

/// The time, to the second.
pub(crate) fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}
