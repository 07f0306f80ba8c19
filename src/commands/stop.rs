//! `postern stop`: ending a task's run or connection, wherever it was started.

use postern_app::error::Result;
use postern_text::quote;

use super::RepoArg;
use crate::terminal;

/// Stop a task's agent, or its connection to a sandbox
///
/// All of its processes end. The clone, its uncommitted work and the agent's memory stay, so `postern run` or
/// `postern connect` can go on from there.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern stop fix")]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK")]
    name: String,
    /// Print the task as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open_at_once()?;
    let stopped = workspace.stop(&workspace.branch_of_task(&args.name)?)?;
    if args.json {
        return terminal::print_json(&stopped.task);
    }
    let name = quote(&stopped.task.name);
    let command = if stopped.task.run.is_some() { "run" } else { "connect" };
    let news = if stopped.was_running {
        "has stopped"
    } else {
        "wasn't running, and `postern run --all` now leaves it alone"
    };
    terminal::print(format_args!("{name} {news}. `postern {command} {name}` takes it up again."))
}
