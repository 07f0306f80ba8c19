//! The names that a report can be narrowed to: labels, milestones and authors.

use std::convert::identity;
use std::ops::ControlFlow;

use crate::error::or_none;
use crate::http::Reuse;
use crate::{Forge, Item, Milestone, RepoName, Result, State, Tracker, wire};

/// How many of a milestone's items are closed now, merged pull requests included.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Completion {
    pub closed: usize,
    pub total: usize,
}

impl Tracker {
    pub async fn labels(&self, repo: &RepoName) -> Result<Vec<String>> {
        let path = format!("repos/{repo}/labels");
        let found = self.http.all_unlinked(&path, &[], |page: Vec<wire::Label>| page).await;
        Ok(or_none(found)?.into_iter().map(String::from).collect())
    }

    pub async fn milestones(&self, repo: &RepoName) -> Result<Vec<Milestone>> {
        let (path, query) = (format!("repos/{repo}/milestones"), [("state", "all")]);
        let found = self.http.all_unlinked(&path, &query, |page: Vec<wire::Milestone>| page).await;
        Ok(or_none(found)?.into_iter().map(Milestone::from).collect())
    }

    /// This name as the tracker spells it, if its user has ever opened an item here. Nearly any misspelt name is some user's.
    pub async fn author(&self, repo: &RepoName, name: &str) -> Result<Option<String>> {
        let parameter = if self.forge == Forge::GitHub { "creator" } else { "created_by" };
        let query = [("state", "all"), (parameter, name)];
        let url = self.http.list_url(&format!("repos/{repo}/issues"), &query);
        let found = match self.http.get::<Vec<wire::Issue>>(url, Reuse::Unchanged).await {
            // GitHub refuses a name that is nobody's.
            Err(crate::Error::Rejected(_)) => Vec::new(),
            found => or_none(found)?,
        };
        Ok(found
            .into_iter()
            .map(|it| Item::from(it).author)
            .find(|it| it.eq_ignore_ascii_case(name)))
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
        let count = |page: Vec<wire::Issue>| {
            for item in page.into_iter().map(Item::from) {
                if item.milestone.is_some_and(|it| it.title == milestone.title) {
                    completion.total += 1;
                    completion.closed += usize::from(item.state != State::Open);
                }
            }
            ControlFlow::Continue(())
        };
        self.http.walk(url, Reuse::Unchanged, identity, count).await?;
        Ok(completion)
    }
}
