//! A task as a row of the inbox, and as the frame around each of its own pages.

use jiff::Timestamp;
use postern_git::{Branch, DiffSize, Id};
use postern_tasks::{CheckResult, CheckState, Comparison, KeptBecause, Task, TaskState, Tasks};
use serde::Serialize;

use crate::checks::Run;
use crate::failure::Result;
use crate::site::Site;

#[derive(Serialize)]
pub struct TaskSummary {
    name: String,
    branch: Branch,
    title: String,
    state: TaskState,
    base: Option<Branch>,
    tip: Option<Id>,
    agent: Option<String>,
    active_at: Option<Timestamp>,
    commits: usize,
    size: Option<DiffSize>,
    conflicts: Option<Vec<String>>,
    lacks_base: bool,
    checks: Vec<CheckView>,
    /// The numbers of its held submissions.
    held: Vec<u64>,
    unread: usize,
    merged_on: Option<String>,
    has_lost_work: bool,
    kept_because: Option<&'static str>,
}

impl TaskSummary {
    pub fn of(task: &Task) -> Self {
        let unmerged = unmerged_work(task);
        let checks = match unmerged {
            Some(_) => task.checks.iter().map(CheckView::of).collect(),
            None => Vec::new(),
        };
        Self {
            name: task.name().to_owned(),
            branch: task.branch.clone(),
            title: task.title().to_owned(),
            state: task.state(),
            base: task.base.clone(),
            tip: task.tip,
            agent: task.agent().map(str::to_owned),
            active_at: task.active_at(),
            commits: unmerged.map_or(0, |comparison| comparison.commits),
            size: unmerged.map(|comparison| comparison.size),
            conflicts: unmerged.and_then(|comparison| comparison.conflicts.clone()),
            lacks_base: task.tip.is_some() && task.comparison.is_none(),
            checks,
            held: task.held.iter().map(|held| held.number).collect(),
            unread: task.unread,
            merged_on: task.merged_on().map(str::to_owned),
            has_lost_work: task.has_lost_work(),
            kept_because: task.kept.map(KeptBecause::reason),
        }
    }
}

/// Returns the task's comparison with its base, if it has commits that are still to be merged.
fn unmerged_work(task: &Task) -> Option<&Comparison> {
    if task.is_branch_merged() {
        return None;
    }
    task.comparison.as_ref().filter(|comparison| comparison.commits > 0)
}

#[derive(Serialize)]
pub struct CheckView {
    name: String,
    command: String,
    state: CheckState,
    failed_before: bool,
}

impl CheckView {
    pub fn of(result: &CheckResult) -> Self {
        Self {
            name: result.check.name.clone(),
            command: result.check.run.trim().to_owned(),
            state: result.state,
            failed_before: result.failed_on_older_base,
        }
    }
}

/// A task as `frame.html` and `merge.html` show it.
#[derive(Serialize)]
pub struct TaskFrame {
    #[serde(flatten)]
    summary: TaskSummary,
    /// The branch's tip when the page was opened. The buttons name it, whatever has come since (invariant 10).
    shown: Option<Id>,
    has_moved: bool,
    /// How the task differs from what the owner last read.
    objection: Option<&'static str>,
    is_checking: bool,
    is_fast_forward: bool,
    has_inherited: bool,
    can_merge: bool,
    merge_message: Option<String>,
    squash_message: Option<String>,
    /// How many of the owner's comments have not been sent.
    pending: usize,
}

impl TaskFrame {
    pub fn of(
        site: &Site,
        tasks: &Tasks,
        task: &Task,
        shown: Option<Id>,
        pending: usize,
    ) -> Result<Self> {
        let comparison = task.comparison.as_ref();
        let can_merge = unmerged_work(task).is_some()
            && task.tip.is_some()
            && task.state() != TaskState::Closed;
        let mut frame = Self {
            summary: TaskSummary::of(task),
            shown,
            has_moved: task.tip.is_some() && shown != task.tip,
            objection: None,
            is_checking: matches!(site.runs.of(&task.branch), Some(Run::Going { .. })),
            is_fast_forward: comparison.is_some_and(Comparison::can_fast_forward),
            has_inherited: comparison.is_some_and(|comparison| !comparison.inherited.is_empty()),
            can_merge,
            merge_message: None,
            squash_message: None,
            pending,
        };
        if can_merge {
            frame.objection = tasks.consent(task)?.objection();
            frame.merge_message = Some(tasks.merge_message(task));
            frame.squash_message = Some(tasks.squash_message(task)?);
        }
        Ok(frame)
    }
}
