//! What the page has started for each task and doesn't wait for: its checks, and a merge that follows them.
//!
//! Tasks go by their serials here, so that nothing passes to a later task of the same name.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use postern_app::views::TaskView;
use postern_git::Id;
use postern_tasks::{Check, CheckState, CheckWatcher, MergeRequest};
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::failure::Failure;

/// How much of the end of the output is shown.
const MAX_OUTPUT_SIZE: usize = 64 << 10;

#[derive(Clone)]
pub struct Job {
    /// The check that is running now.
    pub check: String,
    pub output: Vec<u8>,
    /// What to do once the checks have passed.
    pub merge: Option<MergeRequest>,
    stop: CancellationToken,
}

/// Something that the owner asked for and didn't get, when no form was left to say so in.
#[derive(Clone, Serialize)]
pub struct Setback {
    lead: &'static str,
    failure: Failure,
    /// It is shown only for as long as the task stands so.
    #[serde(skip)]
    standing: Standing,
}

#[derive(Clone, PartialEq)]
struct Standing {
    tip: Option<Id>,
    is_over: bool,
    has_conflicts: bool,
    has_live_run: bool,
    /// Each check's command, and whether it has passed.
    checks: Vec<(String, bool)>,
}

impl Standing {
    fn of(task: &TaskView) -> Self {
        let checks = task.checks.iter();
        Self {
            tip: task.head,
            is_over: task.is_over(),
            has_conflicts: task.conflicts,
            has_live_run: task.run.as_ref().is_some_and(|run| run.is_live),
            checks: checks
                .map(|check| (check.command.clone(), check.state == CheckState::Passed))
                .collect(),
        }
    }
}

#[derive(Default)]
struct ByTask {
    jobs: HashMap<i64, Job>,
    setbacks: HashMap<i64, Setback>,
}

/// At most one job and one setback for each task.
pub struct Jobs {
    by_task: Mutex<ByTask>,
    changes: AtomicU64,
    on_change: watch::Sender<()>,
}

impl Jobs {
    pub fn new(on_change: watch::Sender<()>) -> Self {
        Self { by_task: Mutex::default(), changes: AtomicU64::new(0), on_change }
    }

    pub fn of(&self, task: &TaskView) -> Option<Job> {
        self.lock().jobs.get(&task.serial?).cloned()
    }

    pub fn is_merging(&self, task: &TaskView) -> bool {
        task.serial.is_some_and(|serial| {
            self.lock().jobs.get(&serial).is_some_and(|job| job.merge.is_some())
        })
    }

    /// Returns the task's setback, unless the task has moved on from it.
    pub fn setback_of(&self, task: &TaskView) -> Option<Setback> {
        let setback = self.lock().setbacks.get(&task.serial?).cloned()?;
        if setback.standing == Standing::of(task) { Some(setback) } else { None }
    }

    /// It grows whenever a job does anything.
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Relaxed)
    }

    /// Returns false if the task has a job already. That then takes over any `merge`.
    pub fn begin(&self, serial: i64, merge: Option<MergeRequest>, stop: CancellationToken) -> bool {
        self.change(|by_task| {
            by_task.setbacks.remove(&serial);
            if let Some(job) = by_task.jobs.get_mut(&serial) {
                job.merge = merge.or(job.merge.take());
                return false;
            }
            by_task
                .jobs
                .insert(serial, Job { check: String::new(), output: Vec::new(), merge, stop });
            true
        })
    }

    /// Returns the merge that the job is to go on with. If there is none, the job has ended.
    pub fn merge_or_end(&self, serial: i64) -> Option<MergeRequest> {
        self.change(|by_task| {
            let merge = by_task.jobs.get(&serial)?.merge.clone();
            if merge.is_none() {
                by_task.jobs.remove(&serial);
            }
            merge
        })
    }

    pub fn end(&self, serial: i64) {
        self.change(|by_task| by_task.jobs.remove(&serial));
    }

    pub fn stop(&self, serial: i64) {
        if let Some(job) = self.lock().jobs.get(&serial) {
            job.stop.cancel();
        }
    }

    /// `lead` comes before the failure's own words.
    pub fn note_setback(&self, task: &TaskView, lead: &'static str, failure: Failure) {
        let Some(serial) = task.serial else { return };
        let setback = Setback { lead, failure, standing: Standing::of(task) };
        self.change(|by_task| by_task.setbacks.insert(serial, setback));
    }

    pub fn forget_setback(&self, serial: i64) {
        self.change(|by_task| by_task.setbacks.remove(&serial));
    }

    fn lock(&self) -> MutexGuard<'_, ByTask> {
        self.by_task.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut ByTask) -> T) -> T {
        let mut by_task = self.lock();
        self.changes.fetch_add(1, Ordering::Relaxed);
        self.on_change.send_replace(());
        change(&mut by_task)
    }
}

/// Keeps a task's job up to date.
pub struct Recorder<'a> {
    pub jobs: &'a Jobs,
    pub serial: i64,
}

impl CheckWatcher for Recorder<'_> {
    fn started(&mut self, started: &Check) {
        self.jobs.change(|by_task| {
            if let Some(job) = by_task.jobs.get_mut(&self.serial) {
                job.check.clone_from(&started.name);
                job.output.clear();
            }
        });
    }

    fn printed(&mut self, more: &[u8]) {
        self.jobs.change(|by_task| {
            if let Some(Job { output, .. }) = by_task.jobs.get_mut(&self.serial) {
                output.extend(more);
                output.drain(..output.len().saturating_sub(MAX_OUTPUT_SIZE));
            }
        });
    }

    fn wants_to_stop(&self) -> bool {
        self.jobs.lock().jobs.get(&self.serial).is_some_and(|job| job.stop.is_cancelled())
    }
}
