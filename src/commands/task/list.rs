//! `postern task list`.

use postern_app::Workspace;
use postern_app::error::{Error, Result};
use postern_text::count;

use crate::{tasks, terminal};

/// List the tasks
///
/// With --json, each task has its name, branch, title and state (open, ready, merged or closed), its base, which is null if
/// it has none, and the task that it comes `after`. `agent` is its agent's token, and activeAt is its last activity.
///
/// `head` is its newest commit, `commits` counts those that its base lacks, and `size` has the files, additions and deletions
/// of its net change. If it is `pruned`, those are as it ended. `conflicts` and conflictingPaths say whether and where a merge
/// would conflict, without your merge drivers. mergedOn names a remote's copy of the base that has the task while yours
/// doesn't.
///
/// `needs` is why it needs you: held_work, dropped_parent, failed_merge, stuck_run, revoked_token, question, review,
/// failed_check or unsent_review, and otherwise null. `unread` counts the comments that you haven't read, and `held` has the
/// numbers of its held submissions. Each of its `checks` has a name and a state: passed, failed, running or not_run.
///
/// `run` is null if it has had none. Otherwise it has the agent, model, state (working, waiting, stopped or failed), turns,
/// input and output `tokens`, the hosts that were `blocked`, the `problem` of a stuck run, whether it was `interrupted` without
/// being stopped, and its lastAction, as `postern watch --json` prints that.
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
    let unreadable = count(list.broken.len(), "task");
    let mut message = format!("the list lacks {unreadable} that can't be read");
    if args.all {
        message += ", and may lack the pruned ones until that is mended";
    }
    for broken in list.broken {
        terminal::report_as_warning(&broken.error.prefixed(&broken.branch));
    }
    Err(Error::failed(message))
}
