//! Which items belong to a window. Every count in a report is the length of a list made here.

use std::cmp::Reverse;

use jiff::Timestamp;
use postern_tracker::{Activity, CheckState, Item, Kind, Repository, State};
use serde::Serialize;

use crate::agents::{self, Agent, Journal, Tasks};
use crate::line::Line;
use crate::risk::{self, Risk};
use crate::window::Window;

/// The version of the JSON output.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report<'a> {
    version: u32,
    pub repo: String,
    #[serde(skip)]
    pub(crate) repository: Option<&'a Repository>,
    pub window: Window,
    pub as_of: Timestamp,
    /// False if the tracker would not show something that the report looks at. `notes` says what.
    pub complete: bool,
    /// What a reader should know about how far the report goes.
    pub notes: Vec<String>,
    /// A model's paragraph, to go above the sections.
    #[serde(rename = "summary", skip_serializing_if = "Option::is_none")]
    pub opening: Option<Line>,
    #[serde(flatten)]
    pub lists: Lists<'a>,
    /// Gravest first.
    pub risks: Vec<Risk<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agents: Option<Vec<Agent<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Tasks<'a>>,
}

/// Each list is newest first.
#[derive(Serialize)]
pub struct Lists<'a> {
    pub pulls_merged: Vec<&'a Item>,
    pub pulls_closed_unmerged: Vec<&'a Item>,
    pub pulls_opened: Vec<&'a Item>,
    pub issues_opened: Vec<&'a Item>,
    /// Completed or not.
    pub issues_closed: Vec<&'a Item>,
    /// Pull requests and assigned issues that were open at the window's end.
    pub in_progress: Vec<&'a Item>,
    /// The other issues that were.
    pub pending: Vec<&'a Item>,
}

impl<'a> Report<'a> {
    pub fn new(
        activity: Option<&'a Activity>,
        journal: Option<&'a Journal>,
        window: Window,
        as_of: Timestamp,
    ) -> Self {
        let repository = activity.map(|it| &it.repository);
        let repo = repository.map(|it| it.name.to_string()).or(journal.map(|it| it.name.clone()));
        let mut notes = Vec::new();
        if as_of < window.end {
            let stage = if as_of < window.start { "begun" } else { "ended" };
            notes.push(format!("The period has not {stage} yet."));
        }
        if let Some(Activity { look_ups, look_ups_wanted, .. }) = activity
            && look_ups.len() < *look_ups_wanted
        {
            notes.push(format!(
                "Reviews, checks and blockers were looked up for only the {} most recently active of \
                 {look_ups_wanted} open items that could have any, so there may be more risks.",
                look_ups.len()
            ));
        }
        let pulls = activity.iter().flat_map(|it| it.look_ups.values()).flat_map(|it| &it.pull);
        let unreadable = pulls.filter(|pull| pull.checks.state == CheckState::Unreadable).count();
        if unreadable > 0 {
            let pulls = crate::line::count(unreadable, "pull request");
            notes.push(format!(
                "The token may not read all the checks of {pulls}, so some may be failing."
            ));
        }
        Self {
            version: VERSION,
            repo: repo.unwrap_or_default(),
            repository,
            complete: unreadable == 0,
            notes,
            opening: None,
            lists: Lists::new(activity.map_or(&[], |it| &it.items), &window),
            risks: activity.map(|it| risk::find(it, &window, as_of)).unwrap_or_default(),
            agents: journal.map(|journal| agents::by_agent(journal, &window)),
            tasks: journal.map(|journal| agents::tasks(journal, &window)),
            window,
            as_of: Timestamp::from_second(as_of.as_second()).unwrap_or(as_of),
        }
    }

    /// Nothing was opened, closed, merged, landed or held in the window.
    pub fn is_quiet(&self) -> bool {
        let Lists {
            pulls_merged,
            pulls_closed_unmerged,
            pulls_opened,
            issues_opened,
            issues_closed,
            ..
        } = &self.lists;
        let lists =
            [pulls_merged, pulls_closed_unmerged, pulls_opened, issues_opened, issues_closed];
        let mut submissions =
            self.agents.iter().flatten().flat_map(|it| it.landed.iter().chain(&it.held));
        lists.iter().all(|list| list.is_empty())
            && self.tasks.as_ref().is_none_or(|tasks| tasks.merged.is_empty())
            && !submissions.any(|it| self.window.contains(it.at))
    }
}

impl<'a> Lists<'a> {
    fn new(items: &'a [Item], window: &Window) -> Self {
        let newest_first = |date: &dyn Fn(&Item) -> Option<Timestamp>| {
            let mut list: Vec<_> = items.iter().filter(|item| date(item).is_some()).collect();
            list.sort_by_key(|item| Reverse((date(item), item.number)));
            list
        };
        let ended = |kind, state| {
            newest_first(&|it| {
                it.ended_at()
                    .filter(|at| (it.kind, it.state) == (kind, state) && window.contains(*at))
            })
        };
        let opened = |kind| {
            newest_first(&|it| {
                Some(it.created_at).filter(|at| it.kind == kind && window.contains(*at))
            })
        };
        let (in_progress, pending) = newest_first(&|it| {
            let lasted =
                it.state == State::Open || it.ended_at().is_some_and(|at| at >= window.end);
            (it.created_at < window.end && lasted).then_some(it.updated_at)
        })
        .into_iter()
        .partition(|it| it.kind == Kind::PullRequest || !it.assignees.is_empty());
        Self {
            pulls_merged: ended(Kind::PullRequest, State::Merged),
            pulls_closed_unmerged: ended(Kind::PullRequest, State::Closed),
            pulls_opened: opened(Kind::PullRequest),
            issues_opened: opened(Kind::Issue),
            issues_closed: ended(Kind::Issue, State::Closed),
            in_progress,
            pending,
        }
    }
}
