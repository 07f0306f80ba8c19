//! The text of a status. What needs the owner comes first, then what is in progress, then what is done.

use anstyle::Style;
use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::views::{BranchView, Need, PausedView, ShareView, StatusView, TaskView};
use postern_relay::Submission;
use postern_tasks::TaskState;
use postern_text::{count, escape, list, quote, some_of};

use crate::terminal::{BOLD, WARNING};
use crate::{hints, submissions, tasks};

pub fn sections(workspace: &Workspace, status: &StatusView) -> Result<Vec<String>> {
    let inbox = &status.inbox;
    let mut needing_you = Vec::new();
    let mut in_progress = Vec::new();
    let mut done = Vec::new();
    for task in inbox.active_tasks() {
        if task.needs.is_some() {
            needing_you.push(indented(&with_next_steps(task)));
        } else if task.is_over() {
            done.push(task);
        } else {
            let mut text = tasks::describe(task);
            if task.run.is_none() && !task.has_listener(&inbox.shares) {
                text += &format!(
                    "\n    nobody is listening: `postern run {}` starts an agent",
                    quote(&task.name)
                );
            }
            in_progress.push(indented(&text));
        }
    }
    for broken in &inbox.broken_tasks {
        needing_you.push(indented(&format!(
            "{} can't be read: see the warning",
            escape(broken.branch.as_str())
        )));
    }
    let disturbed = inbox.disturbed.iter().map(|landing| indented(&landing.to_string())).collect();
    let current_branch = match workspace.repository().current_branch()? {
        Some(branch) => escape(branch.as_str()),
        None => "HEAD".to_owned(),
    };

    let mut sections = Vec::new();
    if status.needs_you == 0 {
        sections.push("Nothing is held, and no task needs you.".to_owned());
    }
    if inbox.tasks_error.is_some() {
        sections.push("The tasks can't be read: see the warning.".to_owned());
    }
    sections.extend(section(WARNING, "Landed, then disturbed by a Git command", disturbed));
    sections.extend(section(
        WARNING,
        "Kept from agents, for a likely secret",
        describe_paused(&inbox.paused),
    ));
    sections.extend(section(BOLD, "Waiting for you", describe_held(&inbox.held)));
    sections.extend(section(BOLD, "Tasks that need you", needing_you));
    sections.extend(section(BOLD, "In progress", in_progress));
    sections.extend(section(
        BOLD,
        "Stacks, in the order of merging",
        describe_stacks(&inbox.stacks()),
    ));
    sections.extend(section(BOLD, "Done", describe_done(&done)));
    let heading = format!("Other branches, against {current_branch}");
    sections.extend(section(BOLD, &heading, describe_branches(&status.other_branches())));
    if inbox.shares.is_empty() {
        sections.push(
            "Nothing is being shared. To serve agents on a port, run `postern share`.".to_owned(),
        );
    }
    // A run is shown with its task.
    let is_of_run = |share: &ShareView| {
        let mut running =
            inbox.tasks.iter().filter(|task| task.run.as_ref().is_some_and(|run| run.is_live));
        running.any(|task| share.connected.as_ref() == Some(&task.branch))
    };
    let shares: Vec<String> =
        inbox.shares.iter().filter(|share| !is_of_run(share)).map(describe_share).collect();
    if !shares.is_empty() {
        sections.push(shares.join("\n"));
    }
    Ok(sections)
}

pub fn indented(text: &str) -> String {
    format!("  {}", text.replace('\n', "\n  "))
}

/// `None` if there is nothing to put under the heading.
fn section(style: Style, heading: &str, items: Vec<String>) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    Some(format!("{style}{heading}{style:#}\n{}", items.join("\n")))
}

fn describe_paused(paused: &PausedView) -> Vec<String> {
    if paused.is_empty() {
        return Vec::new();
    }
    let mut lines: Vec<_> = paused.lines.iter().map(|line| indented(line)).collect();
    lines.push(indented(&format!("To go on, {}.", hints::REMOVE_OR_ALLOW_SECRET)));
    lines
}

fn describe_held(held: &[Submission]) -> Vec<String> {
    let number = match held {
        [] => return Vec::new(),
        [only] => only.number.to_string(),
        _ => "N".to_owned(),
    };
    let mut lines: Vec<_> = held.iter().map(submissions::describe).collect();
    lines.push(format!(
        "\nRead with `postern diff {number}`, then `postern accept {number}` or `postern reject {number} --reason TEXT`."
    ));
    lines
}

