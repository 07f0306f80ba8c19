//! The trackers' JSON, and its translation to the model.
//!
//! One set of structs reads both trackers. They are lenient about all but what a count depends on: a deleted user
//! or a new `state_reason` never fails a page, and a missing date or number always does.

mod checks;
mod reviews;

use jiff::Timestamp;
use postern_text::{excerpt, visible};
use reqwest::Url;
use serde::{Deserialize, Deserializer, de};

use crate::model::{self, Item, Kind, State};
use crate::name::RepoName;
pub use checks::{Check, Checks};
pub use reviews::{DiffComment, Review, verdicts};

/// Longer than any title that either tracker accepts.
const LINE_LIMIT: usize = 1024;

/// Text for one line: a title or a name.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Option<String>")]
pub struct Line(pub String);

impl From<Option<String>> for Line {
    fn from(text: Option<String>) -> Self {
        Self(excerpt(&text.unwrap_or_default(), LINE_LIMIT))
    }
}

/// An address that is safe to link to.
pub struct Link(pub String);

impl Link {
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        matches!(url.scheme(), "http" | "https").then(|| Self(url.into()))
    }
}

impl<'de> Deserialize<'de> for Link {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let link = Self::parse(&String::deserialize(deserializer)?);
        link.ok_or_else(|| de::Error::custom("a link is not a web address"))
    }
}

#[derive(Deserialize)]
pub struct Repository {
    pub full_name: String,
    pub html_url: Link,
    pub parent: Option<Parent>,
}

/// The repository that a fork was made from.
#[derive(Deserialize)]
pub struct Parent {
    pub full_name: String,
}

#[derive(Clone, Deserialize)]
pub struct User {
    #[serde(default)]
    pub login: Line,
    r#type: Option<String>,
}

/// A name, and whether it is a bot's. Both trackers show a deleted user as a ghost.
fn author(user: Option<User>) -> (String, bool) {
    user.map_or(("ghost".to_owned(), false), |user| {
        (user.login.0, user.r#type.as_deref() == Some("Bot"))
    })
}

#[derive(Deserialize)]
pub struct Issue {
    number: u64,
    title: Line,
    html_url: Link,
    repository_url: Option<String>,
    state: String,
    state_reason: Option<Line>,
    pub body: Option<String>,
    user: Option<User>,
    labels: Option<Vec<Label>>,
    assignees: Option<Vec<Option<User>>>,
    milestone: Option<Milestone>,
    comments: Option<u64>,
    draft: Option<bool>,
    pull_request: Option<PullMark>,
    issue_dependencies_summary: Option<Dependencies>,
    created_at: Timestamp,
    updated_at: Timestamp,
    closed_at: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Label {
    Named { name: Line },
    Bare(Line),
}

impl From<Label> for String {
    fn from((Label::Named { name } | Label::Bare(name)): Label) -> Self {
        name.0
    }
}

#[derive(Deserialize)]
pub struct Milestone {
    /// GitHub's lists know a milestone by its number, and Gitea's by its id.
    number: Option<u64>,
    id: Option<u64>,
    title: Line,
    state: Option<String>,
    /// Text, since Gitea's "no deadline" can be a date beyond any calendar library.
    due_on: Option<String>,
}

impl From<Milestone> for model::Milestone {
    fn from(Milestone { number, id, title, state, due_on }: Milestone) -> Self {
        let due_on = due_on.filter(|_| state.as_deref() != Some("closed"));
        Self {
            id: number.or(id).unwrap_or_default(),
            title: title.0,
            due_on: due_on.and_then(|it| it.parse().ok()),
        }
    }
}

#[derive(Deserialize)]
struct PullMark {
    merged_at: Option<Timestamp>,
    draft: Option<bool>,
}

#[derive(Deserialize)]
struct Dependencies {
    blocked_by: Option<u64>,
}

impl Issue {
    /// The repository that it is in, which isn't always the one that was asked.
    pub fn home(&self) -> Option<RepoName> {
        RepoName::ending(match &self.repository_url {
            Some(url) => url,
            None => self.html_url.0.rsplitn(3, '/').nth(2)?,
        })
    }
}

impl From<Issue> for Item {
    fn from(issue: Issue) -> Self {
        let pull = issue.pull_request;
        let merged_at = pull.as_ref().and_then(|mark| mark.merged_at);
        let state = match merged_at {
            Some(_) => State::Merged,
            None if issue.state == "open" => State::Open,
            None => State::Closed,
        };
        let (author, bot) = author(issue.user);
        let labels = issue.labels.into_iter().flatten();
        let assignees = issue.assignees.into_iter().flatten().flatten();
        Self {
            number: issue.number,
            kind: if pull.is_some() { Kind::PullRequest } else { Kind::Issue },
            state,
            state_reason: issue.state_reason.filter(|_| state == State::Closed).map(|it| it.0),
            title: issue.title.0,
            url: issue.html_url.0,
            author,
            bot,
            draft: issue.draft.or(pull.and_then(|mark| mark.draft)).unwrap_or(false),
            labels: labels.map(String::from).collect(),
            assignees: assignees.map(|user| user.login.0).collect(),
            milestone: issue.milestone.map(Into::into),
            comment_count: issue.comments.unwrap_or(0),
            open_blockers: issue
                .issue_dependencies_summary
                .and_then(|it| it.blocked_by)
                .unwrap_or(0),
            created_at: issue.created_at,
            updated_at: issue.updated_at,
            closed_at: issue.closed_at.filter(|_| state != State::Open),
            merged_at,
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

#[derive(Deserialize)]
pub struct Comment {
    id: u64,
    user: Option<User>,
    body: Option<String>,
    html_url: Option<Link>,
    created_at: Timestamp,
}

impl From<Comment> for model::Comment {
    fn from(comment: Comment) -> Self {
        let (author, bot) = author(comment.user);
        Self {
            id: comment.id,
            author,
            bot,
            created_at: comment.created_at,
            url: comment.html_url.map(|link| link.0),
            body: visible(&comment.body.unwrap_or_default()),
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
pub struct Search {
    pub total_count: usize,
    #[serde(default)]
    pub incomplete_results: bool,
    pub items: Vec<Issue>,
}

#[derive(Deserialize)]
pub struct Pull {
    pub number: u64,
    pub head: Head,
}

#[derive(Deserialize)]
pub struct Head {
    pub sha: String,
}

#[derive(Default, Deserialize)]
pub struct Failure {
    pub message: Option<String>,
    errors: Option<Vec<serde_json::Value>>,
}

impl Failure {
    /// GitHub's 422 says only "Validation Failed", and keeps the reason here.
    pub fn detail(&self) -> Option<&str> {
        self.errors.as_ref()?.first()?.get("message")?.as_str()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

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
        assert_eq!((&*item.author, item.kind, item.is_done()), ("ghost", Kind::Issue, false));
        assert_eq!(item.labels, ["a", "b"]);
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
