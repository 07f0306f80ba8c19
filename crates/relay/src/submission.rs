//! A submission: commits offered for one branch, however they came, and what became of them.

use std::fmt;

use jiff::Timestamp;
use postern_git::{Branch, Id, RefName};
use serde::{Deserialize, Serialize};

use crate::finding::Finding;

/// Where each waiting submission has a ref, named by its number.
pub const HELD_REFS: &str = "refs/postern/held";
/// Where each submission that has just landed has one, until it is seen to have stayed on its branch.
pub const LANDED_REFS: &str = "refs/postern/landed";
/// Where each submission by which an agent rewrote its own task has one, at the tip that it replaced.
pub const REPLACED_REFS: &str = "refs/postern/replaced";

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

/// The ref that a submission asked to move.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Branch(Branch),
    /// Anything else that a push can name, such as a tag. It is always refused.
    Other(String),
}

impl Target {
    pub fn branch(&self) -> Option<&Branch> {
        match self {
            Self::Branch(branch) => Some(branch),
            Self::Other(_) => None,
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Branch(branch) => branch.as_str(),
            Self::Other(name) => name,
        }
    }
}

impl From<String> for Target {
    fn from(name: String) -> Self {
        name.parse().map_or(Self::Other(name), Self::Branch)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    pub number: u64,
    pub state: State,
    pub target: Target,
    pub agent: String,
    pub via: Via,
    pub received_at: Timestamp,
    /// When its state last changed, if it has.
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
    pub findings: Vec<Finding>,
    /// The owner's reason for rejecting or undoing it.
    pub reason: Option<String>,
    pub superseded_by: Option<u64>,
    /// It is superseded by work that doesn't include it, so it still has its held ref and can be accepted.
    pub set_aside: bool,
    /// The commit that undid it.
    pub revert: Option<Id>,
    /// The ids that the agent's own commits have, where they couldn't be kept.
    pub original_ids: Option<Vec<Id>>,
    /// Whether it was made on an older base, and merged three ways.
    pub merged: bool,
    /// Where its task's base was when it came. Unlike a commit's date, no agent can choose this.
    pub base_tip: Option<Id>,
    /// The shared commits that it was built on.
    pub(crate) base_commits: Vec<Id>,
    /// Equal for a submission that is sent again (invariant 8).
    pub(crate) key: String,
    /// While it waits: a digest of what each commit changes, which tells whether later work includes it.
    pub(crate) change_digests: Vec<String>,
}

impl Submission {
    /// One that has just arrived, with no number yet and nothing known of its commits.
    pub fn new(state: State, target: Target, agent: &str, via: Via, key: &str) -> Self {
        Self {
            number: 0,
            state,
            target,
            agent: agent.to_owned(),
            via,
            received_at: now(),
            changed_at: None,
            old: None,
            new: None,
            commits: Vec::new(),
            subject: String::new(),
            findings: Vec::new(),
            reason: None,
            superseded_by: None,
            set_aside: false,
            revert: None,
            original_ids: None,
            merged: false,
            base_tip: None,
            base_commits: Vec::new(),
            key: key.to_owned(),
            change_digests: Vec::new(),
        }
    }

    /// Whether it has a held ref, and the owner can accept or reject it.
    pub fn is_waiting(&self) -> bool {
        self.state == State::Held || self.set_aside
    }

    pub fn held_ref(&self) -> RefName {
        RefName::numbered(HELD_REFS, self.number)
    }

    pub(crate) fn landed_ref(&self) -> RefName {
        RefName::numbered(LANDED_REFS, self.number)
    }

    /// Whether the owner has accepted, rejected or undone it.
    pub(crate) fn is_decided(&self) -> bool {
        self.changed_at.is_some()
            && matches!(self.state, State::Landed | State::Rejected | State::Undone)
    }

    /// Whether it landed as it arrived, with no decision of the owner's.
    pub(crate) fn landed_by_itself(&self) -> bool {
        self.state == State::Landed && self.changed_at.is_none()
    }

    /// The tip as the agent offered it, which differs from `new` once the owner has accepted it with a merge.
    pub fn offered(&self) -> Option<Id> {
        self.commits.last().copied().or(self.new)
    }

    /// Returns the merge by which Postern has brought another branch in for the agent, if that is what it is.
    pub fn catch_up_merge(&self) -> Option<Id> {
        if self.via == Via::Files && self.merged { self.commits.last().copied() } else { None }
    }

    /// Its commits, under the ids that they have here and those that they had in the agent's clone.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &Id> {
        self.commits.iter().chain(self.original_ids.iter().flatten())
    }

    /// A copy that has just entered `state`.
    pub(crate) fn becomes(&self, state: State) -> Self {
        let changed_at = Some(now());
        Self { state, changed_at, set_aside: false, change_digests: Vec::new(), ..self.clone() }
    }

    #[cfg(test)]
    pub(crate) fn example(number: u64, state: State) -> Self {
        let target = Target::from("agent/work".to_owned());
        let key = format!("key {number}");
        let tip = format!("{number:040}").parse().ok();
        let submission = Self::new(state, target, "agent", Via::Push, &key);
        Self { number, new: tip, commits: Vec::from_iter(tip), ..submission }
    }
}

/// The time, to the second.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}
