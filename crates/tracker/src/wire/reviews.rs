//! A pull request's reviews, and the verdict that stands for each reviewer.

use jiff::Timestamp;
use serde::Deserialize;

use super::users::Author;
use super::{Comment, User, WebUrl};
use crate::model;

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
    /// Gitea leaves the address of some reviews empty.
    html_url: Option<String>,
    submitted_at: Option<Timestamp>,
    /// How many comments on the diff it has. Only Gitea says.
    #[serde(default)]
    pub comments_count: u64,
}

impl Review {
    /// Returns `None` for a review that is still being written or has only been asked for.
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

    /// Returns what the reviewer wrote with the verdict, if anything.
    pub fn into_comment(self) -> Option<model::Comment> {
        let verdict = self.verdict()?;
        let body = self.body?;
        if body.trim().is_empty() {
            return None;
        }
        let comment = Comment {
            id: self.id,
            user: self.user,
            body: Some(body),
            html_url: self.html_url.as_deref().and_then(WebUrl::parse),
            created_at: self.submitted_at?,
        };
        Some(model::Comment { verdict: Some(verdict), ..comment.into() })
    }
}

/// Finds each reviewer's latest verdict, from reviews in the order they were given. A comment changes no verdict.
pub fn latest_verdicts(reviews: &[Review], pull_author: &str) -> model::Reviews {
    let mut verdicts = model::Reviews::default();
    for review in reviews {
        let Some(verdict) = review.verdict() else { continue };
        let reviewer = Author::from(review.user.clone()).name;
        if reviewer == pull_author {
            continue;
        }
        verdicts.submitted += 1;
        if verdict == COMMENTED {
            continue;
        }
        verdicts.approved_by.retain(|name| *name != reviewer);
        verdicts.changes_requested_by.retain(|name| *name != reviewer);
        match verdict {
            APPROVED => verdicts.approved_by.push(reviewer),
            CHANGES_REQUESTED => verdicts.changes_requested_by.push(reviewer),
            _ => {}
        }
    }
    verdicts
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
        let reviews: Vec<Review> = from_value(reviews).unwrap();
        let verdicts = latest_verdicts(&reviews, "author");
        assert_eq!(verdicts.approved_by, ["a"]);
        assert_eq!(verdicts.changes_requested_by, ["b"]);
        assert_eq!(verdicts.submitted, 7);
    }
}
