//! A task as a row of the inbox, and as the frame around each of its own pages.

use jiff::Timestamp;
use postern_app::views::{CheckView, Need, TaskProgress, TaskView};
use postern_app::workspace::TaskReader;
use postern_git::{Branch, DiffSize, Id};
use postern_tasks::{CheckState, FailedMerge, KeptBecause, TaskState};
use serde::Serialize;

use super::run::RunSummary;
use crate::failure::Result;
use crate::jobs::Setback;
use crate::site::Site;

/// Returns the part of an address that names a task. Without a serial, it is whichever task has the branch by then.
pub fn query_of(branch: &Branch, serial: Option<i64>) -> String {
    let query =
        serde_urlencoded::to_string([("branch", branch)]).unwrap_or_default().replace("%2F", "/");
    match serial {
        Some(serial) => format!("{query}&serial={serial}"),
        None => query,
    }
}

#[derive(Serialize)]
pub struct TaskSummary {
    name: String,
    serial: Option<i64>,
    /// See [`query_of`].
    query: String,
    branch: Branch,
    title: String,
    state: TaskState,
    base: Option<Branch>,
    after: Option<String>,
    is_parent_dropped: bool,
    tip: Option<Id>,
    agent: Option<String>,
    active_at: Option<Timestamp>,
    commits: usize,
    size: Option<DiffSize>,
    conflicts: Option<Vec<String>>,
    progress: TaskProgress,
    checks: Vec<CheckChip>,
    /// The numbers of its held submissions.
    held: Vec<u64>,
    unread: usize,
    merged_on: Option<String>,
    has_lost_work: bool,
    kept_because: Option<&'static str>,
    run: Option<RunSummary>,
    is_over: bool,
    is_pruned: bool,
    is_former: bool,
    is_asked_to_change: bool,
    is_cut_off: bool,
    has_question: bool,
    /// How many of the owner's comments have not been sent.
    pending: usize,
    failed_merge: Option<FailedMerge>,
}

impl TaskSummary {
    pub fn of(task: &TaskView) -> Self {
        let mut summary = Self {
            name: task.name.clone(),
            serial: task.serial,
            query: query_of(&task.branch, task.serial),
            branch: task.branch.clone(),
            title: task.title.clone(),
            state: task.state,
            base: task.base.clone(),
            after: task.after.clone(),
            is_parent_dropped: task.is_parent_dropped,
            tip: task.head,
            agent: task.agent.clone(),
            active_at: task.active_at,
            progress: task.progress,
            commits: 0,
            size: None,
            conflicts: None,
            checks: Vec::new(),
            held: task.held.iter().map(|held| held.number).collect(),
            unread: task.unread,
            merged_on: task.merged_on.clone(),
            has_lost_work: task.has_lost_work,
            kept_because: task.kept_because.map(KeptBecause::reason),
            run: task.run.as_ref().map(RunSummary::of),
            is_over: task.is_over(),
            is_pruned: task.progress == TaskProgress::Pruned,
            is_former: task.is_former,
            is_asked_to_change: task.is_asked_to_change,
            is_cut_off: task.is_cut_off,
            has_question: task.needs == Some(Need::Question),
            pending: task.pending_comments,
            failed_merge: task.failed_merge.as_deref().cloned(),
        };
        if task.has_unmerged_work() || (task.pruned && task.commits > 0) {
            summary.commits = task.commits;
            summary.size = Some(task.size);
        }
        if task.has_unmerged_work() {
            summary.conflicts = task.conflicts.then(|| task.conflicting_paths.clone());
            summary.checks = task.checks.iter().map(CheckChip::of).collect();
        }
        summary
    }
}

#[derive(Serialize)]
pub struct CheckChip {
    name: String,
    command: String,
    state: CheckState,
    failed_before: bool,
    is_sandboxed: bool,
}

impl CheckChip {
    pub fn of(check: &CheckView) -> Self {
        Self {
            name: check.name.clone(),
            command: check.command.clone(),
            state: check.state,
            failed_before: check.failed_on_older_base,
            is_sandboxed: check.is_sandboxed,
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
    /// The address of the task that it waits for.
    parent_query: Option<String>,
    /// The part of its description that can be edited.
    own_description: String,
    is_checking: bool,
    /// The page is to merge it once its checks have passed.
    is_merging: bool,
    setback: Option<Setback>,
    base_tip: Option<Id>,
    is_fast_forward: bool,
    has_inherited: bool,
    can_merge: bool,
    merge_message: Option<String>,
    squash_message: Option<String>,
    /// How often it has been merged before. The draft of one merge's message must not be offered for the next.
    merges: usize,
}

impl TaskFrame {
    pub fn of(site: &Site, task: &TaskReader, shown: Option<Id>) -> Result<Self> {
        let view = &task.view;
        let mut frame = Self {
            summary: TaskSummary::of(view),
            shown,
            has_moved: view.head.is_some() && shown != view.head,
            parent_query: task.parent_branch().map(|branch| query_of(branch, None)),
            own_description: task.own_description().to_owned(),
            is_checking: site.jobs.of(view).is_some(),
            is_merging: site.jobs.is_merging(view),
            setback: site.jobs.setback_of(view),
            merges: task.count_merges()?,
            can_merge: false,
            objection: None,
            base_tip: None,
            is_fast_forward: false,
            has_inherited: false,
            merge_message: None,
            squash_message: None,
        };
        if let Some(offer) = task.merge_offer()? {
            frame.can_merge = true;
            frame.objection = offer.objection;
            frame.base_tip = Some(offer.base_tip);
            frame.is_fast_forward = offer.is_fast_forward;
            frame.has_inherited = offer.has_inherited;
            frame.merge_message = Some(offer.merge_message);
            frame.squash_message = Some(offer.squash_message);
        }
        Ok(frame)
    }
}
