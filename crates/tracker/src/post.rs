//! The one write: a comment that is posted once, and edited from then on.

use reqwest::Method;

use crate::http::Reuse;
use crate::{Comment, Error, Forge, RepoName, Result, Tracker, wire};

/// The most characters that [`Tracker::post`] takes: GitHub's 65,536, less room for the marker.
pub const COMMENT_LIMIT: usize = 65_000;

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
        // Its new home may have other readers.
        if issue.repo != *repo {
            return Err(Error::Transferred(number));
        }
        let marker = format!("<!-- {key} -->");
        let mut marked = self.comments(repo, number).await?;
        marked.retain(|comment| comment.body.starts_with(&marker));
        let earlier = self.own(marked).await?;
        let (method, path) = match &earlier {
            Some(comment) => {
                (Method::PATCH, format!("repos/{repo}/issues/comments/{}", comment.id))
            }
            None => (Method::POST, format!("repos/{repo}/issues/{number}/comments")),
        };
        let body = format!("{marker}\n{text}");
        let sent: wire::Comment = self.http.write(method, self.http.url(&path, &[]), &body).await?;
        let url = Comment::from(sent).url.unwrap_or(issue.item.url);
        Ok(Posted { url, edited: earlier.is_some() })
    }

    /// The first of these that this user wrote. Anyone can copy a marker.
    async fn own(&self, comments: Vec<Comment>) -> Result<Option<Comment>> {
        if comments.is_empty() {
            return Ok(None);
        }
        let mut comments = comments.into_iter();
        match self.http.get::<wire::User>(self.http.url("user", &[]), Reuse::Unchanged).await {
            Ok(user) => Ok(comments.find(|it| it.author.eq_ignore_ascii_case(&user.login.0))),
            // An app's token, as in GitHub Actions, may not ask who it is. It comments as a bot.
            Err(Error::Forbidden(_)) if self.forge == Forge::GitHub => {
                Ok(comments.find(|it| it.bot))
            }
            Err(error) => Err(error),
        }
    }
}
