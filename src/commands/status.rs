//! `postern status`: the morning view. What needs the owner comes first, then what is in progress, then what is done.

use std::collections::HashSet;

use anstyle::Style;
use postern_relay::{
    BranchStatus, Depth, Owner, Repository, Running, Status, Submission, count, list, some_of,
};
use postern_tasks::{State, Task};
use postern_text::{escape, quote};
use serde_json::{Value, json};

use super::RepoArg;
use crate::error::Result;
use crate::settings::Settings;
use crate::terminal::{self, BOLD, WARNING};
use crate::{disturbed, submissions, tasks};

/// Show what needs you, how each task stands, and what is shared
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern status")]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let repository = repo.open()?;
    let settings =
        Settings::load(&repository).inspect_err(|error| terminal::warn(error)).unwrap_or_default();
    let status = Owner::of(&repository).status()?;
    // What is held must show whatever has become of the tasks.
    let tasks = list_tasks(&repository, &settings)
        .inspect_err(terminal::report_as_warning)
        .unwrap_or_default();
    if args.json {
        return terminal::print_json(&as_json(&status, &tasks));
    }

    let (urgent, rest): (Vec<_>, Vec<_>) = tasks
        .iter()
        .filter(|task| task.has_news())
        .partition(|task| task.awaits_answer() || !task.held.is_empty());
    let in_state = |state| rest.iter().copied().filter(move |task| task.state() == state);
    let mut sections = Vec::new();
    let mut add = |style: Style, heading: &str, items: Vec<String>| {
        sections.extend(
            (!items.is_empty()).then(|| format!("{style}{heading}{style:#}\n{}", items.join("\n"))),
        );
    };
    let disturbances = status.disturbed.iter().map(|it| indented(&disturbed::describe(it)));
    add(WARNING, "Landed, then disturbed by a Git command", disturbances.collect());
    add(BOLD, "Waiting for you", describe_waiting(&status.waiting));
    let with_step =
        |task: &&Task| indented(&format!("{}{}", tasks::describe(task), next_step(task)));
    add(BOLD, "Tasks that need you", urgent.iter().map(with_step).collect());
    add(
        BOLD,
        "In progress",
        in_state(State::Open).map(|task| indented(&tasks::describe(task))).collect(),
    );
    let done = [
        (State::Merged, "`postern prune` clears them away"),
        (State::Closed, "`postern task list` shows them"),
    ];
    let done = done.into_iter().filter(|(state, _)| in_state(*state).next().is_some()).map(
        |(state, step)| {
            format!("  {state}: {}; {step}", escape(&some_of(in_state(state).map(Task::name))))
        },
    );
    add(BOLD, "Done", done.collect());

    let shown: HashSet<_> = urgent.iter().chain(&rest).map(|task| &task.branch).collect();
    let others: Vec<_> =
        status.branches.iter().filter(|it| it.ahead > 0 && !shown.contains(&it.branch)).collect();
    let current = repository.current_branch()?.map_or("HEAD".to_owned(), |it| escape(it.as_str()));
    let width =
        others.iter().map(|it| it.branch.as_str().chars().count()).max().unwrap_or_default();
    let line = |it: &&BranchStatus| {
        format!("  {:width$}  {}", escape(it.branch.as_str()), describe_branch(it))
    };
    add(BOLD, &format!("Other branches, against {current}"), others.iter().map(line).collect());

    if status.waiting.is_empty() && status.disturbed.is_empty() && urgent.is_empty() {
        sections.insert(0, "Nothing is held, and no task needs you.".to_owned());
    }
    let shares: Vec<_> = status.shares.iter().map(describe_share).collect();
    sections.push(if shares.is_empty() {
        "Nothing is being shared. `postern share` starts.".to_owned()
    } else {
        shares.join("\n")
    });
    terminal::print(sections.join("\n\n"))
}

/// A look at a repository that Postern has never been used in leaves nothing behind.
fn list_tasks(repository: &Repository, settings: &Settings) -> Result<Vec<Task>> {
    if !repository.state_folder().exists() {
        return Ok(Vec::new());
    }
    Ok(settings.tasks(repository)?.list()?)
}

fn as_json(status: &Status, tasks: &[Task]) -> Value {
    let share = |Running { share, review, address }: &Running| {
        json!({
            "write": share.write,
            "read": share.read,
            "history": share.depth == Depth::History,
            "review": review,
            "gitUrl": address.as_ref().map(|it| &it.git_url),
            "mcpUrl": address.as_ref().map(|it| &it.mcp_url),
        })
    };
    let branch = |it: &BranchStatus| json!({"name": it.branch, "head": it.tip, "ahead": it.ahead, "behind": it.behind});
    Value::from_iter([
        ("shares", Value::from_iter(status.shares.iter().map(share))),
        ("branches", status.branches.iter().map(branch).collect()),
        ("held", status.waiting.iter().map(submissions::as_json).collect()),
        ("disturbed", status.disturbed.iter().map(disturbed::as_json).collect()),
        ("tasks", tasks.iter().map(tasks::as_json).collect()),
    ])
}

fn indented(text: &str) -> String {
    format!("  {}", text.replace('\n', "\n  "))
}

fn describe_waiting(waiting: &[Submission]) -> Vec<String> {
    let number = match waiting {
        [] => return Vec::new(),
        [only] => only.number.to_string(),
        _ => "N".to_owned(),
    };
    let advice = format!(
        "\nRead with `postern diff {number}`, then `postern accept {number}` or `postern reject {number} --reason TEXT`."
    );
    waiting.iter().map(submissions::describe).chain([advice]).collect()
}

fn next_step(task: &Task) -> String {
    let name = quote(task.name());
    let read = (task.unread > 0).then(|| format!("`postern task show {name}`"));
    let review = (task.state() == State::Ready && task.held.is_empty())
        .then(|| format!("`postern diff {name}`, then comment or merge"));
    let steps = list(read.into_iter().chain(review));
    if steps.is_empty() { steps } else { format!("\n    {steps}") }
}

fn describe_share(Running { share, review, address }: &Running) -> String {
    let reach = match (share.depth, address) {
        (Depth::Tip, _) => "on stdio, from the tip on".to_owned(),
        (Depth::History, None) => "over HTTP, with history".to_owned(),
        (Depth::History, Some(address)) => {
            format!("with history, at {}", address.git_url)
        }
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
    let behind =
        if status.behind > 0 { format!(", {} behind", status.behind) } else { String::new() };
    format!("{} ahead{behind}: {merge}", count(status.ahead, "commit"))
}
