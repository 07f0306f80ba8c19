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
use crate::label::Label;
use crate::settings::Settings;
use crate::worker::Worker;
use crate::{environment, signals, tasks};

/// How often a ready task with held work is looked at again.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);

/// Dropping it waits for the checks that are queued, unless Postern has been asked to stop.
pub struct AutoChecks(Worker<Branch>);

impl AutoChecks {
    pub fn start(repository: &Repository, label: &Label) -> Self {
        let (root, label) = (repository.root().to_owned(), label.clone());
        Self(Worker::start(move |ready| work(root, &label, ready)))
    }

    pub fn queue(&self, branch: &Branch) {
        self.0.send(branch.clone());
    }
}

fn work(root: PathBuf, label: &Label, ready: Receiver<Branch>) {
    let mut pending = BTreeSet::new();
    loop {
        match ready.recv_timeout(if pending.is_empty() { Duration::MAX } else { RETRY_INTERVAL }) {
            Ok(branch) => pending.extend(ready.try_iter().chain([branch])),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        pending.retain(|branch| {
            let warn = |error: &_| label.warn(format_args!("{branch} can't be checked: {error}"));
            !signals::has_interrupted()
                && !check(&root, branch, label).inspect_err(warn).unwrap_or(true)
        });
    }
}

/// False if it must be tried again: the task has held work, which is never run.
fn check(root: &Path, branch: &Branch, label: &Label) -> Result<bool> {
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
        &mut Quiet { task: task.name(), label },
    )?;
    Ok(true)
}

/// It shows only the results, since the terminal is the log of every agent's work.
struct Quiet<'a> {
    task: &'a str,
    label: &'a Label,
}

impl Watcher for Quiet<'_> {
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
