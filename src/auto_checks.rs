//! The checks that the owner has marked `auto`, which a server runs when a task becomes ready.
//!
//! One worker runs them in turn, so that agents can't start many builds at once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use postern_relay::{Branch, Repository};
use postern_tasks::{Check, CheckState, State, Watcher};
use postern_text::escape;

use crate::error::Result;
use crate::settings::Settings;
use crate::worker::Worker;
use crate::{environment, signals, tasks, terminal};

/// How often a ready task with held work is looked at again.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);

/// Dropping it waits for the checks that are queued, unless Postern has been asked to stop.
pub struct AutoChecks(Worker<Branch>);

impl AutoChecks {
    pub fn start(repository: &Repository) -> Self {
        let root = repository.root().to_owned();
        Self(Worker::start(move |ready| work(root, ready)))
    }

    pub fn queue(&self, branch: &Branch) {
        self.0.send(branch.clone());
    }
}

fn work(root: PathBuf, ready: Receiver<Branch>) {
    let mut pending = BTreeSet::new();
    loop {
        match ready.recv_timeout(if pending.is_empty() { Duration::MAX } else { RETRY_INTERVAL }) {
            Ok(branch) => pending.extend(ready.try_iter().chain([branch])),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        pending.retain(|branch| {
            let warn =
                |error: &_| terminal::warn(format_args!("{branch} can't be checked: {error}"));
            !signals::has_interrupted() && !check(&root, branch).inspect_err(warn).unwrap_or(true)
        });
    }
}

/// False if it must be tried again: the task has held work, which is never run.
fn check(root: &Path, branch: &Branch) -> Result<bool> {
    let repository = Repository::open(root)?;
    let tasks = Settings::load(&repository)?.tasks(&repository)?;
    let task = tasks.on(branch)?;
    let due = task.checks.iter().filter(|it| it.check.auto && it.state == CheckState::NotRun);
    let due: Vec<Check> = due.map(|it| it.check.clone()).collect();
    if due.is_empty() || task.state() != State::Ready {
        return Ok(true);
    } else if !task.held.is_empty() {
        return Ok(false);
    }
    tasks.run_checks(
        &task,
        &due,
        &environment::checks_folder(&repository),
        &mut Quiet(task.name()),
    )?;
    Ok(true)
}

/// It shows only the results, since the terminal is the log of every agent's work.
struct Quiet<'a>(&'a str);

impl Watcher for Quiet<'_> {
    fn ended(&mut self, check: &Check, failure: Option<&str>) {
        terminal::note(format_args!(
            "      task {}: {}",
            escape(self.0),
            tasks::check_verdict(check, failure)
        ));
    }

    fn wants_to_stop(&self) -> bool {
        signals::has_interrupted()
    }
}
