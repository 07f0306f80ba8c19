//! The inbox: what needs the owner, then what is in progress, then what is done.

use std::cmp::Reverse;

use axum::response::Html;
use postern_app::views::Inbox;
use postern_git::Branch;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::new_task::NewTaskChoices;
use crate::failure::{Failure, Result};
use crate::hints;
use crate::jobs::Jobs;
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::rows::{Group, TaskRow};
use crate::views::submission::SubmissionRow;

const MAX_ROWS_OF_A_GROUP: usize = 200;
const MAX_STACKS: usize = 50;

#[derive(Serialize)]
pub struct GroupView {
    name: Group,
    pub count: usize,
    tasks: Vec<TaskRow>,
    /// How many tasks are left out.
    more: usize,
    submissions: Vec<SubmissionRow>,
    broken: Vec<BrokenRow>,
}

#[derive(Serialize)]
struct BrokenRow {
    branch: Branch,
    failure: Failure,
}

impl GroupView {
    /// Returns a group's part of the inbox, with the most recently active task first, and those that wait for another last.
    pub fn of(group: Group, inbox: &Inbox, jobs: &Jobs) -> Self {
        let mut tasks: Vec<_> =
            inbox.active_tasks().filter(|task| Group::of(task) == group).collect();
        // The rows of agents that are at work would otherwise keep changing places.
        if group != Group::Working {
            tasks.sort_by_key(|task| (task.after.is_some(), Reverse(task.active_at)));
        }
        let mut submissions = Vec::new();
        if group == Group::Held {
            submissions.extend(inbox.held_without_task().into_iter().map(SubmissionRow::of));
        }
        let mut broken = Vec::new();
        if group == Group::Stuck {
            for task in &inbox.broken_tasks {
                broken.push(BrokenRow {
                    branch: task.branch.clone(),
                    failure: task.error.clone().into(),
                });
            }
        }
        Self {
            name: group,
            count: tasks.len() + submissions.len() + broken.len(),
            more: tasks.len().saturating_sub(MAX_ROWS_OF_A_GROUP),
            tasks: tasks
                .into_iter()
                .take(MAX_ROWS_OF_A_GROUP)
                .map(|task| TaskRow::of(task, jobs))
                .collect(),
            submissions,
            broken,
        }
    }
}

#[derive(Serialize)]
struct InboxPage {
    layout: Layout,
    groups: [GroupView; Group::ALL.len()],
    /// How many things need the owner, and how many agents are at work.
    waiting: usize,
    working: usize,
    is_empty: bool,
    disturbed: Vec<String>,
    /// What the running shares keep from agents, and what to do about it.
    paused: Vec<String>,
    paused_hint: &'static str,
    /// Why no task is listed.
    tasks_failure: Option<Failure>,
    /// Each is in the order of merging.
    stacks: Vec<Vec<TaskRow>>,
    choices: NewTaskChoices,
}

impl Template for InboxPage {
    const FILE: &str = "inbox.html";
}

pub fn page(site: &Site, _: IgnoredAny) -> Result<Html<String>> {
    let layout = site.layout();
    let inbox = site.workspace.inbox()?;
    let has_tasks = inbox.active_tasks().next().is_some() || inbox.tasks_error.is_some();
    let mut stacks = Vec::new();
    for stack in inbox.stacks().into_iter().take(MAX_STACKS) {
        stacks.push(stack.into_iter().map(|task| TaskRow::of(task, &site.jobs)).collect());
    }
    let page = InboxPage {
        layout,
        groups: Group::ALL.map(|group| GroupView::of(group, &inbox, &site.jobs)),
        stacks,
        choices: NewTaskChoices::of(site, &inbox)?,
        waiting: inbox.needs_you(),
        working: inbox.count_working(),
        is_empty: !has_tasks && inbox.needs_you() == 0,
        disturbed: inbox.disturbed.iter().map(ToString::to_string).collect(),
        paused: inbox.paused.lines,
        paused_hint: hints::REMOVE_OR_ALLOW_SECRET,
        tasks_failure: inbox.tasks_error.map(Failure::from),
    };
    site.templates.render(&page).map(Html)
}
