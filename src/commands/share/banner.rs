//! What `postern share` says at the start: what is exposed, and how an agent gets in.

use postern_app::sharing::{Entrance, SavedListing, ShareSummary};
use postern_text::{escape, list, quote, some_of};

use crate::tasks;
use crate::terminal::BOLD;

const WAITING: &str = "Waiting for submissions. Ctrl-C stops.";

pub fn of_one(entrance: &Entrance, summary: &ShareSummary) -> String {
    let place = match entrance.listen {
        Some(address) => format!("on {address}"),
        None => "through `postern share --all`".to_owned(),
    };
    let mut lines =
        vec![format!("{BOLD}Sharing {}{BOLD:#} {place}", escape(&summary.repository_name))];
    lines.extend(describe_exposure(summary));
    lines.push(format!("\n{}\n", tasks::describe_ways_in(&summary.ways_in)));

    let about_token = match entrance.token {
        Some(_) => "The token is shown only this once. `postern token add NAME` makes another.",
        None => {
            "Set POSTERN_TOKEN to a token that you have, or make one with `postern token add NAME`."
        }
    };
    let about_tasks =
        "`postern task add NAME TITLE` hands out a task, with a branch and a token of its own.";
    let about_waiting = match entrance.listen {
        Some(_) => WAITING,
        None => "That is running already, and prints the submissions.",
    };
    lines.extend([about_token, about_tasks, about_waiting].map(str::to_owned));
    lines.join("\n")
}

fn describe_exposure(summary: &ShareSummary) -> Vec<String> {
    let scope = &summary.scope;
    let mut lines = Vec::new();
    if !scope.write.is_empty() {
        let now = if summary.writable_branches.is_empty() {
            "none that every token can read".to_owned()
        } else {
            escape(&some_of(&summary.writable_branches))
        };
        lines.push(format!("  write  {} (now {now})", list(&scope.write)));
    }
    if !scope.read.is_empty() {
        lines.push(format!("  read   {}", list(&scope.read)));
    }
    if scope.tags {
        lines.push("  tags   those that point into their history".to_owned());
    }
    lines.push(
        "Agents can read these branches and their whole history, and nothing else.".to_owned(),
    );
    if let Some(branch) = &summary.branch_to_suggest {
        lines
            .push(format!("To let them follow {0} too, add `--read {0}`.", quote(branch.as_str())));
    }
    if summary.holds_everything {
        lines.push("Every submission is held for your review.".to_owned());
    }
    lines
}

pub fn of_all(listing: &SavedListing) -> String {
    let mut rows = Vec::new();
    for served in &listing.repositories {
        rows.push((&served.name, escape(&served.git_url)));
    }
    for unavailable in &listing.unavailable {
        rows.push((&unavailable.name, "not shared yet: see the warning".to_owned()));
    }
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    let shared_count = listing.repositories.len();
    let mut lines = vec![format!(
        "{BOLD}Sharing {shared_count} of {} saved{BOLD:#} on {}",
        rows.len(),
        listing.listen
    )];
    for (name, words) in rows {
        lines.push(format!("  {name:width$}  {words}"));
    }
    lines.push(format!("MCP is at {}, where the token picks the repository.", listing.mcp_url));
    lines.push(WAITING.to_owned());
    lines.join("\n")
}
