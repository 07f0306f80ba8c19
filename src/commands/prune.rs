//! `postern prune`: clearing away the tasks that are over.

use postern_tasks::{Task, TaskState};
use postern_text::{count, escape, list};
use serde_json::json;

use super::RepoArg;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::{signals, terminal};

/// Delete the branches of merged tasks that `task add` or an agent made, and revoke their tokens
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern prune --dry-run")]
pub struct Args {
    /// Say what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a JSON array: each task's name, branch, head, first token and all tokens
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let repository = repo.open()?;
    let tasks = Settings::load(&repository)?.tasks(&repository)?;
    let listed = tasks.list()?;
    listed.iter().filter_map(why_it_stays).for_each(terminal::note);
    let over = tasks.prunable(listed)?;
    let mut pruned = Vec::new();
    signals::listen()?;
    for task in over.iter().take_while(|_| !signals::has_interrupted()) {
        let tokens = tasks.tokens_of(task)?;
        if !args.dry_run
            && let Err(error) = tasks.prune(task)
        {
            terminal::report_as_warning(&error.into());
            continue;
        }
        pruned.push(json!({
            "name": task.name(),
            "branch": task.branch,
            "head": task.tip,
            "token": tokens.first(),
            "tokens": tokens,
        }));
        if !args.json {
            let branch = task
                .tip
                .map(|tip| format!("branch {} (at {})", escape(task.branch.as_str()), tip.short()));
            let parts =
                list(branch.into_iter().chain(tokens.iter().map(|name| format!("token {name}"))));
            let verb = if args.dry_run { "Would prune" } else { "Pruned" };
            terminal::print(
                format!("{verb} {}: {parts}", escape(task.name())).trim_end_matches(": "),
            )?;
        }
    }
    if args.json {
        terminal::print_json(&pruned)?;
    } else if over.is_empty() {
        terminal::note("There is nothing to prune.");
    }
    match over.len() - pruned.len() {
        0 => Ok(()),
        left => Err(Error::failed(format!("{} could not be pruned", count(left, "task")))
            .hint("see to what is named above, and run this again")),
    }
}

/// For a task that the owner may expect to go.
fn why_it_stays(task: &Task) -> Option<String> {
    let why = match (task.kept, task.merged_on()) {
        (Some(kept), _) => kept.reason().to_owned(),
        (None, Some(remote)) => {
            format!("only {remote} has its work so far; `git pull` brings that here")
        }
        (None, None) if task.tip.is_some() && task.base.is_none() => "it has no base".to_owned(),
        (None, None) if task.state() != TaskState::Closed && task.has_lost_work() => {
            "its base lacks work that was merged; if you meant that, close it and delete its branch"
                .to_owned()
        }
        (None, None) => return None,
    };
    Some(escape(&format!("Keeping {}: {why}.", task.name())))
}
