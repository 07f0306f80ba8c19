//! Issues, with their labels and milestones. Both trackers list a pull request as an issue too.

use jiff::Timestamp;
use serde::Deserialize;

use super::users::Author;
use super::{OneLine, User, WebUrl};
use crate::model::{self, Item, Kind, State};
use crate::name::RepoName;

#[derive(Deserialize)]
pub struct Issue {
    number: u64,
    title: OneLine,
    html_url: WebUrl,
    repository_url: Option<String>,
    state: String,
    state_reason: Option<OneLine>,
    pub body: Option<String>,
    user: Option<User>,
    labels: Option<Vec<Label>>,
    assignees: Option<Vec<Option<User>>>,
    milestone: Option<Milestone>,
    comments: Option<u64>,
    draft: Option<bool>,
    pull_request: Option<PullFields>,
    issue_dependencies_summary: Option<DependencyCounts>,
    created_at: Timestamp,
    updated_at: Timestamp,
    closed_at: Option<Timestamp>,
}

/// The part of an [`Issue`] that only a pull request has.
#[derive(Default, Deserialize)]
struct PullFields {
    merged_at: Option<Timestamp>,
    draft: Option<bool>,
}

#[derive(Default, Deserialize)]
struct DependencyCounts {
    blocked_by: Option<u64>,
}

impl Issue {
    /// Returns the repository that the issue is in, which isn't always the one that was asked.
    pub fn repository(&self) -> Option<RepoName> {
        if let Some(url) = &self.repository_url {
            return RepoName::at_end_of(url);
        }
        // Gitea gives only the issue's page, as in `HOST/owner/name/issues/1`.
        let (list_url, _number) = self.html_url.as_str().rsplit_once('/')?;
        let (repository_url, _list) = list_url.rsplit_once('/')?;
        RepoName::at_end_of(repository_url)
    }

    pub fn is_in(&self, repo: &RepoName) -> bool {
        self.repository().as_ref() == Some(repo)
    }
}

impl From<Issue> for Item {
    fn from(issue: Issue) -> Self {
        let kind = if issue.pull_request.is_some() { Kind::PullRequest } else { Kind::Issue };
        let pull = issue.pull_request.unwrap_or_default();
        let state = if pull.merged_at.is_some() {
            State::Merged
        } else if issue.state == "open" {
            State::Open
        } else {
            State::Closed
        };
        // A reopened item can still have the reason and the date of its closing.
        let state_reason = if state == State::Closed { issue.state_reason } else { None };
        let closed_at = if state == State::Open { None } else { issue.closed_at };

        let author = Author::from(issue.user);
        let labels = issue.labels.unwrap_or_default();
        let assignees = issue.assignees.unwrap_or_default();
        let dependencies = issue.issue_dependencies_summary.unwrap_or_default();
        Self {
            number: issue.number,
            kind,
            state,
            state_reason: state_reason.map(String::from),
            title: issue.title.into(),
            url: issue.html_url.into(),
            author: author.name,
            bot: author.is_bot,
            draft: issue.draft.or(pull.draft).unwrap_or(false),
            labels: labels.into_iter().map(String::from).collect(),
            assignees: assignees.into_iter().flatten().map(|user| user.login.into()).collect(),
            milestone: issue.milestone.map(model::Milestone::from),
            comment_count: issue.comments.unwrap_or(0),
            open_blockers: dependencies.blocked_by.unwrap_or(0),
            created_at: issue.created_at,
            updated_at: issue.updated_at,
            closed_at,
            merged_at: pull.merged_at,
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Label {
    Named { name: OneLine },
    Bare(OneLine),
}

impl From<Label> for String {
    fn from(label: Label) -> Self {
        match label {
            Label::Named { name } | Label::Bare(name) => name.into(),
        }
    }
}

#[derive(Deserialize)]
pub struct Milestone {
    /// GitHub's lists know a milestone by its number, and Gitea's by its id.
    number: Option<u64>,
    id: Option<u64>,
    title: OneLine,
    state: Option<String>,
    /// This is read as text, since Gitea's "no deadline" can be a date beyond any calendar library.
    due_on: Option<String>,
}

impl From<Milestone> for model::Milestone {
    fn from(milestone: Milestone) -> Self {
        let is_closed = milestone.state.as_deref() == Some("closed");
        let due_on = if is_closed { None } else { milestone.due_on };
        Self {
            id: milestone.number.or(milestone.id).unwrap_or_default(),
            title: milestone.title.into(),
            due_on: due_on.and_then(|text| text.parse().ok()),
        }
    }
}

/// An item that blocks another.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Blocker {
    Shown(Box<Issue>),
    /// Gitea gives one that the token may not see with an empty address, and always as open.
    Hidden {},
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    /// Reads a closed issue with `fields` on top.
    fn item(fields: Value) -> serde_json::Result<Item> {
        let mut issue = json!({
            "number": 1, "title": "t", "state": "closed", "html_url": "https://x.example/a/b/issues/1",
            "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T09:00:00+09:00",
        });
        issue.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        from_value::<Issue>(issue).map(Item::from)
    }

    #[test]
    fn nulls_and_unknown_values_do_not_fail_an_item() {
        let item = item(json!({
            "user": null, "body": null, "assignees": null, "labels": ["a", {"name": "b"}],
            "state_reason": "something_new", "pull_request": null,
            "milestone": {"title": "m", "due_on": "9999-12-31T23:59:59Z"},
        }))
        .unwrap();
        assert_eq!(item.author, "ghost");
        assert_eq!(item.kind, Kind::Issue);
        assert_eq!(item.labels, ["a", "b"]);
        assert!(!item.is_done());
    }

    #[test]
    fn a_script_is_never_taken_for_a_link() {
        assert!(item(json!({"html_url": "javascript:alert(1)"})).is_err());
    }

    #[test]
    fn a_reopened_item_has_no_closing_date() {
        let item = item(json!({"state": "open", "closed_at": "2026-01-02T00:00:00Z"})).unwrap();
        assert_eq!(item.ended_at(), None);
    }
}
