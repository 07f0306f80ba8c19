//! `postern task close`: dropping a task, or saying that its work has gone in some other way.

use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::views::TaskView;
use postern_app::workspace::Deleted;
use postern_text::{escape, list, quote};

use crate::commands::finish_despite_interruption;
use crate::{tasks, terminal};

/// Drop a task without merging it
///
/// Pushes to it are refused from then on. Its branch stays, unless you give --delete. With that, --json adds `deleted`,
/// which has the branch's head, the `rejected` submissions and the revoked `tokens`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern task close fix --reason 'Prices are going away'\n  \
    postern task close fix --delete\n  postern task close fix --merged")]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK")]
    name: String,
    /// Why, for the agent to read
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Count it as merged, since its work went in some other way
    #[arg(long, conflicts_with = "delete")]
    merged: bool,
    /// Also reject its held work, revoke its tokens, and delete its branch and its agent's clone
    #[arg(long)]
    delete: bool,
}

pub fn run(workspace: Workspace, args: Args, json: bool) -> Result<()> {
    let branch = workspace.branch_of_task(&args.name)?;
    let reason = args.reason.unwrap_or_default();
    let closed = if args.delete {
        finish_despite_interruption(move || workspace.drop_task(&branch, &reason))?
    } else if args.merged {
        workspace.close_task_as_merged(&branch, &reason)?
    } else {
        workspace.close_task(&branch, &reason)?
    };
    if json {
        terminal::print_json(&closed)?;
    } else {
        terminal::print(tasks::describe(&closed.task))?;
        if let Some(deleted) = &closed.deleted {
            for line in describe_deleted(&closed.task, deleted) {
                terminal::print(escape(&line))?;
            }
        }
    }
    let base = quote(closed.task.base.as_ref().map_or("BRANCH", |base| base.as_str()));
    for child in &closed.stranded {
        terminal::warn(format_args!(
            "{child} came after it; `postern task retarget {} {base}` goes on with only its own changes",
            quote(child)
        ));
    }
    Ok(())
}

fn describe_deleted(task: &TaskView, deleted: &Deleted) -> Vec<String> {
    let mut lines = Vec::new();
    let mut ways_back = Vec::new();
    // A branch for agents would be shared again.
    let rescue = format!("dropped-{}", task.name.replace('/', "-"));
    if let Some(head) = deleted.head {
        lines.push(format!("Deleted {}, which was at {}.", task.branch, head.short()));
        ways_back.push(format!("  git branch {} {head}", quote(&rescue)));
    }
    for rejected in &deleted.rejected {
        lines.push(format!("Rejected submission {}.", rejected.number));
        if let Some(head) = rejected.head {
            ways_back.push(format!(
                "  git branch {} {head}",
                quote(&format!("{rescue}-{}", rejected.number))
            ));
        }
    }
    if !deleted.tokens.is_empty() {
        lines.push(format!("Revoked the token {}.", list(&deleted.tokens)));
    }
    if !ways_back.is_empty() {
        lines.push("Until Git collects its commits, this brings them back:".to_owned());
    }
    [lines, ways_back].concat()
}
