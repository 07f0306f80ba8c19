//! `postern prune`: clearing away the tasks that are over.

use postern_app::error::{Error, Result};
use postern_app::signals;
use postern_app::workspace::{PrunedTask, StayingTask, WhyStaying};
use postern_tasks::KeptBecause;
use postern_text::{count, escape, list, quote};

use super::RepoArg;
use crate::terminal;

/// Clear away the tasks that are over
///
/// It deletes the branches of merged tasks and revokes their tokens, and removes the sandboxes of merged and closed tasks.
/// It keeps any branch that you made yourself, with Git.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern prune --dry-run")]
pub struct Args {
    /// Say what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also prune a merged task whose agent has work in its clone that never arrived
    #[arg(long)]
    discard: bool,
    /// Print a JSON array: each task's name, branch, head, first token and all tokens
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    let plan = workspace.plan_pruning(args.discard)?;
    for staying in &plan.staying {
        terminal::note(describe_staying(staying));
    }
    signals::listen()?;
    let mut pruned = Vec::new();
    for task in &plan.going {
        if signals::has_interrupted() {
            break;
        }
        if !args.dry_run
            && let Err(error) = workspace.prune(task)
        {
            terminal::report_as_warning(&error);
            continue;
        }
        if !args.json {
            terminal::print(describe_pruned(task, args.dry_run))?;
        }
        pruned.push(task);
    }
    let freed = if args.dry_run {
        workspace.size_of_ended_sandboxes()?
    } else {
        workspace.remove_ended_sandboxes()?
    };
    if freed.0 > 0 {
        let verb = if args.dry_run { "Would remove" } else { "Removed" };
        terminal::note(format_args!("{verb} the sandboxes of tasks that are over: {freed}."));
    }
    if args.json {
        terminal::print_json(&pruned)?;
    } else if plan.going.is_empty() && freed.0 == 0 {
        terminal::note("There is nothing to prune.");
    }
    let left = plan.going.len() - pruned.len();
    if left > 0 {
        return Err(Error::failed(format!("{} could not be pruned", count(left, "task")))
            .hint("see to what is named above, and run this again"));
    }
    Ok(())
}

fn describe_pruned(task: &PrunedTask, is_dry_run: bool) -> String {
    let verb = if is_dry_run { "Would prune" } else { "Pruned" };
    let mut parts = Vec::new();
    if let Some(head) = task.head {
        parts.push(format!("branch {} (at {})", escape(task.branch.as_str()), head.short()));
    }
    parts.extend(task.tokens.iter().map(|name| format!("token {name}")));
    if parts.is_empty() {
        return format!("{verb} {}", escape(&task.name));
    }
    format!("{verb} {}: {}", escape(&task.name), list(parts))
}

fn describe_staying(task: &StayingTask) -> String {
    let why = match &task.why {
        WhyStaying::Kept(unsent @ KeptBecause::UnsentWork) => format!(
            "{}; `postern shell {}` shows it, and `postern prune --discard` drops it",
            unsent.reason(),
            quote(&task.name)
        ),
        WhyStaying::Kept(kept_because) => kept_because.reason().to_owned(),
        WhyStaying::OnlyOnRemote(remote) => {
            format!("only {remote} has its work so far; `git pull` brings that here")
        }
        WhyStaying::NoBase => "it has no base".to_owned(),
        WhyStaying::LostWork => {
            "its base lacks work that was merged; if you meant that, close it and delete its branch"
                .to_owned()
        }
    };
    escape(&format!("Keeping {}: {why}.", task.name))
}
