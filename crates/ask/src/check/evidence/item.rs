//! All that the tools have said about one issue or pull request.
//!
//! The tools return different fields of an item, so each result adds to what is known.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_tracker::State;
use serde::Serialize;
use serde_json::Value;

use super::fields::{length, list, strings, text, time};
use super::names::{labels_named_by, login};
use super::text::TextContents;
use crate::check::reading::vocabulary::Meaning;

/// An item's name, address and state, as a tool last returned them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Citation {
    pub repo: String,
    pub number: u64,
    /// The state today. A pull request is `closed` only if it was not merged.
    pub state: State,
    pub url: String,
}

#[derive(Default)]
pub struct Item {
    pub citation: Citation,
    pub is_pull: bool,
    /// Whether the item is an issue that was closed, but not as completed.
    pub is_dropped: bool,
    /// Whether `get_issue` returned the item. An answer may then be about it without saying so in each sentence.
    pub was_read_in_full: bool,
    pub title: String,
    pub author: String,
    pub assignees: Vec<String>,
    pub labels: Vec<String>,
    /// The [`login`] of each reviewer who approves.
    pub approvers: BTreeSet<String>,
    /// The [`login`] of each reviewer who asks for changes.
    pub objectors: BTreeSet<String>,
    /// The [`login`] of everyone who has commented.
    pub commenters: BTreeSet<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// When the item was merged, or else closed.
    pub ended_at: Option<Timestamp>,
    /// When the item's milestone is due.
    pub due_at: Option<Timestamp>,
    /// How many comments, reviews, failing checks and people the item has, in each way of counting them.
    pub counts: Vec<ItemCount>,
    /// What its title, body, labels and comments hold.
    pub texts: TextContents,
}

pub struct ItemCount {
    pub unit: Meaning,
    pub count: u64,
}

impl Item {
    pub fn state(&self) -> State {
        self.citation.state
    }

    /// Adds what one `row` of a tool's result says about this item. The citation must be up to date already.
    pub fn learn(&mut self, row: &Value) {
        self.is_pull = row["kind"] == "pull_request" || self.state() == State::Merged;
        self.is_dropped = row["state_reason"].as_str().is_some_and(|reason| reason != "completed");
        self.was_read_in_full |= row["body"].is_string();
        self.title = text(&row["title"]).to_owned();
        self.labels = strings(&row["labels"]).map(str::to_owned).collect();
        self.learn_people(row);
        self.learn_times(row);
        self.learn_texts(row);
        self.learn_counts(row);
    }

    fn learn_people(&mut self, row: &Value) {
        self.author = text(&row["author"]).to_owned();
        if row["assignees"].is_array() {
            self.assignees = strings(&row["assignees"]).map(str::to_owned).collect();
        }
        self.approvers.extend(strings(&row["reviews"]["approved_by"]).map(login));
        self.objectors.extend(strings(&row["reviews"]["changes_requested_by"]).map(login));
        for comment in all_comments(row) {
            self.commenters.extend(comment["author"].as_str().map(login));
        }
    }

    fn learn_times(&mut self, row: &Value) {
        self.created_at = time(&row["created_at"]).or(self.created_at);
        self.updated_at = time(&row["updated_at"]).or(self.updated_at);
        self.ended_at = time(&row["merged_at"]).or(time(&row["closed_at"])).or(self.ended_at);
        self.due_at = time(&row["milestone"]["due_on"]).or(self.due_at);
    }

    fn learn_texts(&mut self, row: &Value) {
        for name in ["title", "body", "reason", "latest_comment"] {
            self.texts.add(text(&row[name]));
        }
        self.texts.add(text(&row["milestone"]["title"]));
        for label in strings(&row["labels"]) {
            self.texts.add(label);
        }
        for failing_check in strings(&row["checks"]["failing"]) {
            self.texts.add(failing_check);
        }
        for comment in all_comments(row) {
            self.texts.add(text(&comment["body"]));
        }
    }

    fn learn_counts(&mut self, row: &Value) {
        let comments = row["comment_count"].as_u64();
        let comments_on_lines = length(&row["review_comments"]);
        self.add_count(Meaning::Comments, comments);
        self.add_count(Meaning::Comments, comments_on_lines);
        if let (Some(comments), Some(comments_on_lines)) = (comments, comments_on_lines) {
            self.add_count(Meaning::Comments, Some(comments.saturating_add(comments_on_lines)));
        }

        let reviews = &row["reviews"];
        let approvals = length(&reviews["approved_by"]);
        self.add_count(Meaning::Reviews, reviews["submitted"].as_u64());
        self.add_count(Meaning::Reviews, approvals);
        self.add_count(Meaning::Reviews, length(&reviews["changes_requested_by"]));
        self.add_count(Meaning::Approvals, approvals);
        self.add_count(Meaning::Checks, length(&row["checks"]["failing"]));

        self.add_count(Meaning::People, length(&row["assignees"]));
        self.add_count(Meaning::People, approvals);
        if self.was_read_in_full {
            self.add_count(Meaning::People, Some(self.commenters.len() as u64));
        }
    }

    fn add_count(&mut self, unit: Meaning, count: Option<u64>) {
        if let Some(count) = count {
            self.counts.push(ItemCount { unit, count });
        }
    }

    /// Returns whether `person`, which is a [`login`], opened the item.
    pub fn is_written_by(&self, person: &str) -> bool {
        login(&self.author) == person
    }

    /// Returns whether `person`, which is a [`login`], is among the assignees.
    pub fn is_assigned_to(&self, person: &str) -> bool {
        self.assignees.iter().any(|assignee| login(assignee) == person)
    }

    /// Returns whether `person`, which is a [`login`], has reviewed or commented, or is named in the item's texts.
    pub fn is_discussed_by(&self, person: &str) -> bool {
        self.approvers.contains(person)
            || self.objectors.contains(person)
            || self.commenters.contains(person)
            || self.texts.words.contains(person)
    }

    /// Returns whether `word`, which is in lower case, names one of the item's labels.
    pub fn has_label_named_by(&self, word: &str) -> bool {
        let named = labels_named_by(word);
        self.labels.iter().any(|label| named.contains(&label.to_lowercase().as_str()))
    }
}

/// Returns the comments on an item's conversation, and then those on its lines.
fn all_comments(row: &Value) -> impl Iterator<Item = &Value> {
    list(&row["comments"]).iter().chain(list(&row["review_comments"]))
}
