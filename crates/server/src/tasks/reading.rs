//! One read of a task by an agent.

use postern_tasks::{CheckState, Conversation, Task, TaskState};

use super::json::Details;

/// A task as an agent may see it.
pub struct Reading {
    pub conversation: Conversation,
    pub details: Details,
}

const READY_WITHOUT_WORK: &str = "The task is marked ready, but no commit of yours has arrived. If you have made any, send them and mark it ready again.";

/// Returns what an agent that has just written to its task may have overlooked.
pub fn warning_about(task: &Task) -> Option<&'static str> {
    let lacks_work =
        task.state() == TaskState::Ready && task.comparison.is_some() && !task.has_work();
    lacks_work.then_some(READY_WITHOUT_WORK)
}

impl Reading {
    /// What an agent should do about its task, whichever way it reads it.
    pub fn next_step(&self) -> String {
        let Conversation { task, has_more, .. } = &self.conversation;
        let parent = task.awaited_parent();
        let step = match task.state() {
            _ if *has_more => "There is more. Read on from the cursor before you act.",
            TaskState::Merged => "The owner has merged your work. The task is done, so stop.",
            TaskState::Closed => "The owner has dropped the task. Stop working on it.",
            _ if task.is_parent_dropped() => {
                "The task before yours has been dropped. Wait from the cursor until the owner says how to go on."
            }
            _ if task.is_behind_parent && (parent.is_some() || self.is_base_shared()) => {
                return format!(
                    "The task before yours has moved on. {} Then mark the task ready.",
                    task.advice_to_catch_up()
                );
            }
            // Only a change to its parent can mend a conflict of a task that is up to date with that.
            _ if self.details.summary.conflicts == Some(true) && parent.is_none() => {
                "The branch conflicts with its base. Bring the base in, then mark the task ready."
            }
            _ if !task.checks_in(CheckState::Failed).is_empty() => {
                "A check has failed. Mend that, then mark the task ready."
            }
            TaskState::Ready => warning_about(task).unwrap_or(
                "The owner has been asked to review it. Wait from the cursor, and wait again while nothing is new.",
            ),
            TaskState::Open => {
                "Do the work, and answer the owner's comments. Then mark the task ready, and wait from the cursor."
            }
        };
        step.to_owned()
    }

    fn is_base_shared(&self) -> bool {
        self.details.summary.conflicts.is_some()
    }
}
