//! The checks that the owner has marked `auto`, which a server runs while a task is ready and they have no result.
//!
//! One worker runs them in turn, so that agents can't start many builds at once.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use postern_relay::{Branch, Relay, Repository, Share, Tips};
use postern_tasks::{Check, CheckWatcher, TaskState, Tasks};
use postern_text::escape;

use crate::error::Result;
use crate::label::Label;
use crate::settings::Settings;
use crate::worker::Worker;
use crate::{environment, signals, tasks};

/// How often the branches are looked at while any task is ready, to see whether its base has moved.
const WATCH_INTERVAL: Duration = Duration::from_secs(2);

/// Dropping it waits for the checks that are queued, unless Postern has been asked to stop.
pub struct AutoChecks(Worker<Branch>);

impl AutoChecks {
    pub fn start(relay: &Arc<Relay>, label: &Label) -> Self {
        let relay = Arc::clone(relay);
        let label = label.clone();
        Self(Worker::start(move |ready| work(&relay, &label, &ready)))
    }

    pub fn queue(&self, branch: &Branch) {
        self.0.send(branch.clone());
    }
}

fn work(relay: &Relay, label: &Label, newly_ready: &Receiver<Branch>) {
    let repository = relay.repository();
    // What is wrong with the settings or the tasks is for the owner's own commands to say.
    let mut watched = ready_tasks(repository, relay.scope()).unwrap_or_default();
    let mut checked_at = Tips::new();
    loop {
        let timeout = if watched.is_empty() { Duration::MAX } else { WATCH_INTERVAL };
        let has_news = match newly_ready.recv_timeout(timeout) {
            Ok(branch) => {
                watched.extend(newly_ready.try_iter().chain([branch]));
                true
            }
            Err(RecvTimeoutError::Timeout) => false,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let tips = repository.branches().map(|branches| branches.tips).unwrap_or_default();
        if !has_news && (tips.is_empty() || tips == checked_at) {
            continue;
        }
        checked_at = tips;
        watched.retain(|branch| {
            let warn = |error: &_| label.warn(format_args!("{branch} can't be checked: {error}"));
            !signals::has_interrupted()
                && check(repository, branch, label).inspect_err(warn).unwrap_or(true)
        });
    }
}

fn has_auto_checks(settings: &Settings) -> bool {
    settings.checks.iter().any(|check| check.auto)
}

/// The share's tasks that were ready before it started, if any check is `auto`.
fn ready_tasks(repository: &Repository, share: &Share) -> Result<BTreeSet<Branch>> {
    let settings = Settings::load(repository)?;
    if !has_auto_checks(&settings) || !Tasks::are_stored(repository) {
        return Ok(BTreeSet::new());
    }
    let tasks = settings.tasks(repository)?;
    let shared = tasks.list_where(|branch, branches| share.is_writable(branch, branches))?;
    Ok(shared
        .into_iter()
        .filter(|task| task.state() == TaskState::Ready)
        .map(|task| task.branch)
        .collect())
}

/// Runs the checks that are due, and says whether to go on watching the task. Held work is never run.
fn check(repository: &Repository, branch: &Branch, label: &Label) -> Result<bool> {
    let settings = Settings::load(repository)?;
    if !has_auto_checks(&settings) {
        return Ok(false);
    }
    let tasks = settings.tasks(repository)?;
    let task = tasks.at_rest(branch)?;
    if task.state() != TaskState::Ready {
        return Ok(false);
    }
    if task.held.is_empty() && !task.would_conflict() {
        let folder = environment::checks_folder(repository);
        tasks.run_due_checks(&task, &folder, &mut Quiet { task: task.name(), label })?;
    }
    Ok(true)
}

/// It shows only the results, since the terminal is the log of every agent's work.
struct Quiet<'a> {
    task: &'a str,
    label: &'a Label,
}

impl CheckWatcher for Quiet<'_> {
    fn ended(&mut self, check: &Check, failure: Option<&str>) {
        self.label.note(format_args!(
            "      task {}: {}",
            escape(self.task),
            tasks::check_verdict(check, failure)
        ));
    }

    fn wants_to_stop(&self) -> bool {
        signals::has_interrupted()
    }
}
