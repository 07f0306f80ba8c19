//! Reads a repository, one of its items, and that item's comments.

use postern_text::visible;

use crate::http::Caching;
use crate::model::{Comment, Item};
use crate::{Error, RepoName, Repository, Result, Tracker, wire};

pub struct ItemWithBody {
    /// The repository that the item is in now. After a rename or a transfer this isn't the name that was asked for.
    pub repo: RepoName,
    pub item: Item,
    pub body: String,
}

impl Tracker {
    /// Reads a repository. This follows a rename, so check the result's name against any scope.
    pub async fn repository(&self, name: &RepoName) -> Result<Repository> {
        let url = self.http.url(&format!("repos/{name}"), &[]);
        let answer = self.http.get::<wire::Repository>(url, Caching::Revalidate).await;
        let repository = answer.map_err(|error| error.with_subject(name.to_string()))?;
        Ok(Repository {
            name: repository.full_name.parse().map_err(|_| names_no_repository())?,
            url: repository.html_url.into(),
            forge: self.forge,
            upstream: repository.parent.and_then(|parent| parent.full_name.parse().ok()),
        })
    }

    /// Reads an issue or a pull request. This follows a rename or a transfer, so check the result's `repo` against any scope.
    pub async fn issue(&self, repo: &RepoName, number: u64) -> Result<ItemWithBody> {
        let url = self.http.url(&format!("repos/{repo}/issues/{number}"), &[]);
        let answer = self.http.get::<wire::Issue>(url, Caching::Revalidate).await;
        let issue = answer.map_err(|error| error.with_subject(format!("{repo}#{number}")))?;
        Ok(ItemWithBody {
            repo: issue.repository().ok_or_else(names_no_repository)?,
            body: visible(issue.body.as_deref().unwrap_or_default()),
            item: issue.into(),
        })
    }

    /// Reads all of an item's comments, oldest first.
    pub async fn comments(&self, repo: &RepoName, number: u64) -> Result<Vec<Comment>> {
        let path = format!("repos/{repo}/issues/{number}/comments");
        let comments = self.http.list::<Vec<wire::Comment>>(&path, &[]).await?;
        Ok(comments.into_iter().map(Comment::from).collect())
    }
}

fn names_no_repository() -> Error {
    Error::Malformed("it names no repository".into())
}
