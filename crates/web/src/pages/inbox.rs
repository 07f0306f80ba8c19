//! The inbox: what needs the owner, then what is in progress, then what is done.

use std::cmp::Reverse;
use std::collections::HashSet;

use axum::response::Html;
use postern_git::Branch;
use postern_relay::Submission;
use postern_tasks::{CheckState, Task, TaskState};
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::failure::Result;
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::submission::SubmissionView;
use crate::views::task::TaskSummary;

const MAX_ROWS_OF_A_GROUP: usize = 200;

/// In the order of the page.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Held,
    Questions,
    Ready,
    Failed,
    InProgress,
    Done,
}

impl Group {
    pub const ALL: [Self; 6] =
        [Self::Held, Self::Questions, Self::Ready, Self::Failed, Self::InProgress, Self::Done];

    fn of(task: &Task) -> Self {
        match task.state() {
            _ if !task.held.is_empty() => Self::Held,
            TaskState::Ready => Self::Ready,
            _ if task.unread > 0 => Self::Questions,
            TaskState::Open if !task.checks_in(CheckState::Failed).is_empty() => Self::Failed,
            TaskState::Open => Self::InProgress,
            TaskState::Merged | TaskState::Closed => Self::Done,
        }
    }
}

pub struct Inbox {
    /// The most recently active first.
    tasks: Vec<Task>,
    /// Waiting submissions that no task's row stands for, such as those that are set aside.
    others: Vec<Submission>,
    pub disturbed: Vec<String>,
}

impl Inbox {
    pub fn read(site: &Site) -> Result<Self> {
        Self::of(site, site.tasks()?.list()?)
    }

    fn of(site: &Site, mut tasks: Vec<Task>) -> Result<Self> {
        tasks.retain(Task::has_news);
        tasks.sort_by_key(|task| Reverse(task.active_at()));
        let in_rows: HashSet<u64> =
            tasks.iter().filter_map(|task| Some(task.held.last()?.number)).collect();
        let mut others = site.owner().waiting()?;
        others.retain(|submission| !in_rows.contains(&submission.number));
        let disturbed = site.owner().disturbed()?;
        Ok(Self {
            tasks,
            others,
            disturbed: disturbed
                .iter()
                .map(|landing| site.host.describe_disturbed(landing))
                .collect(),
        })
    }

    pub fn waiting(&self) -> usize {
        let tasks = self.tasks.iter().filter(|task| Group::of(task) < Group::InProgress);
        tasks.count() + self.others.len() + self.disturbed.len()
    }

    pub fn group(&self, group: Group) -> GroupView {
        let tasks: Vec<&Task> = self.tasks.iter().filter(|task| Group::of(task) == group).collect();
        let submissions = match group {
            Group::Held => self.others.iter().map(SubmissionView::of).collect(),
            _ => Vec::new(),
        };
        GroupView {
            name: group,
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
    submissions: Vec<SubmissionView>,
}

#[derive(Serialize)]
struct TaskRow {
    #[serde(flatten)]
    summary: TaskSummary,
    /// The newest of its held submissions.
    submission: Option<SubmissionView>,
}

impl TaskRow {
    fn of(task: &Task) -> Self {
        Self {
            summary: TaskSummary::of(task),
            submission: task.held.last().map(SubmissionView::of),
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
    is_shared: bool,
    /// The branches that a new task can be based on.
    bases: Vec<Branch>,
}

impl Template for InboxPage {
    const FILE: &str = "inbox.html";
}

pub fn page(site: &Site, _: IgnoredAny) -> Result<Html<String>> {
    let layout = site.layout();
    let tasks = site.tasks()?;
    let inbox = Inbox::of(site, tasks.list()?)?;
    let page = InboxPage {
        layout,
        groups: Group::ALL.map(|group| inbox.group(group)),
        waiting: inbox.waiting(),
        is_empty: inbox.tasks.is_empty() && inbox.waiting() == 0,
        disturbed: inbox.disturbed,
        is_shared: !site.owner().running_shares()?.is_empty(),
        bases: tasks.bases()?,
    };
    site.templates.render(&page).map(Html)
}
