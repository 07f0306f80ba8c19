//! The trackers' JSON, and its translation to the model.
//!
//! One set of structs reads both trackers. They are lenient about all but what a count depends on: a deleted user
//! or a new `state_reason` never fails a page, and a missing date or number always does.

mod checks;
mod comments;
mod issues;
mod reviews;
mod text;
mod users;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::checks::{CheckRun, CheckRunPage};
pub use self::comments::{Comment, DiffComment};
pub use self::issues::{Blocker, Issue, Label, Milestone};
pub use self::reviews::{Review, latest_verdicts};
pub use self::text::{OneLine, WebUrl};
pub use self::users::User;

/// One page of a list. Most are an array of rows, and some wrap that in an object.
pub trait ListPage: DeserializeOwned {
    type Row;

    fn into_rows(self) -> Vec<Self::Row>;
}

impl<T: DeserializeOwned> ListPage for Vec<T> {
    type Row = T;

    fn into_rows(self) -> Vec<T> {
        self
    }
}

#[derive(Deserialize)]
pub struct Repository {
    pub full_name: String,
    pub html_url: WebUrl,
    pub parent: Option<Parent>,
}

/// The repository that a fork was made from.
#[derive(Deserialize)]
pub struct Parent {
    pub full_name: String,
}

#[derive(Deserialize)]
pub struct SearchPage {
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

/// The body of a reply that is an error.
#[derive(Default, Deserialize)]
pub struct Failure {
    message: Option<String>,
    errors: Option<Vec<serde_json::Value>>,
}

impl Failure {
    pub fn reason(&self) -> Option<String> {
        let message = self.message.as_deref()?;
        match self.detail() {
            Some(detail) => Some(format!("{message}: {detail}")),
            None if message.is_empty() => None,
            None => Some(message.to_owned()),
        }
    }

    /// Returns the first of `errors`. The message of GitHub's 422 says only "Validation Failed".
    fn detail(&self) -> Option<&str> {
        let first_error = self.errors.as_ref()?.first()?;
        first_error.get("message")?.as_str()
    }
}
