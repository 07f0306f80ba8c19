//! The inbox: what needs the owner, then what is in progress, then what is done.

use std::cmp::Reverse;

use axum::response::Html;
use postern_app::views::{Inbox, Need, TaskView};
use postern_git::Branch;
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::failure::{Failure, Result};
use crate::hints;
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::submission::SubmissionRow;
use crate::views::task::TaskSummary;

const MAX_ROWS_OF_A_GROUP: usize = 200;

/// In the order of the page.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Held,
    Stuck,
    Questions,
    Ready,
    Failed,
    InProgress,
    Done,
}

impl Group {
    pub const ALL: [Self; 7] = [
        Self::Held,
        Self::Stuck,
        Self::Questions,
        Self::Ready,
        Self::Failed,
        Self::InProgress,
        Self::Done,
    ];

    fn of(task: &TaskView) -> Self {
        match task.needs {
            Some(Need::HeldWork) => Self::Held,
            Some(Need::DroppedParent | Need::StuckRun) => Self::Stuck,
            Some(Need::Question) => Self::Questions,
            Some(Need::Review) => Self::Ready,
            Some(Need::FailedCheck) => Self::Failed,
            None if task.is_over() => Self::Done,
            None => Self::InProgress,
        }
    }

    /// Returns this group's part of the inbox, with the most recently active task first.
    pub fn view(self, inbox: &Inbox) -> GroupView {
        let mut tasks: Vec<_> =
            inbox.active_tasks().filter(|task| Self::of(task) == self).collect();
        tasks.sort_by_key(|task| Reverse(task.active_at));
        let mut submissions = Vec::new();
        if self == Self::Held {
            submissions.extend(inbox.held_without_task().into_iter().map(SubmissionRow::of));
        }
        GroupView {
            name: self,
            count: tasks.len() + submissions.len(),
            more: tasks.len().saturating_sub(MAX_ROWS_OF_A_GROUP),
            tasks: tasks.into_iter().take(MAX_ROWS_OF_A_GROUP).map(TaskRow::of).collect(),
            submissions,
        }
    }
}

#[derive(Serialize)]
pub struct GroupView {
    name: Group,
    pub count: usize,
    tasks: Vec<TaskRow>,
    /// How many tasks are left out.
    more: usize,
    submissions: Vec<SubmissionRow>,
}

#[derive(Serialize)]
struct TaskRow {
    #[serde(flatten)]
    summary: TaskSummary,
    /// The newest of its held submissions.
    submission: Option<SubmissionRow>,
    /// The first line of why its run has stopped.
    run_problem: Option<String>,
}

impl TaskRow {
    fn of(task: &TaskView) -> Self {
        let problem = task.run.as_ref().and_then(|run| run.problem.as_ref());
        Self {
            summary: TaskSummary::of(task),
            submission: task.held.last().map(SubmissionRow::of),
            run_problem: problem
                .and_then(|problem| problem.message.lines().next())
                .map(str::to_owned),
        }
    }
}

#[derive(Serialize)]
struct InboxPage {
    layout: Layout,
    groups: [GroupView; Group::ALL.len()],
    /// How many things need the owner.
    waiting: usize,
    is_empty: bool,
    disturbed: Vec<String>,
    /// What the running shares keep from agents, and what to do about it.
    paused: Vec<String>,
    paused_hint: &'static str,
    /// Why no task is listed.
    tasks_failure: Option<Failure>,
    is_shared: bool,
    /// The branches that a new task can be based on.
    bases: Vec<Branch>,
}

impl Template for InboxPage {
    const FILE: &str = "inbox.html";
}

pub fn page(site: &Site, _: IgnoredAny) -> Result<Html<String>> {
    let layout = site.layout();
    let inbox = site.workspace.inbox()?;
    let has_tasks = inbox.active_tasks().next().is_some() || inbox.tasks_error.is_some();
    let bases = match inbox.tasks_error {
        None => site.workspace.possible_bases()?,
        Some(_) => Vec::new(),
    };
    let page = InboxPage {
        layout,
        groups: Group::ALL.map(|group| group.view(&inbox)),
        waiting: inbox.needs_you(),
        is_empty: !has_tasks && inbox.needs_you() == 0,
        disturbed: inbox.disturbed.iter().map(ToString::to_string).collect(),
        paused: inbox.paused.lines,
        paused_hint: hints::REMOVE_OR_ALLOW_SECRET,
        tasks_failure: inbox.tasks_error.map(Failure::from),
        is_shared: !inbox.shares.is_empty(),
        bases,
    };
    site.templates.render(&page).map(Html)
}
