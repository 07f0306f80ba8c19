//! All that the tools have said about one issue or pull request.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_tracker::State;
use serde::Serialize;
use serde_json::Value;

use super::text::Text;
use super::{list, login, strings, time};
use crate::check::reading::vocabulary::Meaning;

/// An item as a tool last returned it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Citation {
    pub repo: String,
    pub number: u64,
    pub state: State,
    pub url: String,
}

/// The tools return different fields, so each result adds to what is known.
#[derive(Default)]
pub struct Item {
    pub citation: Citation,
    pub is_pull: bool,
    /// An issue that was closed, but not as completed.
    pub is_dropped: bool,
    /// `get_issue` returned it, so an answer may well be about it without saying so in each sentence.
    pub was_read: bool,
    pub title: String,
    pub author: String,
    pub assignees: Vec<String>,
    pub labels: Vec<String>,
    pub approvers: BTreeSet<String>,
    /// Those who ask for changes.
    pub objectors: BTreeSet<String>,
    pub commenters: BTreeSet<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// When it was merged, or else closed.
    pub ended_at: Option<Timestamp>,
    pub due_at: Option<Timestamp>,
    /// How many comments, reviews, failing checks and people it has, in each way of counting them.
    pub counts: Vec<(Meaning, u64)>,
    pub text: Text,
}

impl Item {
    pub fn update(&mut self, row: &Value) {
        self.is_pull = row["kind"] == "pull_request" || self.citation.state == State::Merged;
        self.is_dropped = row["state_reason"].as_str().is_some_and(|it| it != "completed");
        self.was_read |= row["body"].is_string();
        self.title = row["title"].as_str().unwrap_or_default().to_owned();
        self.author = row["author"].as_str().unwrap_or_default().to_owned();
        self.labels = strings(&row["labels"]).map(str::to_owned).collect();
        if row["assignees"].is_array() {
            self.assignees = strings(&row["assignees"]).map(str::to_owned).collect();
        }
        self.created_at = time(&row["created_at"]).or(self.created_at);
        self.updated_at = time(&row["updated_at"]).or(self.updated_at);
        self.ended_at = time(&row["merged_at"]).or(time(&row["closed_at"])).or(self.ended_at);
        self.due_at = time(&row["milestone"]["due_on"]).or(self.due_at);
        self.approvers.extend(strings(&row["reviews"]["approved_by"]).map(login));
        self.objectors.extend(strings(&row["reviews"]["changes_requested_by"]).map(login));

        let fields = ["title", "body", "reason", "latest_comment"].map(|name| &row[name]);
        let texts =
            fields.into_iter().chain([&row["milestone"]["title"]]).filter_map(Value::as_str);
        for text in texts.chain(strings(&row["labels"])).chain(strings(&row["checks"]["failing"])) {
            self.text.add(text);
        }
        for comment in list(&row["comments"]).iter().chain(list(&row["review_comments"])) {
            self.commenters.extend(comment["author"].as_str().map(login));
            self.text.add(comment["body"].as_str().unwrap_or_default());
        }
        self.count(row);
    }

    fn count(&mut self, row: &Value) {
        let length = |value: &Value| value.as_array().map(|it| it.len() as u64);
        let (comments, on_lines) = (row["comment_count"].as_u64(), length(&row["review_comments"]));
        let commenters = self.was_read.then_some(self.commenters.len() as u64);
        let counts = [
            (Meaning::Comments, comments),
            (Meaning::Comments, on_lines),
            (Meaning::Comments, comments.zip(on_lines).map(|(a, b)| a.saturating_add(b))),
            (Meaning::Reviews, row["reviews"]["submitted"].as_u64()),
            (Meaning::Reviews, length(&row["reviews"]["approved_by"])),
            (Meaning::Approvals, length(&row["reviews"]["approved_by"])),
            (Meaning::Reviews, length(&row["reviews"]["changes_requested_by"])),
            (Meaning::Checks, length(&row["checks"]["failing"])),
            (Meaning::People, length(&row["assignees"])),
            (Meaning::People, length(&row["reviews"]["approved_by"])),
            (Meaning::People, commenters),
        ];
        self.counts.extend(counts.into_iter().filter_map(|(unit, count)| Some((unit, count?))));
    }

    /// `name` is a [`login`].
    pub fn is_assigned_to(&self, name: &str) -> bool {
        self.assignees.iter().any(|it| login(it) == name)
    }

    /// Whether the person has reviewed or commented, or a text names them.
    pub fn has_heard_from(&self, name: &str) -> bool {
        [&self.approvers, &self.objectors, &self.commenters].iter().any(|it| it.contains(name))
            || self.text.words.contains(name)
    }
}
