//! The checks that the owner has marked `auto`, which a server runs while a task is ready and they have no result.
//!
//! One worker runs them in turn, so that agents can't start many builds at once.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use postern_relay::{Branch, Share, Tips};
use postern_tasks::{Check, CheckWatcher, TaskState, Tasks};

use crate::error::Result;
use crate::news::{News, Reporter};
use crate::signals;
use crate::worker::Worker;
use crate::workspace::Workspace;

/// How often the branches are looked at while any task is ready, to see whether its base has moved.
const WATCH_INTERVAL: Duration = Duration::from_secs(2);

/// Dropping it waits for the checks that are queued, unless Postern has been asked to stop.
pub struct AutoChecks(Worker<Branch>);

impl AutoChecks {
    pub fn start(workspace: Workspace, share: Share) -> Self {
        Self(Worker::start(move |newly_ready| work(&workspace, &share, &newly_ready)))
    }

    pub fn queue(&self, branch: &Branch) {
        self.0.send(branch.clone());
    }
}

fn work(workspace: &Workspace, share: &Share, newly_ready: &Receiver<Branch>) {
    let mut watched = ready_tasks(workspace, share).unwrap_or_else(|error| {
        tracing::warn!(%error, "cannot find the tasks that are ready to be checked");
        BTreeSet::new()
    });
    let mut checked_at = Tips::new();
    loop {
        let timeout = if watched.is_empty() { Duration::MAX } else { WATCH_INTERVAL };
        let has_news = match newly_ready.recv_timeout(timeout) {
            Ok(branch) => {
                watched.insert(branch);
                watched.extend(newly_ready.try_iter());
                true
            }
            Err(RecvTimeoutError::Timeout) => false,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let tips =
            workspace.repository().branches().map(|branches| branches.tips).unwrap_or_default();
        if !has_news && (tips.is_empty() || tips == checked_at) {
            continue;
        }
        checked_at = tips;
        watched.retain(|branch| check(workspace, branch));
    }
}

/// Returns the share's tasks that were ready before it started, if any check is `auto`.
fn ready_tasks(workspace: &Workspace, share: &Share) -> Result<BTreeSet<Branch>> {
    let settings = workspace.settings()?;
    if !settings.has_auto_checks() || !Tasks::are_stored(workspace.repository()) {
        return Ok(BTreeSet::new());
    }
    let tasks = workspace.tasks_under(&settings)?;
    let shared = tasks.list_where(|branch, branches| share.is_writable(branch, branches))?;
    let ready = shared.into_iter().filter(|task| task.state() == TaskState::Ready);
    Ok(ready.map(|task| task.branch).collect())
}

/// Runs the checks that are due, and returns whether to go on watching the task.
fn check(workspace: &Workspace, branch: &Branch) -> bool {
    if signals::has_interrupted() {
        return false;
    }
    let reporter = workspace.reporter();
    let watch = |task_name: &str| ResultsOnly { task_name: task_name.to_owned(), reporter };
    workspace.run_due_checks(branch, watch).unwrap_or_else(|error| {
        reporter.warn(error.prefixed(format!("{branch} can't be checked")));
        true
    })
}

/// It passes on no output, since the owner's terminal is the log of every agent's work.
struct ResultsOnly<'a> {
    task_name: String,
    reporter: &'a Reporter,
}

impl CheckWatcher for ResultsOnly<'_> {
    fn ended(&mut self, check: &Check, failure: Option<&str>) {
        self.reporter.tell(News::AutoCheckEnded { task_name: &self.task_name, check, failure });
    }

    fn wants_to_stop(&self) -> bool {
        signals::has_interrupted()
    }
}
