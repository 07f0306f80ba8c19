//! `postern log`: the journal, newest first.

use postern_app::error::Result;
use postern_app::views::SubmissionView;

use super::RepoArg;
use crate::{submissions, terminal};

const SHOWN_BY_DEFAULT: usize = 30;

/// List what agents have sent, newest first
///
/// Each push, bundle or set of patches is one submission, with a number that `diff`, `accept`, `reject` and `undo` take.
///
/// With --json, each has its number, its branch, the `agent` whose token sent it, `via` (push, patches, bundle or files), and
/// its state: landed, held, refused, rejected, superseded or undone. `old` and `new` are the branch's tips before and after
/// it, `commits` has its commits' ids, and `subject` is that of the newest. It arrived at receivedAt, and its state last
/// changed at changedAt. Where they apply, it has your `reason`, supersededBy, heldRef, and the `revert` that undid it.
///
/// `findings` says why it was held or refused. Each has a rule and a detail, and usually a path and a commit. Besides the
/// policy's rules, there are review (everything is held), work_tree (it would disturb your work), held_limit (the agent has
/// too much held), and not_allowed (no setting permits it).
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern log -n 5\n  postern log fix")]
pub struct Args {
    /// List only this task's submissions
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// How many to list [default: 30; with a task or --json, all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let default_count = if args.json { usize::MAX } else { SHOWN_BY_DEFAULT };
    let workspace = repo.open()?;
    let newest = match &args.name {
        Some(name) => {
            let branch = workspace.branch_of_task(name)?;
            workspace.log_of_task(&branch, args.limit.unwrap_or(usize::MAX))?
        }
        None => workspace.log(args.limit.unwrap_or(default_count))?,
    };
    if args.json {
        return terminal::print_json(&newest.iter().map(SubmissionView::of).collect::<Vec<_>>());
    }
    for submission in &newest {
        terminal::print(submissions::describe(submission))?;
    }
    if args.limit.is_some() {
        return Ok(());
    }
    match &newest[..] {
        [] => terminal::note("There are no submissions yet."),
        [first, .., last] if last.number > 1 && args.name.is_none() => {
            terminal::note(format_args!(
                "There are older ones: `postern log -n {}` lists them all.",
                first.number
            ));
        }
        _ => {}
    }
    Ok(())
}