fn with_next_steps(task: &TaskView) -> String {
    let name = quote(&task.name);
    let mut steps = Vec::new();
    if task.unread > 0 || task.needs == Some(Need::FailedCheck) {
        steps.push(format!("`postern task show {name}`"));
    } else if task.needs == Some(Need::Question) {
        steps.push(format!("its agent has had no answer: `postern comment {name} TEXT`"));
    }
    if task.needs == Some(Need::FailedMerge) {
        steps.push(
            "the merge that you asked for didn't happen: `postern review` says why".to_owned(),
        );
    }
    if task.needs == Some(Need::RevokedToken) {
        steps.push(format!(
            "its token is revoked: `postern run {name}` or `postern connect {name}` makes another"
        ));
    }
    if task.pending_comments > 0 {
        let pending = count(task.pending_comments, "pending comment");
        steps.push(format!("send or delete your {pending} in `postern review`"));
    }
    if task.needs == Some(Need::Review) && task.merged_on.is_none() {
        steps.push(format!("`postern diff {name}`, then comment or merge"));
    }
    if task.needs == Some(Need::DroppedParent)
        && let Some(base) = &task.base
    {
        let base = quote(base.as_str());
        steps.push(format!(
            "`postern task retarget {name} {base}` goes on with only its own changes"
        ));
    }
    if steps.is_empty() {
        return tasks::describe(task);
    }
    format!("{}\n    {}", tasks::describe(task), list(steps))
}

fn describe_stacks(stacks: &[Vec<&TaskView>]) -> Vec<String> {
    let mut lines = Vec::new();
    for stack in stacks {
        let tasks: Vec<String> =
            stack.iter().map(|task| format!("{} ({})", escape(&task.name), task.state)).collect();
        lines.push(format!("  {}", tasks.join(" > ")));
    }
    lines
}

fn describe_done(done: &[&TaskView]) -> Vec<String> {
    let mut prunable = Vec::new();
    let mut kept = Vec::new();
    let mut closed = Vec::new();
    for task in done {
        if task.state == TaskState::Closed {
            closed.push(&task.name);
        } else if task.kept_because.is_some() {
            kept.push(&task.name);
        } else {
            prunable.push(&task.name);
        }
    }
    let mut lines = Vec::new();
    for (state, names, step) in [
        (TaskState::Merged, prunable, "`postern prune` clears them away"),
        (TaskState::Merged, kept, "their branches stay until you delete them"),
        (TaskState::Closed, closed, "`postern task list` shows them"),
    ] {
        if !names.is_empty() {
            lines.push(format!("  {state}: {}; {step}", escape(&some_of(names))));
        }
    }
    lines
}

fn describe_branches(branches: &[&BranchView]) -> Vec<String> {
    let widths = branches.iter().map(|branch| branch.name.as_str().chars().count());
    let width = widths.max().unwrap_or_default();
    let mut lines = Vec::new();
    for branch in branches {
        let name = branch.name.as_str();
        let mut distance = format!("{} ahead", count(branch.ahead, "commit"));
        if branch.behind > 0 {
            distance += &format!(", {} behind", branch.behind);
        }
        lines.push(format!("  {:width$}  {distance}: git merge {}", escape(name), quote(name)));
    }
    lines
}

fn describe_share(share: &ShareView) -> String {
    let review = if share.review { ", holding everything for review" } else { "" };
    if let Some(branch) = &share.connected {
        let branch = escape(branch.as_str());
        return format!(
            "{BOLD}Serving{BOLD:#} {branch} in a sandbox, through `postern connect`{review}"
        );
    }
    let mut access = Vec::new();
    if !share.write.is_empty() {
        access.push(format!("{} to write", escape(&list(&share.write))));
    }
    if !share.read.is_empty() {
        access.push(format!("{} to read", escape(&list(&share.read))));
    }
    let reach = match &share.git_url {
        _ if !share.history => "on stdio, from the tip on".to_owned(),
        Some(git_url) => format!("with history, at {git_url}"),
        None => "over HTTP, with history".to_owned(),
    };
    format!("{BOLD}Sharing{BOLD:#} {}, {reach}{review}", list(access))
}
