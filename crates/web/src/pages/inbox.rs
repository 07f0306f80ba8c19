//! The inbox: what needs the owner, then what is in progress, then what is done.

use std::cmp::Reverse;
use std::collections::HashSet;

use axum::response::Html;
use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_relay::Submission;
use postern_tasks::{CheckState, Task, TaskState};
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::failure::Result;
use crate::site::Site;
use crate::{stamp, views};

const MOST_ROWS_OF_A_GROUP: usize = 200;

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
            tasks.iter().filter_map(|it| Some(it.held.last()?.number)).collect();
        let mut others = site.owner().waiting()?;
        others.retain(|it| !in_rows.contains(&it.number));
        let disturbed = site.owner().disturbed()?;
        Ok(Self {
            tasks,
            others,
            disturbed: disturbed.iter().map(|it| site.host.describe_disturbed(it)).collect(),
        })
    }

    pub fn waiting(&self) -> usize {
        let tasks = self.tasks.iter().filter(|task| Group::of(task) < Group::InProgress);
        tasks.count() + self.others.len() + self.disturbed.len()
    }

    pub fn size_of(&self, group: Group) -> usize {
        let others = if group == Group::Held { self.others.len() } else { 0 };
        others + self.tasks.iter().filter(|task| Group::of(task) == group).count()
    }

    pub fn group(&self, group: Group) -> Value {
        let row = |task: &Task| {
            let reasons = task.held.last().map(views::submission::summary);
            context! { submission => reasons, ..views::task::summary(task) }
        };
        let mut tasks = self.tasks.iter().filter(|task| Group::of(task) == group);
        let rows: Value = tasks.by_ref().take(MOST_ROWS_OF_A_GROUP).map(row).collect();
        let others =
            self.others.iter().filter(|_| group == Group::Held).map(views::submission::summary);
        context! { name => Serde(group), count => self.size_of(group), tasks => rows, more => tasks.count(), submissions => Value::from_iter(others) }
    }
}

pub fn page(site: &Site, _: IgnoredAny) -> Result<Html<String>> {
    let (stamp, tasks) = (stamp::of(site), site.tasks()?);
    let (inbox, shares) = (Inbox::of(site, tasks.list()?)?, site.owner().running_shares()?);
    let values = context! {
        groups => Value::from_iter(Group::ALL.map(|group| inbox.group(group))),
        waiting => inbox.waiting(),
        is_empty => inbox.tasks.is_empty() && inbox.waiting() == 0,
        disturbed => inbox.disturbed,
        is_shared => !shares.is_empty(),
        bases => Serde(tasks.bases()?),
        stamp,
    };
    site.render_page("inbox.html", values).map(Html)
}
