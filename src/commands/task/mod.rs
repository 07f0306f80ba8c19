//! `postern task`: handing out tasks, reading them, changing them and closing them.

mod add;
mod close;
mod edit;
mod invite;
mod list;
mod show;

use clap::Subcommand;
use postern_app::error::Result;
use postern_app::views::TaskView;
use postern_relay::Branch;
use postern_tasks::TaskStart;

use super::RepoArg;
use crate::{tasks, terminal};

/// Add, list, show, edit and close tasks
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
    Invite(invite::Args),
    List(list::Args),
    /// Show a task's description, conversation and checks
    ///
    /// With --json, nothing is marked as read. It prints the fields of `task list`, and adds body, sandboxBytes, and comments
    /// and events as the get_task tool has them. Each check adds its output, and may have `lacks`: `what` its sandbox lacked,
    /// with the `setting` that would bring it.
    #[command(after_help = "Example:\n  postern task show fix")]
    Show {
        /// The task
        #[arg(value_name = "TASK")]
        name: String,
    },
    Edit(edit::Args),
    Close(close::Args),
    /// Give a task another branch to merge into, or another task to come after
    ///
    /// Only its own changes move with it.
    #[command(
        after_help = "Examples:\n  postern task retarget fix develop\n  postern task retarget docs --after port"
    )]
    Retarget {
        /// The task
        #[arg(value_name = "TASK")]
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
        #[arg(value_name = "TASK")]
        name: String,
    },
}

pub fn run(repo: &RepoArg, Args { action, json }: Args) -> Result<()> {
    let workspace = repo.open_at_once()?;
    match action {
        Action::Add(args) => add::run(&workspace, args, json),
        Action::Invite(args) => invite::run(&workspace, args, json),
        Action::List(args) => list::run(&workspace, args, json),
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
