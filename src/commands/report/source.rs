//! One repository on its tracker: reading what a report needs of it, and posting to it.

use std::ops::Range;

use jiff::Timestamp;
use postern_report::{Document, MilestoneProgress, Request, same_name};
use postern_tracker::{Activity, Item, Milestone, RepoName, Repository, Tracker};
use tokio::sync::OnceCell;

use crate::error::{Error, Result};
use crate::forge::{Site, failure};
use crate::meter::Meter;
use crate::terminal;

pub struct Source {
    site: Site,
    /// The name that it was asked for by, which may be a former one.
    pub asked: RepoName,
    pub tracker: Tracker,
    pub repository: Repository,
    pub items: Vec<Item>,
    milestones: OnceCell<Vec<Milestone>>,
}

impl Source {
    pub async fn open(
        site: Site,
        asked: RepoName,
        is_posted_to: bool,
        meter: &Meter,
    ) -> Result<Self> {
        let tracker = site.connect(Some(meter.on_progress())).await?;
        if is_posted_to && !tracker.has_token() {
            return Err(Error::usage("--post-to needs a token").hint(
                "for GitHub set GITHUB_TOKEN or run `gh auth login`; for Gitea set GITEA_TOKEN",
            ));
        }
        let repository = tracker.repository(&asked).await;
        let repository = repository.map_err(site.unreadable(&tracker, &asked))?;
        Ok(Self {
            site,
            asked,
            tracker,
            repository,
            items: Vec::new(),
            milestones: OnceCell::new(),
        })
    }

    /// A fork's issues and pull requests are usually in the project that it was made from.
    pub fn point_to_upstream(&self) {
        let Repository { name, upstream: Some(upstream), .. } = &self.repository else { return };
        let warning = Error::failed(format!("origin is {name}, which is a fork of {upstream}"))
            .hint(format!(
                "this report is on the fork; for the project, run `postern report {upstream}`"
            ));
        terminal::report_as_warning(&warning);
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.repository.url == other.repository.url
    }

    pub fn failure(&self) -> impl FnOnce(postern_tracker::Error) -> Error {
        self.site.unreadable(&self.tracker, &self.asked)
    }

    pub async fn read_items(&mut self, time: Range<Timestamp>) -> Result<()> {
        self.items =
            self.tracker.items(&self.repository.name, time).await.map_err(self.failure())?;
        Ok(())
    }

    /// The items that the filter admits, with their look-ups. They are moved out of this source.
    pub async fn activity(&mut self, Request { filter, labels, .. }: &Request) -> Result<Activity> {
        let mut items = std::mem::take(&mut self.items);
        items.retain(|item| filter.admits(item));
        let is_marked_blocked = |item: &Item| labels.blocking(item).is_some();
        let activity = self.tracker.activity(self.repository.clone(), items, is_marked_blocked);
        activity.await.map_err(self.failure())
    }

    /// The tracker is asked only the first time.
    pub async fn milestones(&self) -> postern_tracker::Result<&[Milestone]> {
        let ask = || self.tracker.milestones(&self.repository.name);
        Ok(self.milestones.get_or_try_init(ask).await?)
    }

    /// Nothing, if this repository has no such milestone.
    pub async fn progress(&self, title: &str) -> Result<Option<MilestoneProgress>> {
        let repo = &self.repository.name;
        let mut seen = self.items.iter().flat_map(|item| &item.milestone);
        let milestone = match seen.find(|it| same_name(&it.title, title)) {
            Some(milestone) => Some(milestone.clone()),
            None => {
                let all = self.milestones().await.map_err(self.failure())?;
                all.iter().find(|it| same_name(&it.title, title)).cloned()
            }
        };
        let Some(milestone) = milestone else { return Ok(None) };
        let completion = self.tracker.completion(repo, &milestone).await.map_err(self.failure())?;
        Ok(Some(MilestoneProgress { milestone, completion }))
    }

    pub async fn post(&self, number: u64, document: &Document<'_>) -> Result<()> {
        let repo = &self.repository.name;
        let posted = self.tracker.post(repo, number, &key(document), &document.comment()).await;
        let posted =
            posted.map_err(failure(&self.tracker, format!("cannot post to {repo}#{number}")))?;
        let verb = if posted.edited { "Updated" } else { "Posted" };
        terminal::note(format_args!("{verb} {}", posted.url));
        Ok(())
    }
}

/// What a later report must share with this one to take its comment's place. Posted comments keep it, so it has a version.
fn key(Document { request, reports, .. }: &Document) -> String {
    let Request { window, language, filter, .. } = request;
    let mut terms: Vec<_> = (reports.iter().skip(1).map(|report| ("repo", &*report.repo)))
        .chain((*language != Default::default()).then(|| ("lang", language.tag())))
        .chain(filter.labels.iter().map(|name| ("label", &**name)))
        .chain(filter.milestone.iter().map(|name| ("milestone", &**name)))
        .chain(filter.authors.iter().map(|name| ("author", &**name)))
        .collect();
    terms.sort_unstable();
    let terms = serde_urlencoded::to_string(terms).unwrap_or_default();
    format!("postern report v1 {} {} {terms}", window.start, window.end).trim_end().to_owned()
}
