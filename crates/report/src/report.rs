//! The facts about one repository in one window. As it is serialized, this is the JSON report.

use jiff::Timestamp;
use postern_tracker::{Activity, Completion, Item, Milestone, Repository};
use serde::Serialize;

use crate::agents::{self, Agent, Journal, Submission};
use crate::caveats;
use crate::filter::Filter;
use crate::language::say;
use crate::line::Line;
use crate::lists::Lists;
use crate::request::Request;
use crate::risk::{self, Risk};
use crate::tasks::{Outcome, ReportedTask, Tasks};
use crate::window::Window;

const JSON_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report<'a> {
    version: u32,
    pub repo: String,
    /// `None` in a report with no tracker.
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
    /// The notes that are about risks or tasks which may have been missed.
    #[serde(skip)]
    pub(crate) caveats: Vec<Line>,
    /// A model's paragraph, to go above the sections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Line>,
    #[serde(flatten)]
    pub lists: Lists<Vec<&'a Item>>,
    /// The length of each list for the window before, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Lists<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_window: Option<&'a Window>,
    /// How far the milestone has come, in a report that is narrowed to one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<MilestoneProgress>,
    /// The items that are at risk today, the gravest first.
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

impl<'a> Report<'a> {
    pub fn new(
        activity: Option<&'a Activity>,
        journal: Option<&'a Journal>,
        request: &'a Request,
    ) -> Self {
        let mut report = Self::empty(request);
        if let Some(activity) = activity {
            report.add_activity(activity);
        }
        if let Some(journal) = journal {
            report.add_journal(journal);
        }
        report
    }

    fn empty(request: &'a Request) -> Self {
        let mut notes = Vec::new();
        if !request.has_begun() {
            notes.push(say!(request.language, "not-begun").to_string());
        } else if !request.has_ended() {
            notes.push(say!(request.language, "not-ended").to_string());
        }
        Self {
            version: JSON_VERSION,
            repo: String::new(),
            repository: None,
            request,
            window: &request.window,
            filter: &request.filter,
            as_of: Timestamp::from_second(request.now.as_second()).unwrap_or(request.now),
            complete: true,
            notes,
            caveats: Vec::new(),
            summary: None,
            lists: Lists::default(),
            previous: request.previous.is_some().then(Lists::default),
            previous_window: request.previous.as_ref(),
            milestone: None,
            risks: Vec::new(),
            agents: None,
            tasks: None,
            are_tasks_unreadable: false,
        }
    }

    fn add_activity(&mut self, activity: &'a Activity) {
        self.repo = activity.repository.name.to_string();
        self.repository = Some(&activity.repository);
        self.lists = Lists::new(&activity.items, self.window);
        if let Some(window) = self.previous_window {
            self.previous = Some(Lists::new(&activity.items, window).lengths());
        }
        self.risks = risk::find(activity, self.request);
        self.complete = caveats::count_unreadable_pulls(activity) == 0;
        for caveat in caveats::of_activity(activity, self.request.language) {
            self.add_caveat(caveat);
        }
    }

    fn add_journal(&mut self, journal: &'a Journal) {
        if self.repository.is_none() {
            self.repo.clone_from(&journal.name);
        }
        self.agents = Some(agents::by_agent(journal, self.window));
        self.tasks = Some(Tasks::new(&journal.tasks, self.window));
        if journal.are_tasks_unreadable {
            self.are_tasks_unreadable = true;
            self.add_caveat(say!(self.request.language, "unreadable-tasks"));
        }
    }

    fn add_caveat(&mut self, caveat: Line) {
        self.notes.push(caveat.to_string());
        self.caveats.push(caveat);
    }

    /// Whether nothing was opened, closed, merged or held in the window, and no task was worked on.
    pub fn is_quiet(&self) -> bool {
        let mut agents = self.agents.iter().flatten();
        !self.lists.has_events()
            && !self.reported_tasks().any(|reported| reported.task.has_news_in(self.window))
            && !agents.any(|agent| agent.has_submission_in(self.window))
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

    /// Returns the held submissions of all agents, oldest first.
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
