//! `postern task edit`: another title or description, which the agent is told of.

use postern_app::Workspace;
use postern_app::error::Result;
use postern_tasks::TaskEdit;

use crate::commands::new_task::BodyFlags;
use crate::{tasks, terminal};

/// Change a task's title or description
///
/// A task that was ready for review goes back to its agent.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  postern task edit fix --title 'Round half even'",
    group = clap::ArgGroup::new("change").args(["title", "body", "body_file"]).required(true).multiple(true)
)]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK")]
    name: String,
    /// What is to be done, in one line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    #[command(flatten)]
    description: BodyFlags,
}

pub fn run(workspace: &Workspace, args: Args, json: bool) -> Result<()> {
    let branch = workspace.branch_of_task(&args.name)?;
    let edit = TaskEdit { title: args.title, body: args.description.read()? };
    let (task, has_changed) = workspace.edit_task(&branch, &edit)?;
    if !has_changed {
        terminal::note("That is how it was already.");
    }
    if json {
        return terminal::print_json(&task);
    }
    terminal::print(tasks::describe(&task))
}
