//! The checks that the owner has marked `auto`, which a server runs while a task is ready and they have no result.
//!
//! One worker runs them in turn, so that agents can't start many builds at once.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Weak;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use postern_relay::{Branch, Share, Tips, Watch};
use postern_tasks::{Check, CheckReport, CheckWatcher, TaskState};

use crate::error::Result;
use crate::news::{News, Reporter};
use crate::signals;
use crate::worker::{Worker, send_if_open};
use crate::workspace::Workspace;

/// A rebase or a pull may move a base several times, and only the last is worth checking.
const SETTLING_TIME: Duration = Duration::from_millis(500);

/// How soon a task is tried again whose sandbox was in use, as by a shell of the owner's.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);

enum CheckCause {
    Ready(Branch),
    /// A ready task's base may be among them.
    BranchesMoved,
}

/// Dropping it waits for the checks that are queued, unless Postern has been asked to stop.
pub struct AutoChecks(Worker<CheckCause>);

impl AutoChecks {
    pub fn start(workspace: Workspace, share: Share) -> Self {
        Self(Worker::start(move |causes, queue| work(&workspace, &share, &causes, &queue)))
    }

    pub fn queue(&self, branch: &Branch) {
        self.0.send(CheckCause::Ready(branch.clone()));
    }
}

fn work(
    workspace: &Workspace,
    share: &Share,
    causes: &Receiver<CheckCause>,
    queue: &Weak<Sender<CheckCause>>,
) {
    let mut watched = ready_tasks(workspace, share).unwrap_or_else(|error| {
        tracing::warn!(
            error = error.headline(),
            "cannot find the tasks that are ready to be checked"
        );
        BTreeSet::new()
    });
    let mut checked_at = Tips::new();
    let mut watch = None;
    let met_busy_sandbox = Cell::new(false);
    loop {
        if watched.is_empty() {
            watch = None;
        } else if watch.is_none() {
            watch = Some(watch_branches(workspace, queue));
        }
        let must_retry = met_busy_sandbox.take();
        let first =
            match causes.recv_timeout(if must_retry { RETRY_INTERVAL } else { Duration::MAX }) {
                Ok(cause) => cause,
                Err(RecvTimeoutError::Timeout) => CheckCause::BranchesMoved,
                Err(RecvTimeoutError::Disconnected) => return,
            };
        if matches!(first, CheckCause::BranchesMoved) {
            std::thread::sleep(SETTLING_TIME);
        }
        let mut has_news = must_retry;
        for cause in causes.try_iter().chain([first]) {
            if let CheckCause::Ready(branch) = cause {
                watched.insert(branch);
                has_news = true;
            }
        }
        let tips = match workspace.repository().branches() {
            Ok(branches) => branches.tips,
            Err(error) => {
                tracing::info!(%error, "cannot see whether a branch has moved");
                Default::default()
            }
        };
        if !has_news && (tips.is_empty() || tips == checked_at) {
            continue;
        }
        checked_at = tips;
        watched.retain(|branch| check(workspace, branch, &met_busy_sandbox));
    }
}

fn watch_branches(workspace: &Workspace, queue: &Weak<Sender<CheckCause>>) -> Watch {
    let queue = Weak::clone(queue);
    let on_change = move || send_if_open(&queue, CheckCause::BranchesMoved);
    let watch = Watch::start(workspace.repository().watched_branches(), on_change.clone());
    // They may have moved before the watch began.
    on_change();
    watch
}

/// Returns the share's tasks that were ready before it started, if any check is `auto`.
fn ready_tasks(workspace: &Workspace, share: &Share) -> Result<BTreeSet<Branch>> {
    let settings = workspace.settings()?;
    if !settings.has_auto_checks() {
        return Ok(BTreeSet::new());
    }
    let tasks = workspace.tasks_under(&settings)?;
    let shared = tasks.list_where(|branch, branches| share.is_writable(branch, branches))?;
    let ready = shared.into_iter().filter(|task| task.state() == TaskState::Ready);
    Ok(ready.map(|task| task.branch).collect())
}

/// Runs the checks that are due, and returns whether to go on watching the task.
fn check(workspace: &Workspace, branch: &Branch, met_busy_sandbox: &Cell<bool>) -> bool {
    if signals::has_interrupted() {
        return false;
    }
    let reporter = workspace.reporter();
    let is_busy = Cell::new(false);
    let watch = |task_name: &str| ResultsOnly {
        task_name: task_name.to_owned(),
        reporter,
        is_busy: &is_busy,
    };
    workspace.run_due_checks(branch, watch).unwrap_or_else(|error| {
        if is_busy.get() {
            met_busy_sandbox.set(true);
        } else {
            reporter.warn(error.prefixed(format!("{branch} can't be checked")));
        }
        true
    })
}

/// It passes on no output, since the owner's terminal is the log of every agent's work.
struct ResultsOnly<'a> {
    task_name: String,
    reporter: &'a Reporter,
    /// The task's sandbox is in use. Waiting for it would hold up the other tasks.
    is_busy: &'a Cell<bool>,
}

impl CheckWatcher for ResultsOnly<'_> {
    fn waiting(&mut self) {
        self.is_busy.set(true);
    }

    fn ended(&mut self, check: &Check, report: &CheckReport) {
        self.reporter.tell(News::AutoCheckEnded { task_name: &self.task_name, check, report });
    }

    fn wants_to_stop(&self) -> bool {
        self.is_busy.get() || signals::has_interrupted()
    }
}
