//! A pull request's reviews, and the comments on its diff.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Comment, Line, Link, User, author};
use crate::{Forge, model};

const APPROVED: &str = "approved";
const CHANGES_REQUESTED: &str = "changes_requested";
const COMMENTED: &str = "commented";
const DISMISSED: &str = "dismissed";

#[derive(Deserialize)]
pub struct Review {
    #[serde(default)]
    pub id: u64,
    user: Option<User>,
    state: Option<String>,
    /// Gitea keeps a dismissed review's state, where GitHub replaces it.
    dismissed: Option<bool>,
    body: Option<String>,
    /// Gitea leaves it empty for some.
    html_url: Option<String>,
    submitted_at: Option<Timestamp>,
    /// How many comments on the diff it has. Only Gitea says.
    #[serde(default)]
    pub comments_count: u64,
}

impl Review {
    /// Nothing, for a review that is still being written or has only been asked for.
    pub fn verdict(&self) -> Option<&'static str> {
        match self.state.as_deref()? {
            "" | "PENDING" | "REQUEST_REVIEW" => None,
            "COMMENTED" | "COMMENT" => Some(COMMENTED),
            _ if self.dismissed == Some(true) => Some(DISMISSED),
            "APPROVED" => Some(APPROVED),
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => Some(CHANGES_REQUESTED),
            _ => Some(DISMISSED),
        }
    }

    /// What the reviewer wrote with the verdict, if anything.
    pub fn into_comment(self) -> Option<model::Comment> {
        let verdict = Some(self.verdict()?);
        let comment = Comment {
            id: self.id,
            user: self.user,
            body: Some(self.body.filter(|body| !body.trim().is_empty())?),
            html_url: self.html_url.as_deref().and_then(Link::parse),
            created_at: self.submitted_at?,
        };
        Some(model::Comment { verdict, ..comment.into() })
    }
}

/// Each reviewer's latest verdict, from reviews in the order they were given. A comment changes no verdict.
pub fn verdicts(reviews: &[Review], pull_author: &str) -> model::Reviews {
    let mut verdicts = model::Reviews::default();
    for review in reviews {
        let (verdict, (name, _)) = (review.verdict(), author(review.user.clone()));
        let Some(verdict) = verdict.filter(|_| name != pull_author) else { continue };
        verdicts.submitted += 1;
        if verdict == COMMENTED {
            continue;
        }
        verdicts.approved_by.retain(|it| *it != name);
        verdicts.changes_requested_by.retain(|it| *it != name);
        match verdict {
            APPROVED => verdicts.approved_by.push(name),
            CHANGES_REQUESTED => verdicts.changes_requested_by.push(name),
            _ => {}
        }
    }
    verdicts
}

#[derive(Deserialize)]
pub struct DiffComment {
    #[serde(flatten)]
    comment: Comment,
    path: Line,
    original_line: Option<u64>,
    position: Option<u64>,
    original_position: Option<u64>,
}

impl DiffComment {
    pub fn into_comment(self, forge: Forge) -> model::Comment {
        // GitHub's positions count lines of the diff. Gitea's are lines of the new file and of the old, with 0 for none.
        let line = match forge {
            Forge::GitHub => self.original_line,
            Forge::Gitea => self.position.max(self.original_position).filter(|line| *line > 0),
        };
        model::Comment { path: Some(self.path.0), line, ..self.comment.into() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn each_reviewers_latest_verdict_stands() {
        let by = |name, state| json!({"user": {"login": name}, "state": state});
        let reviews = json!([
            by("a", "CHANGES_REQUESTED"), by("a", "APPROVED"),
            by("b", "REQUEST_CHANGES"), by("b", "COMMENTED"),
            by("c", "APPROVED"), by("c", "DISMISSED"),
            {"user": {"login": "d"}, "state": "REQUEST_CHANGES", "dismissed": true},
            by("e", "REQUEST_REVIEW"), by("author", "COMMENTED"),
        ]);
        let verdicts = verdicts(&from_value::<Vec<_>>(reviews).unwrap(), "author");
        assert_eq!(verdicts.approved_by, ["a"]);
        assert_eq!(verdicts.changes_requested_by, ["b"]);
        assert_eq!(verdicts.submitted, 7);
    }
}
