//! Reading one thing: a repository, an item, its comments, its reviews, its blockers.

use futures_util::try_join;
use postern_text::visible;

use crate::error::or_none;
use crate::http::Reuse;
use crate::model::{Blocker, Blockers, Checks, Comment, Item, PullStatus, Reviews, State};
use crate::{Error, Forge, RepoName, Repository, Result, Tracker, wire};

/// An item with its text.
pub struct Issue {
    /// Where it is now. After a rename or a transfer this isn't the name that was asked for.
    pub repo: RepoName,
    pub item: Item,
    pub body: String,
}

/// What a pull request's reviewers have said.
pub struct Feedback {
    pub verdicts: Reviews,
    /// What they wrote with their verdicts and on lines of the diff, oldest first.
    pub comments: Vec<Comment>,
}

/// Names the thing that is missing, in place of its path.
fn naming(what: impl ToString) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::NotFound(_) => Error::NotFound(what.to_string()),
        Error::Gone { reason, .. } => Error::Gone { what: what.to_string(), reason },
        other => other,
    }
}

impl Tracker {
    /// Follows a rename, so check the result's name against any scope.
    pub async fn repository(&self, name: &RepoName) -> Result<Repository> {
        let url = self.http.url(&format!("repos/{name}"), &[]);
        let found: wire::Repository =
            self.http.get(url, Reuse::Unchanged).await.map_err(naming(name))?;
        let name = found.full_name.parse().map_err(|_| unnamed())?;
        let upstream = found.parent.and_then(|parent| parent.full_name.parse().ok());
        Ok(Repository { name, url: found.html_url.0, forge: self.forge, upstream })
    }

    /// Follows a rename or a transfer, so check the result's `repo` against any scope.
    pub async fn issue(&self, repo: &RepoName, number: u64) -> Result<Issue> {
        let url = self.http.url(&format!("repos/{repo}/issues/{number}"), &[]);
        let mut found: wire::Issue = self
            .http
            .get(url, Reuse::Unchanged)
            .await
            .map_err(naming(format!("{repo}#{number}")))?;
        Ok(Issue {
            repo: found.home().ok_or_else(unnamed)?,
            body: visible(&found.body.take().unwrap_or_default()),
            item: found.into(),
        })
    }

    /// Every comment, oldest first.
    pub async fn comments(&self, repo: &RepoName, number: u64) -> Result<Vec<Comment>> {
        let url = self.http.list_url(&format!("repos/{repo}/issues/{number}/comments"), &[]);
        Ok(self.http.all::<wire::Comment>(url).await?.into_iter().map(Comment::from).collect())
    }

    /// The checks of a pull request's newest commit.
    pub async fn pull_checks(&self, repo: &RepoName, number: u64) -> Result<Checks> {
        self.checks(repo, &self.head(repo, number).await?).await
    }

    pub(crate) async fn head(&self, repo: &RepoName, number: u64) -> Result<String> {
        let url = self.http.url(&format!("repos/{repo}/pulls/{number}"), &[]);
        Ok(self.http.get::<wire::Pull>(url, Reuse::Unchanged).await?.head.sha)
    }

    pub(crate) async fn pull_status(
        &self,
        repo: &RepoName,
        pull: &Item,
        head: &str,
    ) -> Result<PullStatus> {
        let (reviews, checks) =
            try_join!(self.reviews(repo, pull.number), self.checks(repo, head))?;
        Ok(PullStatus { reviews: wire::verdicts(&reviews, &pull.author), checks })
    }

    pub async fn feedback(&self, repo: &RepoName, item: &Item) -> Result<Feedback> {
        let pull = format!("repos/{repo}/pulls/{}", item.number);
        let reviews = self.reviews(repo, item.number).await?;
        let verdicts = wire::verdicts(&reviews, &item.author);
        let paths = match self.forge {
            Forge::GitHub => vec![format!("{pull}/comments")],
            Forge::Gitea => (reviews.iter())
                .filter(|review| review.comments_count > 0 && review.verdict().is_some())
                .map(|review| format!("{pull}/reviews/{}/comments", review.id))
                .collect(),
        };
        let mut comments: Vec<_> =
            reviews.into_iter().filter_map(wire::Review::into_comment).collect();
        for path in paths {
            let found = self.http.all::<wire::DiffComment>(self.http.list_url(&path, &[])).await;
            comments.extend(or_none(found)?.into_iter().map(|it| it.into_comment(self.forge)));
        }
        comments.sort_by_key(|comment| (comment.created_at.as_second(), comment.id));
        Ok(Feedback { verdicts, comments })
    }

    async fn reviews(&self, repo: &RepoName, number: u64) -> Result<Vec<wire::Review>> {
        self.http
            .all(self.http.list_url(&format!("repos/{repo}/pulls/{number}/reviews"), &[]))
            .await
    }

    pub(crate) async fn blockers(&self, repo: &RepoName, item: &Item) -> Result<Blockers> {
        let path = match self.forge {
            Forge::GitHub if item.open_blockers == 0 => return Ok(Blockers::default()),
            Forge::GitHub => "dependencies/blocked_by",
            Forge::Gitea => "dependencies",
        };
        let path = format!("repos/{repo}/issues/{}/{path}", item.number);
        let found = self.http.all_unlinked(&path, &[], |page: Vec<wire::Blocker>| page).await;
        let mut blockers = Blockers::default();
        for blocker in or_none(found)? {
            match blocker {
                wire::Blocker::Shown(issue) if issue.home().as_ref() == Some(repo) => {
                    let Item { state, number, url, .. } = Item::from(*issue);
                    blockers.here.extend((state == State::Open).then_some(Blocker { number, url }));
                }
                wire::Blocker::Shown(issue) => {
                    blockers.elsewhere += u64::from(Item::from(*issue).state == State::Open);
                }
                wire::Blocker::Hidden {} => blockers.elsewhere += 1,
            }
        }
        Ok(blockers)
    }
}

fn unnamed() -> Error {
    Error::Malformed("it names no repository".into())
}
