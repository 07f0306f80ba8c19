//! All that needs the owner in one repository, and all that doesn't yet.

use std::collections::{HashMap, HashSet};

use postern_relay::{Branch, Id, Submission};
use serde::{Serialize, Serializer};

use super::disturbance::DisturbanceView;
use super::paused::PausedView;
use super::share::ShareView;
use super::submission::SubmissionView;
use super::task::{BrokenTask, TaskView};
use crate::error::Error;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inbox {
    pub shares: Vec<ShareView>,
    /// The submissions that the owner has yet to decide on, oldest first.
    #[serde(serialize_with = "as_views")]
    pub held: Vec<Submission>,
    pub disturbed: Vec<DisturbanceView>,
    pub paused: PausedView,
    pub tasks: Vec<TaskView>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken_tasks: Vec<BrokenTask>,
    /// Why there are no tasks, if they can't be read. The rest is still right.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_message")]
    pub tasks_error: Option<Error>,
}

/// The inbox, and how agents' branches stand against the owner's HEAD.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusView {
    #[serde(flatten)]
    pub inbox: Inbox,
    /// The branches that agents have been served or have written, and that still exist.
    pub branches: Vec<BranchView>,
    /// See [`Inbox::needs_you`].
    pub needs_you: usize,
}

/// Which branches a status has. Measuring one walks its history, so a reader asks only for those that it shows.
#[derive(Clone, Copy, PartialEq)]
pub enum MeasuredBranches {
    All,
    /// Enough for [`StatusView::other_branches`].
    WithoutActiveTask,
}

#[derive(Serialize)]
pub struct BranchView {
    pub name: Branch,
    pub head: Id,
    pub ahead: usize,
    pub behind: usize,
}

impl Inbox {
    /// Counts the things that need the owner. A task counts once, however many reasons it has.
    pub fn needs_you(&self) -> usize {
        let tasks = self.active_tasks().filter(|task| task.needs.is_some()).count();
        let paused = usize::from(!self.paused.is_empty());
        let unreadable = usize::from(self.tasks_error.is_some()) + self.broken_tasks.len();
        tasks + self.held_without_task().len() + self.disturbed.len() + paused + unreadable
    }

    /// Counts the runs that are at work.
    pub fn count_working(&self) -> usize {
        self.tasks.iter().filter(|task| task.is_being_worked_on()).count()
    }

    /// The tasks of which there is anything to say.
    pub fn active_tasks(&self) -> impl Iterator<Item = &TaskView> {
        self.tasks.iter().filter(|task| !task.is_idle)
    }

    /// Lists each line of tasks that wait for each other, from the first to be merged to one that nothing comes after.
    pub fn stacks(&self) -> Vec<Vec<&TaskView>> {
        let by_name: HashMap<&str, &TaskView> =
            self.tasks.iter().map(|task| (task.name.as_str(), task)).collect();
        // A dropped parent's name may be another task's by now.
        let parent_of = |task: &TaskView| {
            if task.is_parent_dropped { None } else { by_name.get(task.after.as_deref()?).copied() }
        };
        let waiting = || self.tasks.iter().filter(|task| task.after.is_some() && !task.is_over());
        let parents: HashSet<&str> = waiting().filter_map(|task| task.after.as_deref()).collect();
        let mut stacks = Vec::new();
        for last in waiting().filter(|task| !parents.contains(task.name.as_str())) {
            let line = std::iter::successors(Some(last), |task| parent_of(task));
            let mut stack: Vec<&TaskView> = line.collect();
            stack.reverse();
            if stack.len() > 1 {
                stacks.push(stack);
            }
        }
        stacks.sort_by_key(|stack| &stack[0].name);
        stacks
    }

    /// The waiting submissions that are not the newest of a task, such as those that are set aside.
    pub fn held_without_task(&self) -> Vec<&Submission> {
        let newest_of_tasks: HashSet<u64> =
            self.active_tasks().filter_map(|task| Some(task.held.last()?.number)).collect();
        self.held.iter().filter(|held| !newest_of_tasks.contains(&held.number)).collect()
    }
}

impl StatusView {
    /// The branches that are ahead of the owner's HEAD, and that no active task stands for.
    pub fn other_branches(&self) -> Vec<&BranchView> {
        let of_tasks: HashSet<&Branch> =
            self.inbox.active_tasks().map(|task| &task.branch).collect();
        let is_other = |branch: &&BranchView| branch.ahead > 0 && !of_tasks.contains(&branch.name);
        self.branches.iter().filter(is_other).collect()
    }
}

fn as_views<S: Serializer>(held: &[Submission], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(held.iter().map(SubmissionView::of))
}

fn as_message<S: Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(ToString::to_string).serialize(serializer)
}
