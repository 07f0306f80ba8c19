//! The one write: a comment that is posted once, and edited from then on.

use reqwest::Method;
use serde_json::json;

use crate::http::Caching;
use crate::{Comment, Error, Forge, RepoName, Result, Tracker, wire};

/// The most characters that [`Tracker::post`] takes: GitHub's 65,536, less room for the marker.
pub const MAX_COMMENT_LENGTH: usize = 65_000;

pub struct Posted {
    pub url: String,
    /// Whether an earlier comment was replaced.
    pub edited: bool,
}

impl Tracker {
    /// Comments on an item, or edits the comment that this user posted there with the same `key`.
    pub async fn post(
        &self,
        repo: &RepoName,
        number: u64,
        key: &str,
        text: &str,
    ) -> Result<Posted> {
        let issue = self.issue(repo, number).await?;
        // Its new repository may have other readers.
        if issue.repo != *repo {
            return Err(Error::Transferred(number));
        }

        let marker = format!("<!-- {key} -->");
        let mut marked = self.comments(repo, number).await?;
        marked.retain(|comment| comment.body.starts_with(&marker));
        // Anyone can copy a marker.
        let earlier = self.first_own_comment(marked).await?;

        let (method, path) = match &earlier {
            Some(comment) => {
                (Method::PATCH, format!("repos/{repo}/issues/comments/{}", comment.id))
            }
            None => (Method::POST, format!("repos/{repo}/issues/{number}/comments")),
        };
        let url = self.http.url(&path, &[]);
        let fields = json!({ "body": format!("{marker}\n{text}") });
        let sent: wire::Comment = self.http.write(method, url, &fields).await?;
        Ok(Posted {
            url: Comment::from(sent).url.unwrap_or(issue.item.url),
            edited: earlier.is_some(),
        })
    }

    /// Returns the first of `comments` that the token's user wrote.
    async fn first_own_comment(&self, comments: Vec<Comment>) -> Result<Option<Comment>> {
        if comments.is_empty() {
            return Ok(None);
        }
        let mut comments = comments.into_iter();
        let url = self.http.url("user", &[]);
        match self.http.get::<wire::User>(url, Caching::Revalidate).await {
            Ok(user) => {
                let login = String::from(user.login);
                Ok(comments.find(|comment| comment.author.eq_ignore_ascii_case(&login)))
            }
            // An app's token, as in GitHub Actions, may not ask who it is. It comments as a bot.
            Err(Error::Forbidden(_)) if self.forge == Forge::GitHub => {
                Ok(comments.find(|comment| comment.bot))
            }
            Err(error) => Err(error),
        }
    }
}
