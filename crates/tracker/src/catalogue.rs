//! The names that a report can be narrowed to: labels, milestones and authors.

use crate::error::empty_if_missing;
use crate::http::Caching;
use crate::{Error, Forge, Item, Milestone, RepoName, Result, State, Tracker, wire};

/// How many of a milestone's items are closed now, merged pull requests included.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Completion {
    pub closed: usize,
    pub total: usize,
}

impl Tracker {
    pub async fn labels(&self, repo: &RepoName) -> Result<Vec<String>> {
        let path = format!("repos/{repo}/labels");
        let answer = self.http.unlinked_list::<Vec<wire::Label>>(&path, &[]).await;
        Ok(empty_if_missing(answer)?.into_iter().map(String::from).collect())
    }

    pub async fn milestones(&self, repo: &RepoName) -> Result<Vec<Milestone>> {
        let path = format!("repos/{repo}/milestones");
        let query = [("state", "all")];
        let answer = self.http.unlinked_list::<Vec<wire::Milestone>>(&path, &query).await;
        Ok(empty_if_missing(answer)?.into_iter().map(Milestone::from).collect())
    }

    /// Returns `name` as the tracker spells it, if that user has ever opened an item in `repo`. It isn't enough that the user
    /// exists, since nearly any misspelt name is some user's.
    pub async fn author(&self, repo: &RepoName, name: &str) -> Result<Option<String>> {
        let parameter = match self.forge {
            Forge::GitHub => "creator",
            Forge::Gitea => "created_by",
        };
        let query = [("state", "all"), (parameter, name)];
        let url = self.http.list_url(&format!("repos/{repo}/issues"), &query);
        let issues = match self.http.get::<Vec<wire::Issue>>(url, Caching::Revalidate).await {
            // GitHub refuses a name that is nobody's.
            Err(Error::Rejected(_)) => Vec::new(),
            answer => empty_if_missing(answer)?,
        };
        let mut authors = issues.into_iter().map(|issue| Item::from(issue).author);
        Ok(authors.find(|author| author.eq_ignore_ascii_case(name)))
    }

    pub async fn completion(&self, repo: &RepoName, milestone: &Milestone) -> Result<Completion> {
        let (parameter, value) = match self.forge {
            Forge::GitHub => ("milestone", milestone.id.to_string()),
            // Gitea tries each part as a title and then as an id. A title may hold a comma, and an id be another's title.
            Forge::Gitea => ("milestones", format!("{},{}", milestone.title, milestone.id)),
        };
        let query = [("state", "all"), (parameter, &value)];
        let url = self.http.list_url(&format!("repos/{repo}/issues"), &query);

        let mut completion = Completion::default();
        let mut pages = self.http.pages(url, Caching::Revalidate);
        while let Some(issues) = pages.next::<Vec<wire::Issue>>().await? {
            for item in issues.into_iter().map(Item::from) {
                if item.milestone.is_none_or(|other| other.title != milestone.title) {
                    continue;
                }
                completion.total += 1;
                if item.state != State::Open {
                    completion.closed += 1;
                }
            }
        }
        Ok(completion)
    }
}
