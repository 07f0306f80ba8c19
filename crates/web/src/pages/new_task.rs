//! The choices in the form for a new task.

use postern_app::views::{Inbox, TaskView};
use postern_git::Branch;
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::site::Site;
use crate::views::run::AgentOption;

#[derive(Default, Serialize)]
pub struct NewTaskChoices {
    /// The default branch comes first.
    bases: Vec<Branch>,
    parents: Vec<ParentOption>,
    agents: Vec<AgentOption>,
    /// Why Postern can't start an agent in a sandbox of its own.
    no_sandbox: Option<Failure>,
}

/// A task that the new one could come after.
#[derive(Serialize)]
struct ParentOption {
    serial: i64,
    branch: Branch,
    name: String,
    title: String,
}

impl NewTaskChoices {
    pub fn of(site: &Site, inbox: &Inbox) -> Result<Self> {
        if inbox.tasks_error.is_some() {
            return Ok(Self::default());
        }
        let with_runs = inbox.tasks.iter().filter(|task| task.run.is_some());
        let last_run = with_runs.max_by_key(|task| task.serial).and_then(|task| task.run.as_ref());
        Ok(Self {
            bases: site.workspace.possible_bases()?,
            parents: inbox.active_tasks().filter_map(ParentOption::of).collect(),
            agents: AgentOption::all(&site.workspace, last_run.map(|run| run.agent.as_str())),
            no_sandbox: site.workspace.require_sandbox_for_agent().err().map(Failure::from),
        })
    }
}

impl ParentOption {
    fn of(task: &TaskView) -> Option<Self> {
        if task.is_over() || task.head.is_none() {
            return None;
        }
        Some(Self {
            serial: task.serial?,
            branch: task.branch.clone(),
            name: task.name.clone(),
            title: format!("{:.60}", task.title),
        })
    }
}
