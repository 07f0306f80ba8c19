//! One repository on its tracker: reading what a report needs of it, and posting to it.

use std::ops::Range;

use jiff::Timestamp;
use postern_report::{Document, Language, MilestoneProgress, Request, same_name};
use postern_tracker::{Activity, Item, Milestone, Posted, RepoName, Repository, Tracker};
use tokio::sync::OnceCell;

use crate::error::{Error, Result};
use crate::forge::{self, HostedRepository, OnProgress};

pub struct TrackerSource {
    /// The repository as it was asked for, which may be by a former name.
    asked: HostedRepository,
    pub tracker: Tracker,
    pub repository: Repository,
    pub items: Vec<Item>,
    milestones: OnceCell<Vec<Milestone>>,
}

impl TrackerSource {
    pub async fn open(
        asked: HostedRepository,
        is_posted_to: bool,
        on_progress: OnProgress,
    ) -> Result<Self> {
        let tracker = asked.site.connect(Some(on_progress)).await?;
        if is_posted_to && !tracker.has_token() {
            return Err(Error::usage("--post-to needs a token").hint(
                "for GitHub set GITHUB_TOKEN or run `gh auth login`; for Gitea set GITEA_TOKEN",
            ));
        }
        let repository = match tracker.repository(&asked.name).await {
            Ok(repository) => repository,
            Err(cause) => return Err(asked.site.unreadable(&tracker, &asked.name, &cause)),
        };
        Ok(Self { asked, tracker, repository, items: Vec::new(), milestones: OnceCell::new() })
    }

    pub fn is_named(&self, name: &RepoName) -> bool {
        *name == self.asked.name || *name == self.repository.name
    }

    pub fn unreadable(&self, cause: &postern_tracker::Error) -> Error {
        self.asked.site.unreadable(&self.tracker, &self.asked.name, cause)
    }

    pub async fn read_items(&mut self, time: Range<Timestamp>) -> Result<()> {
        let items = self.tracker.items(&self.repository.name, time).await;
        self.items = items.map_err(|cause| self.unreadable(&cause))?;
        Ok(())
    }

    /// Moves out the items that the request's filter admits, and looks up what else a report needs of them.
    pub async fn take_activity(&mut self, request: &Request) -> Result<Activity> {
        let mut items = std::mem::take(&mut self.items);
        items.retain(|item| request.filter.admits(item));
        let is_marked_blocked = |item: &Item| request.labels.blocking(item).is_some();
        let activity = self.tracker.activity(self.repository.clone(), items, is_marked_blocked);
        activity.await.map_err(|cause| self.unreadable(&cause))
    }

    /// Returns all of the repository's milestones. The tracker is asked only the first time.
    pub async fn milestones(&self) -> postern_tracker::Result<&[Milestone]> {
        let ask = || self.tracker.milestones(&self.repository.name);
        Ok(self.milestones.get_or_try_init(ask).await?)
    }

    /// Returns nothing if this repository has no such milestone.
    pub async fn milestone_progress(&self, title: &str) -> Result<Option<MilestoneProgress>> {
        let has_title = |milestone: &&Milestone| same_name(&milestone.title, title);
        let mut found = self.items.iter().flat_map(|item| &item.milestone).find(has_title);
        if found.is_none() {
            let all = self.milestones().await.map_err(|cause| self.unreadable(&cause))?;
            found = all.iter().find(has_title);
        }
        let Some(milestone) = found else { return Ok(None) };
        let completion = self.tracker.completion(&self.repository.name, milestone).await;
        let completion = completion.map_err(|cause| self.unreadable(&cause))?;
        Ok(Some(MilestoneProgress { milestone: milestone.clone(), completion }))
    }

    pub async fn post(&self, number: u64, document: &Document<'_>) -> Result<Posted> {
        let name = &self.repository.name;
        let posted =
            self.tracker.post(name, number, &comment_key(document), &document.comment()).await;
        posted.map_err(|cause| {
            forge::failure(&self.tracker, format!("cannot post to {name}#{number}"), &cause)
        })
    }
}

/// Returns what a later report must share with this one to take its comment's place. Posted comments keep this key, so it
/// has a version.
fn comment_key(document: &Document) -> String {
    let Request { window, language, filter, .. } = document.request;
    let mut terms: Vec<(&str, &str)> = Vec::new();
    terms.extend(document.reports.iter().skip(1).map(|report| ("repo", &*report.repo)));
    if *language != Language::default() {
        terms.push(("lang", language.tag()));
    }
    terms.extend(filter.labels.iter().map(|name| ("label", name.as_str())));
    terms.extend(filter.milestone.iter().map(|title| ("milestone", title.as_str())));
    terms.extend(filter.authors.iter().map(|name| ("author", name.as_str())));
    terms.sort_unstable();
    let terms = serde_urlencoded::to_string(terms).unwrap_or_default();
    format!("postern report v1 {} {} {terms}", window.start, window.end).trim_end().to_owned()
}
