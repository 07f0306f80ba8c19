//! `postern watch`: a run's record, as it grows.

use postern_app::error::Result;

use super::RepoArg;
use crate::{runs, terminal};

/// Follow what a task's agent says and runs
///
/// It follows until the run ends. Ctrl-C stops only the watching, and not the agent.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern watch fix")]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK")]
    name: String,
    /// Start from the oldest line that is kept [default: the last 100]
    #[arg(long)]
    all: bool,
    /// Print each line as JSON, with number, turn, at, kind and text
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open_at_once()?;
    let branch = workspace.branch_of_task(&args.name)?;
    workspace.watch(&branch, args.all, |action| {
        if args.json {
            terminal::print_json(action)
        } else {
            terminal::print(runs::describe_action(action))
        }
    })?;
    let task = workspace.task(&branch)?;
    if let Some(run) = &task.run
        && !task.is_over()
    {
        terminal::note(runs::describe(run, &task.name).join("\n"));
    }
    Ok(())
}
