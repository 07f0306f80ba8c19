//! `postern task`: handing out tasks, reading them, and closing them.

mod add;
mod show;

use clap::Subcommand;
use postern_app::error::Result;
use postern_app::views::TaskView;
use postern_relay::Branch;

use super::RepoArg;
use crate::{tasks, terminal};

/// Hand out tasks, read their conversations, and close them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern task add fix 'Round prices half up'")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    Add(add::Args),
    /// List the tasks
    #[command(after_help = "Example:\n  postern task list --json")]
    List,
    /// Show a task's description, conversation and checks
    #[command(after_help = "Example:\n  postern task show fix")]
    Show {
        /// The task
        name: String,
    },
    /// Drop a task. Pushes to it are refused, and its branch stays
    #[command(after_help = "Example:\n  postern task close fix --reason 'Prices are going away'")]
    Close {
        /// The task
        name: String,
        /// Why, for the agent to read
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Give a task another base, as when its own has been renamed
    #[command(after_help = "Example:\n  postern task retarget fix develop")]
    Retarget {
        /// The task
        name: String,
        /// The branch to merge it into
        base: Branch,
    },
    /// Let a closed task be worked on again
    #[command(after_help = "Example:\n  postern task reopen fix")]
    Reopen {
        /// The task
        name: String,
    },
}

pub fn run(repo: &RepoArg, Args { action, json }: Args) -> Result<()> {
    let workspace = repo.open_at_once()?;
    match action {
        Action::Add(args) => add::run(&workspace, args, json),
        Action::List => print_list(&workspace.list_tasks()?, json),
        Action::Show { name } => show::run(&workspace, &name, json),
        Action::Close { name, reason } => {
            let branch = workspace.branch_of_task(&name)?;
            print(&workspace.close_task(&branch, &reason.unwrap_or_default())?, json)
        }
        Action::Retarget { name, base } => {
            let branch = workspace.branch_of_task(&name)?;
            print(&workspace.retarget_task(&branch, base)?, json)
        }
        Action::Reopen { name } => {
            let branch = workspace.branch_of_task(&name)?;
            print(&workspace.reopen_task(&branch)?, json)
        }
    }
}

fn print(task: &TaskView, json: bool) -> Result<()> {
    if json {
        return terminal::print_json(task);
    }
    terminal::print(tasks::describe(task))
}

fn print_list(all: &[TaskView], json: bool) -> Result<()> {
    if json {
        return terminal::print_json(&all);
    }
    if all.is_empty() {
        terminal::note("There are no tasks. `postern task add NAME TITLE` hands one out.");
    }
    for task in all {
        terminal::print(tasks::describe(task))?;
    }
    Ok(())
}
