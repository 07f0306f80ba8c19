//! Stopping and watching a run that some other process may be carrying out.

use std::thread;
use std::time::{Duration, Instant};

use postern_relay::Branch;
use postern_tasks::{RunAction, Task};
use postern_text::quote;

use crate::connecting::ConnectPlan;
use crate::error::{Error, Result};
use crate::views::TaskView;
use crate::workspace::Workspace;

/// A landing that has begun is finished first, and a way in gets some seconds to leave.
const STOP_TIMEOUT: Duration = Duration::from_secs(60);
const STOP_INTERVAL: Duration = Duration::from_millis(20);
/// The record wakes nobody, since every line of it would wake every run of the repository.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);
/// How much of the record `watch` shows, unless it is asked for all.
const MAX_EARLIER_ACTIONS: u64 = 100;

pub struct Stopped {
    pub task: TaskView,
    pub was_running: bool,
}

impl Workspace {
    /// Ends the task's run and its connection, and returns once their processes have gone.
    pub fn stop(&self, branch: &Branch) -> Result<Stopped> {
        let tasks = self.tasks()?;
        let task = tasks.on(branch)?;
        let has_connection = tasks.saved_connection::<ConnectPlan>(branch)?.is_some();
        let serial = match task.serial() {
            Some(serial) if task.run.is_some() || has_connection => serial,
            _ => return Err(never_run(&task)),
        };
        let is_running = || -> Result<bool> {
            let is_live = tasks.run_of(serial)?.is_some_and(|run| run.is_live);
            Ok(is_live || self.is_connected(branch)?)
        };
        let was_running = is_running()?;
        tasks.mark_run_stopped(serial)?;
        tasks.mark_connection_stopped(branch)?;
        let started_at = Instant::now();
        while is_running()? {
            if started_at.elapsed() > STOP_TIMEOUT {
                return Err(Error::failed(format!(
                    "{} has been asked to stop, and hasn't yet",
                    task.name()
                ))
                .hint(
                    "its process may be suspended, as by Ctrl-Z; it ends as soon as it goes on",
                ));
            }
            thread::sleep(STOP_INTERVAL);
        }
        Ok(Stopped { task: TaskView::of(&tasks.on(branch)?), was_running })
    }

    pub(super) fn is_connected(&self, branch: &Branch) -> Result<bool> {
        let shares = self.owner().running_shares()?;
        Ok(shares.iter().any(|running| running.reach.tunnel_for.as_ref() == Some(branch)))
    }

    /// Shows the end of a run's record, or with `wants_all` the whole of it, and then each new line until the run ends.
    pub fn watch(
        &self,
        branch: &Branch,
        wants_all: bool,
        mut show: impl FnMut(&RunAction) -> Result<()>,
    ) -> Result<()> {
        let tasks = self.tasks()?;
        let task = tasks.on(branch)?;
        let (Some(serial), Some(run)) = (task.serial(), &task.run) else {
            return Err(never_run(&task));
        };
        let mut shown_up_to = 0;
        if !wants_all && let Some(last) = &run.last_action {
            shown_up_to = last.number.saturating_sub(MAX_EARLIER_ACTIONS);
        }
        loop {
            let run = tasks.run_of(serial)?.ok_or_else(|| never_run(&task))?;
            let newest = run.last_action.map_or(0, |action| action.number);
            let count = newest.saturating_sub(shown_up_to) as usize;
            for action in tasks.run_actions(serial, shown_up_to + 1..=newest, count)? {
                show(&action)?;
            }
            shown_up_to = newest;
            if !run.is_live {
                return Ok(());
            }
            thread::sleep(WATCH_INTERVAL);
        }
    }
}

fn never_run(task: &Task) -> Error {
    Error::failed(format!("{} has never been run", task.name()))
        .hint(format!("`postern run {}` starts its agent", quote(task.name())))
}
