//! `postern task`: handing out tasks, reading them, and closing them.

mod add;
pub(super) mod show;

use clap::Subcommand;
use postern_relay::Branch;
use postern_tasks::Task;

use super::RepoArg;
use crate::error::Result;
use crate::settings::Settings;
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
    let repository = repo.open_at_once()?;
    let settings = Settings::load_or_warn(&repository);
    let tasks = settings.tasks(&repository)?;
    let print = |task: &Task| match json {
        true => terminal::print_json(&tasks::as_json(task)),
        false => terminal::print(tasks::describe(task)),
    };
    match action {
        Action::Add(args) => add::run(&repository, &settings, &tasks, args, json),
        Action::List if json => {
            terminal::print_json(&tasks.list()?.iter().map(tasks::as_json).collect::<Vec<_>>())
        }
        Action::List => {
            let all = tasks.list()?;
            if all.is_empty() {
                terminal::note("There are no tasks. `postern task add NAME TITLE` hands one out.");
            }
            all.iter().try_for_each(print)
        }
        Action::Show { name } => show::run(&tasks, &name, json),
        Action::Close { name, reason } => {
            print(&tasks.close(&tasks.branch_named(&name)?, &reason.unwrap_or_default())?)
        }
        Action::Retarget { name, base } => {
            print(&tasks.retarget(&tasks.branch_named(&name)?, base)?)
        }
        Action::Reopen { name } => print(&tasks.reopen(&tasks.branch_named(&name)?)?),
    }
}
