//! The checks that the page has started, with their output as it comes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use postern_git::Branch;
use postern_tasks::{Check, CheckWatcher};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::failure::{Failure, Result};

/// How much of the end of the output is shown.
const MAX_OUTPUT_SIZE: usize = 64 << 10;

#[derive(Clone)]
pub enum Run {
    /// `check` is the one that is running now.
    Going { check: String, output: Vec<u8>, stop: CancellationToken },
    /// It came to no result. This stays until the next run.
    Broken(Failure),
}

/// At most one for each task.
pub struct Runs {
    by_task: Mutex<HashMap<Branch, Run>>,
    changes: AtomicU64,
    on_change: watch::Sender<()>,
}

impl Runs {
    pub fn new(on_change: watch::Sender<()>) -> Self {
        Self { by_task: Mutex::default(), changes: AtomicU64::new(0), on_change }
    }

    pub fn of(&self, branch: &Branch) -> Option<Run> {
        self.lock().get(branch).cloned()
    }

    /// It grows whenever a run does anything.
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Relaxed)
    }

    /// False if the task has a run going already.
    pub fn begin(&self, branch: &Branch, stop: CancellationToken) -> bool {
        self.change(|runs| {
            if matches!(runs.get(branch), Some(Run::Going { .. })) {
                return false;
            }
            let run = Run::Going { check: String::new(), output: Vec::new(), stop };
            runs.insert(branch.clone(), run);
            true
        })
    }

    pub fn stop(&self, branch: &Branch) {
        if let Some(Run::Going { stop, .. }) = self.lock().get(branch) {
            stop.cancel();
        }
    }

    pub fn end(&self, branch: &Branch, outcome: Result<()>) {
        self.change(|runs| match outcome {
            Ok(()) => runs.remove(branch),
            Err(failure) => runs.insert(branch.clone(), Run::Broken(failure)),
        });
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Branch, Run>> {
        self.by_task.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut HashMap<Branch, Run>) -> T) -> T {
        let mut runs = self.lock();
        self.changes.fetch_add(1, Ordering::Relaxed);
        self.on_change.send_replace(());
        change(&mut runs)
    }
}

/// Keeps a task's run up to date.
pub struct Recorder<'a> {
    pub runs: &'a Runs,
    pub branch: &'a Branch,
}

impl CheckWatcher for Recorder<'_> {
    fn started(&mut self, started: &Check) {
        self.runs.change(|runs| {
            if let Some(Run::Going { check, output, .. }) = runs.get_mut(self.branch) {
                check.clone_from(&started.name);
                output.clear();
            }
        });
    }

    fn printed(&mut self, more: &[u8]) {
        self.runs.change(|runs| {
            if let Some(Run::Going { output, .. }) = runs.get_mut(self.branch) {
                output.extend(more);
                output.drain(..output.len().saturating_sub(MAX_OUTPUT_SIZE));
            }
        });
    }

    fn wants_to_stop(&self) -> bool {
        let runs = self.runs.lock();
        matches!(runs.get(self.branch), Some(Run::Going { stop, .. }) if stop.is_cancelled())
    }
}
