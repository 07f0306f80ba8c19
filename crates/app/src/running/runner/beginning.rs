//! Before the first turn of a task that comes after another: waiting until there is work to start from.

use std::sync::atomic::Ordering;
use std::time::Duration;

use postern_tasks::{ParentState, RunState};

use super::Runner;
use crate::running::halt::Halt;

/// A run that is killed changes how its task stands, and wakes nobody.
const TICK: Duration = Duration::from_secs(10);

impl Runner<'_> {
    /// Returns once the parent is ready or merged, and the task's branch is at its work.
    pub(super) fn wait_for_parent(&mut self) -> Result<(), Halt> {
        while !self.ledger.memory.has_begun {
            self.has_news.store(false, Ordering::SeqCst);
            let task = self.read_task(None)?;
            match task.awaited_parent() {
                Some(parent) if parent.state != ParentState::Ready && !task.has_work() => {
                    self.wait_a_while_for(&parent.name)?;
                    continue;
                }
                _ if task.was_stacked() => {
                    let tasks = self.tasks()?;
                    self.workspace
                        .asking_about_secrets(|| Ok(tasks.start_from_upstream(&self.branch)?))?;
                }
                _ => {}
            }
            self.ledger.memory.has_begun = true;
        }
        Ok(())
    }

    fn wait_a_while_for(&mut self, parent: &str) -> Result<(), Halt> {
        if self.ledger.status.state != RunState::Waiting {
            self.ledger.set_state(RunState::Waiting, None);
            self.ledger.note(&format!("Waiting until {parent} is ready."));
            self.ledger.save()?;
            (self.on_started)();
        }
        self.inbox.wait(TICK);
        Ok(())
    }
}
