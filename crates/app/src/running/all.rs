//! Taking up every run and connection that is still wanted, as after a restart.

use super::start::arguments_to_take_up;
use crate::background::{Started, Starting};
use crate::connecting::ConnectPlan;
use crate::error::Result;
use crate::news::Reporter;
use crate::settings::in_use;
use crate::workspace::{IfBusy, Workspace};

pub struct TakenUp {
    pub repository: String,
    pub task_name: String,
    /// `run` or `connect`.
    pub command: &'static str,
    pub started: Started,
}

struct BeingTakenUp {
    task_name: String,
    command: &'static str,
    starting: Starting,
}

/// Covers `here`, and with `is_everywhere` every repository that has had a run or a connection. Each gets a process in the
/// background. A repository that can't be read is reported, and the rest go on.
pub fn take_up_all(
    here: Option<Workspace>,
    is_everywhere: bool,
    reporter: &Reporter,
) -> Result<Vec<TakenUp>> {
    let mut workspaces = Vec::from_iter(here);
    if is_everywhere {
        for root in in_use::list()? {
            match Workspace::open(&root, IfBusy::GoOn, reporter.clone()) {
                Ok(workspace) => workspaces.push(workspace),
                Err(error) => reporter.warn(error),
            }
        }
    }
    workspaces.sort_by_key(|workspace| workspace.repository().state_folder());
    workspaces.dedup_by_key(|workspace| workspace.repository().state_folder());

    let mut starting = Vec::new();
    for workspace in
        workspaces.iter().filter(|workspace| workspace.repository().state_folder().exists())
    {
        let repository = workspace.repository().name();
        match start_all_in(workspace) {
            Ok(begun) => starting.extend(begun.into_iter().map(|one| (repository.clone(), one))),
            Err(error) => reporter.warn(error.prefixed(repository)),
        }
    }
    let mut taken_up = Vec::new();
    for (repository, BeingTakenUp { task_name, command, starting }) in starting {
        taken_up.push(TakenUp { repository, task_name, command, started: starting.wait()? });
    }
    Ok(taken_up)
}

fn start_all_in(workspace: &Workspace) -> Result<Vec<BeingTakenUp>> {
    let tasks = workspace.tasks()?;
    let mut begun = Vec::new();
    for task in tasks.list()? {
        if task.is_over() {
            continue;
        }
        let mut commands = Vec::new();
        if task
            .run
            .as_ref()
            .is_some_and(|run| !run.is_stopped && !run.is_live && !run.status.has_overrun)
        {
            commands.push("run");
        }
        if let Some((_, false)) = tasks.saved_connection::<ConnectPlan>(&task.branch)?
            && !workspace.is_connected(&task.branch)?
        {
            commands.push("connect");
        }
        for command in commands {
            let arguments =
                arguments_to_take_up(command, workspace.repository().root(), &task.branch);
            let starting = Starting::spawn(arguments, tasks.background_log(&task, command)?)?;
            begun.push(BeingTakenUp { task_name: task.name().to_owned(), command, starting });
        }
    }
    Ok(begun)
}
