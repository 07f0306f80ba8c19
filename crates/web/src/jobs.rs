//! What the page has started for each task and doesn't wait for: its checks, and a merge that follows them.
//!
//! Tasks go by their serials here, so that nothing passes to a later task of the same name.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use postern_app::views::TaskView;
use postern_app::workspace::WaitingMerge;
use postern_git::Id;
use postern_relay::Code;
use postern_tasks::CheckState;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::failure::{Failure, Result};

/// How much of the end of the output is shown.
const MAX_OUTPUT_SIZE: usize = 64 << 10;

#[derive(Clone)]
pub struct Job {
    /// The check that is running now.
    pub check: String,
    pub output: Vec<u8>,
    /// What to do once the checks have passed.
    merge: Option<AskedMerge>,
    stop: CancellationToken,
}

#[derive(Clone)]
pub struct AskedMerge {
    /// The commit that the page showed.
    pub shown: Id,
    pub waiting: WaitingMerge,
}

/// Whether a task's job is new, and so has yet to be given a thread.
#[derive(PartialEq)]
pub enum JobStart {
    New,
    UnderWay,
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
        task.serial.is_some_and(|serial| self.merge_of(serial).is_some())
    }

    pub fn merge_of(&self, serial: i64) -> Option<AskedMerge> {
        self.lock().jobs.get(&serial)?.merge.clone()
    }

    pub fn is_stopped(&self, serial: i64) -> bool {
        self.lock().jobs.get(&serial).is_some_and(|job| job.stop.is_cancelled())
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

    /// A job that is under way takes over `merge`, unless it has one already.
    pub fn begin(
        &self,
        serial: i64,
        merge: Option<AskedMerge>,
        stop: CancellationToken,
    ) -> Result<JobStart> {
        self.change(|by_task| {
            let Some(job) = by_task.jobs.get_mut(&serial) else {
                by_task.setbacks.remove(&serial);
                by_task
                    .jobs
                    .insert(serial, Job { check: String::new(), output: Vec::new(), merge, stop });
                return Ok(JobStart::New);
            };
            if job.stop.is_cancelled() {
                return Err(Code::Conflict
                    .problem("its checks are still being stopped", "try again")
                    .into());
            }
            if merge.is_some() && job.merge.is_some() {
                let hint = "press \"Don't merge\" first, to merge it in another way";
                return Err(Code::Conflict
                    .problem("it is waiting to be merged already", hint)
                    .into());
            }
            job.merge = merge.or(job.merge.take());
            Ok(JobStart::UnderWay)
        })
    }

    /// Returns the merge that the job is to go on with. If there is none, the job has ended.
    pub fn merge_or_end(&self, serial: i64) -> Option<AskedMerge> {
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

    /// Ends the checks, and calls off any merge.
    pub fn stop(&self, serial: i64) {
        self.change(|by_task| {
            if let Some(job) = by_task.jobs.get_mut(&serial) {
                job.stop.cancel();
                job.merge = None;
            }
        });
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

    pub fn note_check(&self, serial: i64, name: &str) {
        self.change(|by_task| {
            if let Some(job) = by_task.jobs.get_mut(&serial) {
                job.check = name.to_owned();
                job.output.clear();
            }
        });
    }

    pub fn note_output(&self, serial: i64, more: &[u8]) {
        self.change(|by_task| {
            if let Some(Job { output, .. }) = by_task.jobs.get_mut(&serial) {
                output.extend(more);
                output.drain(..output.len().saturating_sub(MAX_OUTPUT_SIZE));
            }
        });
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
