//! What both trackers have in common. Field names and doc comments here are also the JSON output and its schema.

use std::ops::Not;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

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
    /// The repository that it is a fork of.
    pub upstream: Option<RepoName>,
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
    /// Returns when the item was merged, or else closed. The two can differ by a second, and so by a month.
    pub fn ended_at(&self) -> Option<Timestamp> {
        self.merged_at.or(self.closed_at)
    }

    /// Whether the item is a merged pull request, or an issue that was closed as completed.
    pub fn is_done(&self) -> bool {
        if self.kind == Kind::Issue && self.state == State::Closed {
            return matches!(self.state_reason.as_deref(), None | Some("completed"));
        }
        self.state == State::Merged
    }
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Milestone {
    /// The id by which the tracker's lists are narrowed to it.
    #[serde(skip)]
    pub id: u64,
    /// Its title.
    pub title: String,
    /// When it is due, while it is open. The date as it is written here is the day of the deadline.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub due_on: Option<Deadline>,
}

/// A deadline is a day, which the trackers store as some instant of it. Gitea's is the day's last second in the server's
/// zone, and so west of Greenwich it is on the next day in UTC.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    pub at: Timestamp,
    offset: Offset,
}

impl Deadline {
    pub fn day(self) -> Date {
        self.offset.to_datetime(self.at).date()
    }
}

impl FromStr for Deadline {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, jiff::Error> {
        let offset = Pieces::parse(text)?.to_numeric_offset().unwrap_or(Offset::UTC);
        Ok(Self { at: text.parse()?, offset })
    }
}

impl Serialize for Deadline {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.offset {
            Offset::UTC => serializer.collect_str(&self.at),
            offset => serializer.collect_str(&self.at.display_with_offset(offset)),
        }
    }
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
    /// For a review: `approved`, `changes_requested`, `commented` or `dismissed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<&'static str>,
    /// For a comment on the diff: the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For a comment on the diff: the line, in the version that was reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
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
    /// True if the token may not read check runs, so that these are only GitHub Actions' workflows and commit statuses.
    #[serde(skip_serializing_if = "Not::not")]
    pub only_workflows: bool,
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
    /// The blockers in the item's own repository.
    pub here: Vec<Blocker>,
    /// The number of blockers in other repositories, or that the token may not see. They aren't named, since a reader of this
    /// repository may have no right to them.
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
    fn a_deadline_keeps_the_date_that_it_was_sent_with() {
        for text in
            ["2026-03-10T23:59:59-08:00", "2026-03-10T00:00:00+09:00", "2026-03-10T07:00:00Z"]
        {
            let deadline: Deadline = text.parse().unwrap();
            assert_eq!(deadline.day().to_string(), "2026-03-10");
            assert_eq!(serde_json::json!(deadline), text);
        }
    }
}
