//! Which items belong to a window. Every count in a report is the length of a list made here.

use std::cmp::Reverse;

use jiff::Timestamp;
use postern_tracker::{Activity, CheckState, Completion, Item, Kind, Milestone, Repository, State};
use serde::Serialize;

use crate::agents::{self, Agent, Journal, Submission};
use crate::filter::Filter;
use crate::language::{Language, say};
use crate::line::Line;
use crate::request::Request;
use crate::risk::{self, Risk};
use crate::tasks::{Outcome, ReportedTask, Tasks};
use crate::window::Window;

/// The version of the JSON output.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report<'a> {
    version: u32,
    pub repo: String,
    #[serde(skip)]
    pub(crate) repository: Option<&'a Repository>,
    #[serde(skip)]
    pub(crate) request: &'a Request,
    pub window: &'a Window,
    #[serde(skip_serializing_if = "Filter::is_empty")]
    filter: &'a Filter,
    pub as_of: Timestamp,
    /// False if the tracker would not show something that the report looks at. `notes` says what.
    pub complete: bool,
    /// What a reader should know about how far the report goes.
    pub notes: Vec<String>,
    /// Those of the notes that are about risks or tasks which may have been missed.
    #[serde(skip)]
    pub(crate) caveats: Vec<Line>,
    /// A model's paragraph, to go above the sections.
    #[serde(rename = "summary", skip_serializing_if = "Option::is_none")]
    pub opening: Option<Line>,
    #[serde(flatten)]
    pub lists: Lists<Vec<&'a Item>>,
    /// The length of each list for the window before, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Lists<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_window: Option<&'a Window>,
    /// For a report on one milestone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<MilestoneProgress>,
    /// Gravest first.
    pub risks: Vec<Risk<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agents: Option<Vec<Agent<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tasks: Option<Tasks<'a>>,
    #[serde(skip)]
    pub(crate) are_tasks_unreadable: bool,
}

#[derive(Clone, Serialize)]
pub struct MilestoneProgress {
    #[serde(flatten)]
    pub milestone: Milestone,
    #[serde(flatten)]
    pub completion: Completion,
}

/// Lists of items, each newest first, or their lengths.
#[derive(Serialize)]
pub struct Lists<T> {
    pub pulls_merged: T,
    pub pulls_closed_unmerged: T,
    pub pulls_opened: T,
    pub issues_opened: T,
    /// Completed or not.
    pub issues_closed: T,
    /// Pull requests and assigned issues that were open at the window's end.
    pub in_progress: T,
    /// The other issues that were.
    pub pending: T,
}

impl<'a> Report<'a> {
    pub fn new(
        activity: Option<&'a Activity>,
        journal: Option<&'a Journal>,
        request: &'a Request,
    ) -> Self {
        let Request { window, previous, language, now, .. } = request;
        let repository = activity.map(|it| &it.repository);
        let repo = repository.map(|it| it.name.to_string()).or(journal.map(|it| it.name.clone()));
        let items = activity.map_or(&[][..], |it| &it.items);
        let stage = if request.has_begun() { "not-ended" } else { "not-begun" };
        let stage = (!request.has_ended()).then(|| say!(language, stage));
        let mut caveats = activity.map(|activity| caveats(activity, *language)).unwrap_or_default();
        let are_tasks_unreadable = journal.is_some_and(|journal| journal.are_tasks_unreadable);
        if are_tasks_unreadable {
            caveats.push(say!(language, "unreadable-tasks"));
        }
        Self {
            version: VERSION,
            repo: repo.unwrap_or_default(),
            repository,
            request,
            window,
            filter: &request.filter,
            as_of: Timestamp::from_second(now.as_second()).unwrap_or(*now),
            complete: activity.is_none_or(|it| unreadable(it) == 0),
            notes: stage.iter().chain(&caveats).map(Line::to_string).collect(),
            caveats,
            opening: None,
            lists: Lists::new(items, window),
            previous: previous.as_ref().map(|window| Lists::new(items, window).lengths()),
            previous_window: previous.as_ref(),
            milestone: None,
            risks: activity.map(|it| risk::find(it, request)).unwrap_or_default(),
            agents: journal.map(|journal| agents::by_agent(journal, window)),
            tasks: journal.map(|journal| Tasks::new(&journal.tasks, window)),
            are_tasks_unreadable,
        }
    }

    /// Nothing was opened, closed, merged or held in the window, and no task was worked on.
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
            && !self.reported_tasks().any(|reported| reported.task.has_news_in(self.window))
            && !submissions.any(|it| self.window.contains(it.at))
    }

    /// Whether there is no tracker, and nothing to say of agents either.
    pub(crate) fn is_blank(&self) -> bool {
        self.repository.is_none()
            && !self.are_tasks_unreadable
            && self.reported_tasks().next().is_none()
            && self.held_submissions().is_empty()
    }

    fn reported_tasks(&self) -> impl Iterator<Item = &ReportedTask<'a>> {
        self.tasks.iter().flat_map(|tasks| &tasks.all)
    }

    pub(crate) fn tasks_with(&self, outcome: Outcome) -> impl Iterator<Item = &ReportedTask<'a>> {
        self.reported_tasks().filter(move |reported| reported.outcome == outcome)
    }

    /// Returns those of all agents, oldest first.
    pub(crate) fn held_submissions(&self) -> Vec<&'a Submission> {
        let mut held = Vec::new();
        for agent in self.agents.iter().flatten() {
            held.extend_from_slice(&agent.held);
        }
        held.sort_by_key(|submission| submission.number);
        held
    }

    /// Returns the held submissions that no waiting task accounts for, such as one that later work has set aside.
    pub(crate) fn held_apart_from_tasks(&self) -> Vec<&'a Submission> {
        let mut held = self.held_submissions();
        for waiting in self.tasks_with(Outcome::Waiting) {
            held.retain(|submission| !waiting.task.held.contains(&submission.number));
        }
        held
    }
}

/// How many pull requests have checks that the token may not read.
fn unreadable(activity: &Activity) -> usize {
    let pulls = activity.look_ups.values().flat_map(|it| &it.pull);
    pulls.filter(|pull| pull.checks.state == CheckState::Unreadable).count()
}

fn caveats(activity: &Activity, language: Language) -> Vec<Line> {
    let (count, total, mut caveats) =
        (activity.look_ups.len(), activity.look_ups_wanted, Vec::new());
    if count < total {
        caveats.push(say!(language, "few-looked-up", "count" = count, "total" = total));
    }
    if let count @ 1.. = unreadable(activity) {
        caveats.push(say!(language, "unreadable-checks", "count" = count));
    }
    if activity.look_ups.values().flat_map(|it| &it.pull).any(|it| it.checks.only_workflows) {
        caveats.push(say!(language, "only-workflows"));
    }
    caveats
}

impl<'a> Lists<Vec<&'a Item>> {
    pub(crate) fn lengths(&self) -> Lists<usize> {
        Lists {
            pulls_merged: self.pulls_merged.len(),
            pulls_closed_unmerged: self.pulls_closed_unmerged.len(),
            pulls_opened: self.pulls_opened.len(),
            issues_opened: self.issues_opened.len(),
            issues_closed: self.issues_closed.len(),
            in_progress: self.in_progress.len(),
            pending: self.pending.len(),
        }
    }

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
