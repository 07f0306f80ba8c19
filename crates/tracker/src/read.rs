//! Reading one thing: a repository, an item, its comments, its reviews and checks, its blockers.

use futures_util::try_join;

use crate::http::Reuse;
use crate::model::{Blocker, Blockers, CheckState, Checks, Comment, Item, PullStatus, State};
use crate::text::visible;
use crate::{Error, Forge, RepoName, Repository, Result, Tracker, wire};

/// An item with its text.
pub struct Issue {
    /// Where it is now. After a rename or a transfer this isn't the name that was asked for.
    pub repo: RepoName,
    pub item: Item,
    pub body: String,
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
        Ok(Repository { name, url: found.html_url.0, forge: self.forge })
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

    pub async fn pull_status(&self, repo: &RepoName, pull: &Item) -> Result<PullStatus> {
        let url = self.http.url(&format!("repos/{repo}/pulls/{}", pull.number), &[]);
        let found: wire::Pull = self.http.get(url, Reuse::Unchanged).await?;
        self.pull_status_at(repo, pull, &found.head.sha).await
    }

    pub(crate) async fn pull_status_at(
        &self,
        repo: &RepoName,
        pull: &Item,
        head: &str,
    ) -> Result<PullStatus> {
        let url = self.http.list_url(&format!("repos/{repo}/pulls/{}/reviews", pull.number), &[]);
        let (reviews, checks) = try_join!(self.http.all(url), self.checks(repo, head))?;
        Ok(PullStatus { reviews: wire::verdicts(reviews, &pull.author), checks })
    }

    async fn checks(&self, repo: &RepoName, commit: &str) -> Result<Checks> {
        // Gitea gives no head for a pull request whose branch is lost.
        if commit.is_empty() || !commit.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(Checks::default());
        }
        let sources: &[&str] = match self.forge {
            Forge::GitHub => &["check-runs", "status"],
            Forge::Gitea => &["status"],
        };
        let mut checks = Checks::default();
        for source in sources {
            let path = format!("repos/{repo}/commits/{commit}/{source}");
            let rows = |page: wire::Checks| page.check_runs.unwrap_or_default();
            match self.http.all_unlinked(&path, rows).await {
                Ok(found) => {
                    for check in found {
                        checks.state = checks.state.max(check.state());
                        if check.state() == CheckState::Failing {
                            checks.failing.push(check.name.0);
                        }
                    }
                }
                // Checks need a permission of their own, which many tokens that can read issues lack.
                Err(Error::Forbidden(_) | Error::NotFound(_)) => {
                    checks.state = checks.state.max(CheckState::Unreadable);
                }
                Err(error) => return Err(error),
            }
        }
        checks.failing.sort();
        checks.failing.dedup();
        Ok(checks)
    }

    pub(crate) async fn blockers(&self, repo: &RepoName, item: &Item) -> Result<Blockers> {
        let path = match self.forge {
            Forge::GitHub if item.open_blockers == 0 => return Ok(Blockers::default()),
            Forge::GitHub => "dependencies/blocked_by",
            Forge::Gitea => "dependencies",
        };
        let path = format!("repos/{repo}/issues/{}/{path}", item.number);
        let found = match self.http.all_unlinked(&path, |page: Vec<wire::Issue>| page).await {
            // The repository has dependencies turned off.
            Err(Error::NotFound(_)) => Vec::new(),
            found => found?,
        };
        let mut blockers = Blockers::default();
        for issue in found {
            let here = issue.home().as_ref() == Some(repo);
            match Item::from(issue) {
                Item { state: State::Open, number, url, .. } if here => {
                    blockers.here.push(Blocker { number, url });
                }
                Item { state: State::Open, .. } => blockers.elsewhere += 1,
                _ => {}
            }
        }
        Ok(blockers)
    }
}

fn unnamed() -> Error {
    Error::Malformed("it names no repository".into())
}
