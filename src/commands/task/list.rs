//! `postern task list`.

use postern_app::Workspace;
use postern_app::error::{Error, Result};
use postern_text::count;

use crate::{tasks, terminal};

/// List the tasks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern task list --all --json")]
pub struct Args {
    /// Also those that have been pruned
    #[arg(long)]
    all: bool,
}

/// A task that can't be read hides no other. The command fails all the same, since its list is incomplete.
pub fn run(workspace: &Workspace, args: Args, json: bool) -> Result<()> {
    let list = if args.all { workspace.list_all_tasks()? } else { workspace.list_tasks()? };
    if json {
        terminal::print_json(&list.tasks)?;
    } else if list.tasks.is_empty() && list.broken.is_empty() {
        terminal::note(
            "There are no tasks. `postern run NAME TITLE` makes one and starts its agent.",
        );
    } else {
        for task in &list.tasks {
            terminal::print(tasks::describe(task))?;
        }
    }
    if list.broken.is_empty() {
        return Ok(());
    }
    let message = format!("the list lacks {} that can't be read", count(list.broken.len(), "task"));
    for broken in list.broken {
        terminal::report_as_warning(&broken.error.prefixed(&broken.branch));
    }
    Err(Error::failed(message))
}
