//! `postern task`: handing out tasks, reading them, changing them and closing them.

mod add;
mod close;
mod edit;
mod show;

use clap::Subcommand;
use postern_app::error::Result;
use postern_app::views::TaskView;
use postern_relay::Branch;
use postern_tasks::TaskStart;

use super::RepoArg;
use crate::{tasks, terminal};

/// Hand out tasks, read their conversations, change them and close them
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
    #[command(after_help = "Example:\n  postern task list --all --json")]
    List {
        /// Also those that have been pruned
        #[arg(long)]
        all: bool,
    },
    /// Show a task's description, conversation and checks
    #[command(after_help = "Example:\n  postern task show fix")]
    Show {
        /// The task
        name: String,
    },
    Edit(edit::Args),
    Close(close::Args),
    /// Give a task another base, or another task to come after. Only its own changes move with it
    #[command(
        after_help = "Examples:\n  postern task retarget fix develop\n  postern task retarget docs --after port"
    )]
    Retarget {
        /// The task
        name: String,
        /// The branch to merge it into
        #[arg(required_unless_present = "after")]
        base: Option<Branch>,
        /// The task to merge it after
        #[arg(long, value_name = "TASK", conflicts_with = "base")]
        after: Option<String>,
    },
    /// Let a task that you have closed be worked on again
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
        Action::List { all: false } => print_list(&workspace.list_tasks()?, json),
        Action::List { all: true } => print_list(&workspace.list_all_tasks()?, json),
        Action::Show { name } => show::run(&workspace, &name, json),
        Action::Edit(args) => edit::run(&workspace, args, json),
        Action::Close(args) => close::run(workspace, args, json),
        Action::Retarget { name, base, after } => {
            let start = match after {
                Some(parent) => TaskStart::After(workspace.branch_of_task(&parent)?),
                None => TaskStart::Base(base),
            };
            print(&workspace.retarget_task(&workspace.branch_of_task(&name)?, &start)?, json)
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
