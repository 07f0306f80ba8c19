//! Clearing away the tasks that are over (invariant 14).

use bytesize::ByteSize;
use postern_relay::{Branch, Code, Id};
use postern_tasks::{KeptBecause, Task, TaskState, Tasks};
use serde::Serialize;

use super::Workspace;
use crate::error::Result;

pub struct PrunePlan {
    /// The tasks that can go.
    pub going: Vec<PrunedTask>,
    /// The tasks that the owner may expect to go, and that won't.
    pub staying: Vec<StayingTask>,
}

/// What goes with a task.
#[derive(Serialize)]
pub struct PrunedTask {
    pub name: String,
    pub branch: Branch,
    pub head: Option<Id>,
    /// The first of `tokens`.
    token: Option<String>,
    pub tokens: Vec<String>,
    #[serde(skip)]
    task: Task,
}

pub struct StayingTask {
    pub name: String,
    pub why: WhyStaying,
}

pub enum WhyStaying {
    Kept(KeptBecause),
    /// Only this remote's copy of the base has its work.
    OnlyOnRemote(String),
    NoBase,
    /// Its base lacks work that was merged.
    LostWork,
}

impl Workspace {
    /// Finds what can be pruned, and changes nothing.
    pub fn plan_pruning(&self, discards_unsent_work: bool) -> Result<PrunePlan> {
        let tasks = self.tasks_under(&self.settings()?)?;
        // A task that can't be read may hold work in its clone, which would pass for that of a task that is gone.
        let mut listed = self.all_tasks_with_hint_if_broken(&tasks)?;
        let mut staying = Vec::new();
        for task in &mut listed {
            task.kept.take_if(|kept| discards_unsent_work && *kept == KeptBecause::UnsentWork);
            if let Some(why) = why_staying(task) {
                staying.push(StayingTask { name: task.name().to_owned(), why });
            }
        }
        Ok(PrunePlan { going: prunable(&tasks, listed)?, staying })
    }

    /// Carries out one item of a plan, unless its branch has moved since.
    pub fn prune(&self, planned: &PrunedTask) -> Result<()> {
        Ok(self.tasks_under(&self.settings()?)?.prune(&planned.task)?)
    }

    /// Prunes one task, if it is over.
    pub fn prune_task(&self, branch: &Branch) -> Result<()> {
        let tasks = self.tasks_under(&self.settings()?)?;
        let Some(planned) = prunable(&tasks, vec![tasks.on(branch)?])?.pop() else {
            let hint = "nothing was changed; only a merged task with no held work can be";
            return Err(Code::Conflict
                .error(format!("{branch} can't be cleared away now"), hint)
                .into());
        };
        self.prune(&planned)?;
        self.remove_ended_sandboxes().map(drop)
    }

    pub fn size_of_ended_sandboxes(&self) -> Result<ByteSize> {
        Ok(self.tasks_under(&self.settings()?)?.size_of_ended_sandboxes()?)
    }

    /// Removes the sandboxes of all tasks that are over, even those whose branches stay. Returns the space that they took.
    pub fn remove_ended_sandboxes(&self) -> Result<ByteSize> {
        Ok(self.tasks_under(&self.settings()?)?.remove_ended_sandboxes()?)
    }
}

fn prunable(tasks: &Tasks, candidates: Vec<Task>) -> Result<Vec<PrunedTask>> {
    let mut planned = Vec::new();
    for task in tasks.prunable(candidates)? {
        let tokens = tasks.tokens_of(&task)?;
        planned.push(PrunedTask {
            name: task.name().to_owned(),
            branch: task.branch.clone(),
            head: task.tip,
            token: tokens.first().cloned(),
            tokens,
            task,
        });
    }
    Ok(planned)
}

fn why_staying(task: &Task) -> Option<WhyStaying> {
    if let Some(kept_because) = task.kept {
        return Some(WhyStaying::Kept(kept_because));
    }
    if let Some(remote) = task.merged_on() {
        return Some(WhyStaying::OnlyOnRemote(remote.to_owned()));
    }
    if task.tip.is_some() && task.base.is_none() {
        return Some(WhyStaying::NoBase);
    }
    if task.state() != TaskState::Closed && task.has_lost_work() {
        return Some(WhyStaying::LostWork);
    }
    None
}
