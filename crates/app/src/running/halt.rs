//! The ways in which a run's work can be broken off.

use postern_tasks::TaskState;

use crate::error::Error;

/// How a run has ended, unless it has failed.
#[derive(Clone, Copy)]
pub enum RunEnd {
    /// Its task is merged or closed.
    Over(TaskState),
    /// By the owner, on purpose.
    Stopped,
    /// By a signal that may have come from a system that is shutting down, so it is still wanted.
    Interrupted,
}

pub enum Halt {
    Ended(RunEnd),
    /// It needs its owner.
    Failed(Error),
    /// The agent has died or given up, and is to be started again.
    AgentLost(Error),
    /// The settings have changed, so the site is to be opened again.
    Outdated,
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}
