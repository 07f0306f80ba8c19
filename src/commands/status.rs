//! `postern status`: the morning view. What needs the owner comes first, then what is in progress, then what is done.

use std::collections::HashSet;

use anstyle::Style;
use postern_relay::{
    BranchStatus, Depth, Owner, Paused, Reach, Repository, Running, Status, Submission,
};
use postern_tasks::{Task, TaskState};
use postern_text::{count, escape, list, quote, some_of};
use serde_json::{Value, json};

use super::RepoArg;
use crate::error::Result;
use crate::hints;
use crate::label::Label;
use crate::settings::Settings;
use crate::settings::saved::List;
use crate::terminal::{self, BOLD, WARNING};
use crate::{disturbed, secrets, submissions, tasks};

/// Show what needs you, how each task stands, and what is shared
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern status\n  postern status --all")]
pub struct Args {
    /// Cover every repository that `postern share --save` has saved
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    if args.all {
        repo.refuse_with_all()?;
        return show_all(args.json);
    }
    let repository = repo.open()?;
    let overview = read(&repository, &Settings::load_or_warn(&repository), &Label::default())?;
    match args.json {
        true => terminal::print_json(&as_json(&overview)),
        false => terminal::print(sections(&repository, &overview)?.join("\n\n")),
    }
}

/// All that is shown of one repository.
struct Overview {
    status: Status,
    tasks: Vec<Task>,
    /// What the running shares keep from agents.
    paused: Paused,
}

/// A repository that can't be read is reported, and the rest are still shown.
fn show_all(json: bool) -> Result<()> {
    let (mut values, mut texts) = (Vec::new(), Vec::new());
    for saved in List::load()?.at_least_one()? {
        let (label, path) = (Label::of(&saved.name), saved.path.to_string_lossy());
        let shown = saved.open().and_then(|repository| {
            let settings = Settings::load(&repository).map_err(|error| label.report_as_warning(error));
            let is_left_out = settings.is_err();
            let overview = read(&repository, &settings.unwrap_or_default(), &label)?;
            let mut sections = sections(&repository, &overview)?;
            if Owner::of(&repository).is_busy() {
                sections.push("It is busy just now: another Postern has its lock.".to_owned());
            }
            if is_left_out {
                sections.push("Its settings can't be used, so `postern share --all` leaves it out: see the warning.".to_owned());
            }
            Ok((as_json(&overview), sections.join("\n").replace("\n\n", "\n")))
        });
        let (mut value, text) = shown.unwrap_or_else(|error| {
            let value = json!({"error": error.to_string()});
            label.report_as_warning(error);
            (value, "It can't be read: see the warning.".to_owned())
        });
        (value["name"], value["path"]) = (json!(saved.name), json!(path));
        values.push(value);
        texts.push(format!("{BOLD}{}{BOLD:#}  {}\n{}", saved.name, escape(&path), indented(&text)));
    }
    match json {
        true => terminal::print_json(&json!({"repositories": values})),
        false => terminal::print(format_args!(
            "{}\n\nRun a command in its repository, or give it that path with --repo.",
            texts.join("\n\n")
        )),
    }
}

fn read(repository: &Repository, settings: &Settings, label: &Label) -> Result<Overview> {
    let status = Owner::of(repository).status()?;
    // What is held must show whatever has become of the tasks.
    let tasks = list_tasks(repository, settings).map_err(|error| label.report_as_warning(error));
    let mut paused = Paused::default();
    let mut shares: Vec<_> = status.shares.iter().map(|running| &running.share).collect();
    shares.dedup();
    for share in shares {
        paused.include(Owner::of(repository).paused_in(share, &settings.policy.exempt_paths)?);
    }
    Ok(Overview { status, tasks: tasks.unwrap_or_default(), paused })
}

fn sections(repository: &Repository, overview: &Overview) -> Result<Vec<String>> {
    let Overview { status, tasks, paused } = overview;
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
    add(WARNING, "Kept from agents, for a likely secret", describe_paused(paused));
    add(BOLD, "Waiting for you", describe_waiting(&status.waiting));
    let with_step =
        |task: &&Task| indented(&format!("{}{}", tasks::describe(task), next_step(task)));
    add(BOLD, "Tasks that need you", urgent.iter().map(with_step).collect());
    add(
        BOLD,
        "In progress",
        in_state(TaskState::Open).map(|task| indented(&tasks::describe(task))).collect(),
    );
    add(BOLD, "Done", describe_done(&rest));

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

    if status.waiting.is_empty()
        && status.disturbed.is_empty()
        && paused.is_empty()
        && urgent.is_empty()
    {
        sections.insert(0, "Nothing is held, and no task needs you.".to_owned());
    }
    let shares: Vec<_> = status.shares.iter().map(describe_share).collect();
    sections.push(if shares.is_empty() {
        "Nothing is being shared. `postern share` starts.".to_owned()
    } else {
        shares.join("\n")
    });
    Ok(sections)
}

