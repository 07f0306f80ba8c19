//! Storing a task's run or connection, and telling whether a process is carrying a run out.

use std::fs::{File, TryLockError};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use postern_git::Branch;
use postern_git::files::At;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Tasks;
use super::conversation::Update;
use crate::entry::{Author, TaskEntry};
use crate::error::Result;
use crate::run::{Run, RunAction, RunActionKind, RunPlan, RunState, RunStatus};
use crate::task::Task;

/// Whoever asks whether a run is live has its lock for a moment, and so has a run that is just ending.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(1);
const CLAIM_INTERVAL: Duration = Duration::from_millis(5);

/// The right to carry out a task's run. The system takes it back when its process dies.
pub struct RunClaim {
    task_id: i64,
    lock: File,
}

/// All that a run stores at one step.
pub struct RunProgress<'a, Memory> {
    pub status: &'a RunStatus,
    pub memory: &'a Memory,
    pub new_actions: &'a [RunAction],
}

impl RunClaim {
    /// See [`Task::serial`].
    pub fn task_serial(&self) -> i64 {
        self.task_id
    }
}

impl Drop for RunClaim {
    fn drop(&mut self) {
        // Closing alone would leave it held by any process that another thread is starting.
        let _ = self.lock.unlock();
    }
}

impl Tasks<'_> {
    pub(super) fn runs_folder(&self) -> PathBuf {
        self.repository.state_folder().join("runs")
    }

    fn lock_of_run(&self, task_id: i64) -> PathBuf {
        self.runs_folder().join(format!("{task_id}.lock"))
    }

    /// Returns the file for the warnings of a process that serves the task in the background.
    pub fn background_log(&self, task: &Task, command: &str) -> Result<PathBuf> {
        self.create_runs_folder()?;
        Ok(self.runs_folder().join(format!("{}-{command}.log", self.lasting_id_of(task)?)))
    }

    pub(super) fn create_runs_folder(&self) -> Result<()> {
        let folder = self.runs_folder();
        Ok(postern_system::folders::create_private(&folder).at(&folder)?)
    }

    /// Returns `None` if another process is carrying out the task's run.
    pub fn claim_run(&self, task: &Task) -> Result<Option<RunClaim>> {
        let task_id = self.lasting_id_of(task)?;
        self.create_runs_folder()?;
        let path = self.lock_of_run(task_id);
        let lock = File::options().read(true).append(true).create(true).open(&path).at(&path)?;
        let deadline = Instant::now() + CLAIM_TIMEOUT;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(RunClaim { task_id, lock })),
                Err(TryLockError::Error(cause)) => Err(cause).at(&path)?,
                Err(TryLockError::WouldBlock) if Instant::now() > deadline => return Ok(None),
                Err(TryLockError::WouldBlock) => thread::sleep(CLAIM_INTERVAL),
            }
        }
    }

    pub(super) fn is_run_live(&self, task_id: i64) -> bool {
        let is_refused =
            |lock: File| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock));
        File::open(self.lock_of_run(task_id)).is_ok_and(is_refused)
    }

    /// Makes a stored run say how it really stands.
    pub(super) fn note_liveness(&self, task_id: i64, run: &mut Run) {
        run.is_live = self.is_run_live(task_id);
        if !run.is_live && matches!(run.status.state, RunState::Working | RunState::Waiting) {
            run.status.state = RunState::Stopped;
            run.status.problem = None;
        }
    }

    /// Returns the run of the task with this serial, without looking at Git.
    pub fn run_of(&self, task_serial: i64) -> Result<Option<Run>> {
        let mut run = self.store.runs(task_serial..=task_serial)?.remove(&task_serial);
        if let Some(run) = &mut run {
            self.note_liveness(task_serial, run);
        }
        Ok(run)
    }

    pub fn plan_run(&self, claim: &RunClaim, plan: &RunPlan) -> Result<()> {
        self.store.plan_run(claim.task_id, plan)
    }

    pub fn run_memory<Memory: DeserializeOwned + Default>(
        &self,
        claim: &RunClaim,
    ) -> Result<Memory> {
        Ok(self.store.run_memory(claim.task_id)?.unwrap_or_default())
    }

    /// Stores a step durably, and wakes whoever waits.
    pub fn save_run(&self, claim: &RunClaim, progress: RunProgress<impl Serialize>) -> Result<()> {
        self.store.write(|| self.store_progress(claim, progress))
    }

    /// As [`Self::save_run`], for what a power cut may take back. It wakes nobody.
    pub fn save_run_quietly(
        &self,
        claim: &RunClaim,
        progress: RunProgress<impl Serialize>,
    ) -> Result<()> {
        self.store.write_unsynced(|| self.store_progress(claim, progress))
    }

    fn store_progress(
        &self,
        claim: &RunClaim,
        progress: RunProgress<impl Serialize>,
    ) -> Result<()> {
        self.store.save_run(claim.task_id, progress.status, progress.memory, progress.new_actions)
    }

    /// As [`Self::update`] and [`Self::save_run`] together, so that no crash can make an agent say a thing twice.
    pub fn update_for_run(
        &self,
        branch: &Branch,
        author: &Author,
        update: &Update,
        claim: &RunClaim,
        progress: RunProgress<impl Serialize>,
    ) -> Result<(Task, Vec<TaskEntry>)> {
        self.update_and(branch, author, update, || self.store_progress(claim, progress))
    }

    /// Returns the first `limit` of the actions with these numbers, as far as the run's record still has them.
    pub fn run_actions(
        &self,
        task_serial: i64,
        numbers: RangeInclusive<u64>,
        limit: usize,
    ) -> Result<Vec<RunAction>> {
        self.store.run_actions(task_serial, numbers, limit)
    }

    /// Returns the last `limit` actions of one kind whose numbers are at most `up_to`, newest first.
    pub fn newest_run_actions(
        &self,
        task_serial: i64,
        kind: RunActionKind,
        up_to: u64,
        limit: usize,
    ) -> Result<Vec<RunAction>> {
        self.store.newest_run_actions(task_serial, kind, up_to, limit)
    }

    /// Asks the run to end, and keeps it from being taken up with the others.
    pub fn mark_run_stopped(&self, task_serial: i64) -> Result<()> {
        self.store.mark_run_stopped(task_serial)
    }

    /// Returns how the task was last connected, and whether that has been stopped on purpose.
    pub fn saved_connection<Plan: DeserializeOwned>(
        &self,
        branch: &Branch,
    ) -> Result<Option<(Plan, bool)>> {
        self.store.connection(branch)
    }

    pub fn save_connection(&self, task: &Task, plan: &impl Serialize) -> Result<()> {
        self.store.save_connection(self.lasting_id_of(task)?, plan)
    }

    pub fn mark_connection_stopped(&self, branch: &Branch) -> Result<()> {
        self.store.mark_connection_stopped(branch)
    }
}
