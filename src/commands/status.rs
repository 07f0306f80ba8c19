//! `postern status`: what is shared, what has landed that the owner hasn't merged, and what is waiting for them.

use postern_relay::{BranchStatus, Depth, Owner, Running, Status, count, list};
use serde_json::json;

use super::RepoArg;
use crate::error::Result;
use crate::settings::Settings;
use crate::terminal::{self, BOLD, WARNING, escape, quote};
use crate::{disturbed, submissions};

/// Show what is shared, how far each branch is ahead, and what is held
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern status")]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let repository = repo.open()?;
    if let Err(error) = Settings::load(&repository) {
        terminal::warn(error);
    }
    let Status { shares, branches, waiting, disturbed } = Owner::of(&repository).status()?;
    if args.json {
        let share = |Running { share, review }: &Running| {
            let history = share.depth == Depth::History;
            json!({"write": share.write, "read": share.read, "history": history, "review": review})
        };
        let branch = |it: &BranchStatus| json!({"name": it.branch, "head": it.tip, "ahead": it.ahead, "behind": it.behind});
        return terminal::print_json(&json!({
            "shares": shares.iter().map(share).collect::<Vec<_>>(),
            "branches": branches.iter().map(branch).collect::<Vec<_>>(),
            "held": waiting.iter().map(submissions::as_json).collect::<Vec<_>>(),
            "disturbed": disturbed.iter().map(disturbed::as_json).collect::<Vec<_>>(),
        }));
    }

    let mut lines: Vec<String> = shares.iter().map(describe_share).collect();
    if shares.is_empty() {
        lines.push("Nothing is being shared. `postern share` starts.".to_owned());
    }
    let current = repository.current_branch()?;
    if !branches.is_empty() {
        lines.push(format!(
            "\n{BOLD}Branches{BOLD:#}, against {}",
            current.map_or("HEAD".to_owned(), |it| escape(it.as_str()))
        ));
        let width =
            branches.iter().map(|it| it.branch.as_str().chars().count()).max().unwrap_or_default();
        lines.extend(
            branches.iter().map(|it| {
                format!("  {:width$}  {}", escape(it.branch.as_str()), describe_branch(it))
            }),
        );
    }
    if !disturbed.is_empty() {
        lines.push(format!("\n{WARNING}Landed, then disturbed by a Git command{WARNING:#}"));
        lines.extend(
            disturbed
                .iter()
                .map(|it| format!("  {}", disturbed::describe(it).replace('\n', "\n  "))),
        );
    }
    match &waiting[..] {
        [] => lines.push("\nNothing is held.".to_owned()),
        [first, ..] => {
            lines.push(format!("\n{BOLD}Waiting for you{BOLD:#}"));
            lines.extend(waiting.iter().map(submissions::describe));
            let number = if waiting.len() == 1 { first.number.to_string() } else { "N".to_owned() };
            lines.push(format!("\nRead with `postern diff {number}`, then `postern accept {number}` or `postern reject {number} --reason TEXT`."));
        }
    }
    terminal::print(lines.join("\n"))
}

fn describe_share(Running { share, review }: &Running) -> String {
    let reach = if share.depth == Depth::History {
        "over HTTP, with history"
    } else {
        "on stdio, from the tip on"
    };
    let parts = [(list(&share.write), "write"), (list(&share.read), "read")]
        .into_iter()
        .filter(|(names, _)| !names.is_empty());
    format!(
        "{BOLD}Sharing{BOLD:#} {}, {reach}{}",
        list(parts.map(|(names, access)| format!("{} to {access}", escape(&names)))),
        if *review { ", holding everything for review" } else { "" }
    )
}

fn describe_branch(status: &BranchStatus) -> String {
    let merge = format!("git merge {}", quote(status.branch.as_str()));
    match (status.ahead, status.behind) {
        (0, 0) => "nothing to merge".to_owned(),
        (0, behind) => format!("nothing to merge, {behind} behind"),
        (ahead, 0) => format!("{} ahead: {merge}", count(ahead, "commit")),
        (ahead, behind) => format!("{} ahead, {behind} behind: {merge}", count(ahead, "commit")),
    }
}
