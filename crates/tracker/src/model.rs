//! What both trackers have in common. Field names and doc comments here are also the JSON output and its schema.

use std::ops::Not;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::RepoName;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Forge {
    GitHub,
    Gitea,
}

/// A repository that the tracker has confirmed, under its current name.
#[derive(Clone, Debug)]
pub struct Repository {
    pub name: RepoName,
    /// Its web page.
    pub url: String,
    pub forge: Forge,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Issue,
    PullRequest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Open,
    Closed,
    Merged,
}

/// An issue or a pull request. It has no body, so that a long history fits in memory.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Item {
    /// Its number in the repository.
    pub number: u64,
    /// Whether it is an issue or a pull request.
    pub kind: Kind,
    /// Its state now. A pull request that is `closed` was not merged.
    pub state: State,
    /// Why a closed issue was closed, such as `completed`, `not_planned` or `duplicate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_reason: Option<String>,
    /// Its title.
    pub title: String,
    /// Its web page.
    pub url: String,
    /// Who opened it.
    pub author: String,
    /// True if a bot opened it.
    #[serde(skip_serializing_if = "Not::not")]
    pub bot: bool,
    /// True for a draft pull request.
    #[serde(skip_serializing_if = "Not::not")]
    pub draft: bool,
    /// The names of its labels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// Who it is assigned to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assignees: Vec<String>,
    /// Its milestone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<Milestone>,
    /// How many comments it has.
    pub comment_count: u64,
    /// How many open items block it. Gitea's lists don't say, so there it is 0.
    #[serde(skip)]
    pub open_blockers: u64,
    /// When it was opened.
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    /// When it last changed.
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
    /// When it was last closed, unless it is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub closed_at: Option<Timestamp>,
    /// When it was merged.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub merged_at: Option<Timestamp>,
}

impl Item {
    /// When it was merged, or else closed. The two can differ by a second, and so by a month.
    pub fn ended_at(&self) -> Option<Timestamp> {
        self.merged_at.or(self.closed_at)
    }

    /// Merged, or closed as completed.
    pub fn is_done(&self) -> bool {
        match (self.kind, self.state) {
            (Kind::Issue, State::Closed) => {
                matches!(self.state_reason.as_deref(), None | Some("completed"))
            }
            (_, state) => state == State::Merged,
        }
    }

    /// The first label that says the item is blocked, or blocks something.
    pub fn blocking_label(&self) -> Option<&str> {
        self.labels.iter().map(String::as_str).find(|label| {
            let label = label.to_lowercase();
            let words: Vec<_> = label.split(|it: char| !it.is_alphanumeric()).collect();
            let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
            has(&["blocked", "blocker", "blocking", "hold"]) && !has(&["no", "non", "not"])
        })
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Milestone {
    /// Its title.
    pub title: String,
    /// When it is due, while it is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub due_on: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Comment {
    /// Its id.
    pub id: u64,
    /// Who wrote it.
    pub author: String,
    /// True if a bot wrote it.
    #[serde(skip_serializing_if = "Not::not")]
    pub bot: bool,
    /// When it was written.
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    /// Its place on the web.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Its text.
    pub body: String,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct PullStatus {
    /// Each reviewer's latest verdict.
    pub reviews: Reviews,
    /// The checks and statuses of its latest commit.
    pub checks: Checks,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Reviews {
    /// Who approves.
    pub approved_by: Vec<String>,
    /// Who asks for changes.
    pub changes_requested_by: Vec<String>,
    /// How many reviews others have submitted, with a verdict or without.
    pub submitted: usize,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Checks {
    /// The overall result. `unreadable` means that the token may not see them all.
    pub state: CheckState,
    /// The names of those that failed.
    pub failing: Vec<String>,
}

/// In the order in which one check's state outweighs another's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    #[default]
    None,
    Passing,
    Pending,
    Unreadable,
    Failing,
}

/// The open items that block another.
#[derive(Clone, Debug, Default)]
pub struct Blockers {
    pub here: Vec<Blocker>,
    /// Those in other repositories are only counted: a reader of this one may have no right to see them.
    pub elsewhere: u64,
}

impl Blockers {
    pub fn count(&self) -> u64 {
        self.here.len() as u64 + self.elsewhere
    }
}

#[derive(Clone, Debug)]
pub struct Blocker {
    pub number: u64,
    pub url: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_blocks_by_its_words_and_not_by_its_letters() {
        let blocks = |label: &str| {
            Item { labels: vec![label.to_owned()], ..Item::default() }.blocking_label().is_some()
        };
        for label in ["blocked", "Status: Blocked", "S-blocked", "release-blocker", "on hold"] {
            assert!(blocks(label), "{label}");
        }
        for label in ["unblocked", "non-blocking", "not a blocker", "blockchain", "threshold"] {
            assert!(!blocks(label), "{label}");
        }
    }
}