/// A look at a repository that Postern has never been used in leaves nothing behind.
fn list_tasks(repository: &Repository, settings: &Settings) -> Result<Vec<Task>> {
    if !repository.state_folder().exists() {
        return Ok(Vec::new());
    }
    Ok(settings.tasks(repository)?.list()?)
}

fn as_json(Overview { status, tasks, paused }: &Overview) -> Value {
    let share = |Running { share, review, reach: Reach { address, tunnel_for }, .. }: &Running| {
        let mut value = json!({
            "write": share.write,
            "read": share.read,
            "history": share.depth == Depth::History,
            "review": review,
            "gitUrl": address.as_ref().map(|it| &it.git_url),
            "mcpUrl": address.as_ref().map(|it| &it.mcp_url),
        });
        if share.tags {
            value["tags"] = true.into();
        }
        if let Some(branch) = tunnel_for {
            value["connected"] = json!(branch);
        }
        value
    };
    let branch = |it: &BranchStatus| json!({"name": it.branch, "head": it.tip, "ahead": it.ahead, "behind": it.behind});
    Value::from_iter([
        ("shares", Value::from_iter(status.shares.iter().map(share))),
        ("branches", status.branches.iter().map(branch).collect()),
        ("held", status.waiting.iter().map(submissions::as_json).collect()),
        ("disturbed", status.disturbed.iter().map(disturbed::as_json).collect()),
        ("paused", secrets::as_json(paused)),
        ("tasks", tasks.iter().map(tasks::as_json).collect()),
    ])
}

fn indented(text: &str) -> String {
    format!("  {}", text.replace('\n', "\n  "))
}

fn describe_paused(paused: &Paused) -> Vec<String> {
    if paused.is_empty() {
        return Vec::new();
    }
    let lines = secrets::describe(paused)
        .into_iter()
        .chain([format!("To go on, {}.", hints::REMOVE_OR_ALLOW_SECRET)]);
    lines.map(|line| indented(&line)).collect()
}

fn describe_done(tasks: &[&Task]) -> Vec<String> {
    let groups = [
        (TaskState::Merged, false, "`postern prune` clears them away"),
        (TaskState::Merged, true, "their branches stay until you delete them"),
        (TaskState::Closed, false, "`postern task list` shows them"),
    ];
    let mut lines = Vec::new();
    for (state, is_kept, step) in groups {
        let group =
            tasks.iter().filter(|task| task.state() == state && task.kept.is_some() == is_kept);
        let names = some_of(group.map(|task| task.name()));
        if !names.is_empty() {
            lines.push(format!("  {state}: {}; {step}", escape(&names)));
        }
    }
    lines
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
    let review =
        (task.state() == TaskState::Ready && task.held.is_empty() && task.merged_on().is_none())
            .then(|| format!("`postern diff {name}`, then comment or merge"));
    let steps = list(read.into_iter().chain(review));
    if steps.is_empty() { steps } else { format!("\n    {steps}") }
}

fn describe_share(Running { share, review, reach, .. }: &Running) -> String {
    let review = if *review { ", holding everything for review" } else { "" };
    if let Some(branch) = &reach.tunnel_for {
        return format!(
            "{BOLD}Serving{BOLD:#} {} in a sandbox, through `postern connect`{review}",
            escape(branch.as_str())
        );
    }
    let reach = match (share.depth, &reach.address) {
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
        "{BOLD}Sharing{BOLD:#} {}, {reach}{review}",
        list(parts.map(|(names, access)| format!("{} to {access}", escape(&names)))),
    )
}

fn describe_branch(status: &BranchStatus) -> String {
    let merge = format!("git merge {}", quote(status.branch.as_str()));
    let behind =
        if status.behind > 0 { format!(", {} behind", status.behind) } else { String::new() };
    format!("{} ahead{behind}: {merge}", count(status.ahead, "commit"))
}
