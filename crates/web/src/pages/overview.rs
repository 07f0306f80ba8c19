//! One inbox for several repositories, with a way into each.

use axum::response::Html;
use postern_app::views::Inbox;
use serde::Serialize;

use super::inbox::GroupView;
use crate::failure::{Failure, Result};
use crate::site::Site;
use crate::sites::Sites;
use crate::templates::{Layout, Template};
use crate::views::rows::Group;

#[derive(Serialize)]
struct OverviewPage<'a> {
    layout: Layout,
    groups: Vec<CombinedGroup<'a>>,
    repositories: Vec<RepositoryRow<'a>>,
    /// How many things need the owner, and how many agents are at work.
    waiting: usize,
    working: usize,
}

impl Template for OverviewPage<'_> {
    const FILE: &'static str = "overview.html";
}

/// One group of the inbox, across all repositories.
#[derive(Serialize)]
struct CombinedGroup<'a> {
    name: Group,
    count: usize,
    parts: Vec<GroupPart<'a>>,
}

/// One repository's part of a [`CombinedGroup`].
#[derive(Serialize)]
struct GroupPart<'a> {
    repository: &'a str,
    #[serde(flatten)]
    group: GroupView,
}

/// A row has either facts or a failure.
#[derive(Serialize)]
struct RepositoryRow<'a> {
    name: &'a str,
    facts: Option<RepositoryFacts>,
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct RepositoryFacts {
    path: String,
    waiting: usize,
    is_disturbed: bool,
    is_paused: bool,
    has_unreadable_tasks: bool,
    is_shared: bool,
    has_broken_settings: bool,
}

struct SiteInbox<'a> {
    name: &'a str,
    site: &'a Site,
    inbox: Inbox,
}

pub fn page(sites: &Sites) -> Result<Html<String>> {
    let layout = Layout { stamp: sites.stamp(), ..Layout::default() };
    let mut inboxes = Vec::new();
    let mut repositories = Vec::new();
    for (name, site) in &sites.all {
        match site.as_deref().map_err(Failure::clone).and_then(|site| Ok((site, read(site)?))) {
            Ok((site, (inbox, facts))) => {
                repositories.push(RepositoryRow { name, facts: Some(facts), failure: None });
                inboxes.push(SiteInbox { name, site, inbox });
            }
            Err(failure) => {
                repositories.push(RepositoryRow { name, facts: None, failure: Some(failure) });
            }
        }
    }
    // What is done stays in each repository's own inbox.
    let groups = Group::ALL.into_iter().filter(|group| *group != Group::Done);
    let page = OverviewPage {
        layout,
        groups: groups.map(|group| combine(group, &inboxes)).collect(),
        repositories,
        working: inboxes.iter().map(|open| open.inbox.count_working()).sum(),
        waiting: inboxes.iter().map(|open| open.inbox.needs_you()).sum(),
    };
    sites.templates.render(&page).map(Html)
}

fn read(site: &Site) -> Result<(Inbox, RepositoryFacts)> {
    let inbox = site.workspace.inbox()?;
    let facts = RepositoryFacts {
        path: site.workspace.repository().root().to_string_lossy().into_owned(),
        waiting: inbox.needs_you(),
        is_disturbed: !inbox.disturbed.is_empty(),
        is_paused: !inbox.paused.is_empty(),
        has_unreadable_tasks: inbox.tasks_error.is_some(),
        is_shared: !inbox.shares.is_empty(),
        has_broken_settings: site.workspace.settings().is_err(),
    };
    Ok((inbox, facts))
}

fn combine<'a>(group: Group, inboxes: &[SiteInbox<'a>]) -> CombinedGroup<'a> {
    let parts: Vec<GroupPart> = inboxes
        .iter()
        .map(|open| GroupPart {
            repository: open.name,
            group: GroupView::of(group, &open.inbox, &open.site.jobs),
        })
        .collect();
    CombinedGroup { name: group, count: parts.iter().map(|part| part.group.count).sum(), parts }
}
