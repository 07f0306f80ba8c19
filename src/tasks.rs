//! A task, its conversation and its checks on a terminal.

use postern_app::invitation::WaysIn;
use postern_app::views::{TaskProgress, TaskView};
use postern_sandbox::Lack;
use postern_tasks::{Author, Check, CheckState, TaskEntry, TaskEntryKind, TaskState};
use postern_text::{age, count, escape, list, local_time, set_apart, some_of};

use crate::runs;
use crate::terminal::{self, BOLD, ERROR, GOOD, WARNING};

/// Returns its name, state and title, and under them a line of facts.
pub fn describe(task: &TaskView) -> String {
    let style = match task.state {
        TaskState::Ready => WARNING,
        TaskState::Merged => GOOD,
        TaskState::Open | TaskState::Closed => BOLD,
    };
    let mut lines = vec![facts(task).join("; ")];
    if let Some(run) = &task.run
        && !task.is_over()
    {
        lines.extend(runs::describe(run, &task.name));
    }
    format!(
        "{BOLD}{}{BOLD:#}  {style}{}{style:#}  {}\n    {}",
        escape(&task.name),
        task.state,
        escape(&task.title),
        lines.join("\n    ")
    )
}

fn facts(task: &TaskView) -> Vec<String> {
    let mut facts = Vec::new();
    let agent = task.agent.as_ref().map(|agent| format!("agent {agent}"));
    let activity = list(agent.into_iter().chain(task.active_at.map(age)));
    if !activity.is_empty() {
        facts.push(activity);
    }
    facts.extend(parent_fact(task));
    facts.extend(progress_facts(task));
    if task.has_lost_work && !task.is_over() {
        let way_back =
            if task.has_unmerged_work() { "merge it again" } else { "ask its agent to redo that" };
        facts.push(format!("{WARNING}its base lacks work that was merged{WARNING:#}: {way_back}, or `postern task close` it"));
    }
    for held in &task.held {
        let commits = count(held.commits.len(), "commit");
        facts.push(format!(
            "{WARNING}submission {} is held{WARNING:#}, with {commits}",
            held.number
        ));
    }
    if task.unread > 0 {
        facts.push(format!("{WARNING}{}{WARNING:#}", count(task.unread, "unread comment")));
    }
    facts
}

fn parent_fact(task: &TaskView) -> Option<String> {
    if task.is_over() {
        return None;
    }
    let parent = escape(task.after.as_ref()?);
    if task.is_parent_dropped {
        return Some(format!("{ERROR}after {parent}, which was dropped{ERROR:#}"));
    }
    if task.is_behind_parent {
        return Some(format!("after {parent}, and {WARNING}behind it{WARNING:#}"));
    }
    Some(format!("after {parent}"))
}

fn describe_size(task: &TaskView) -> String {
    let commits = count(task.commits, "commit");
    let files = count(task.size.files as usize, "file");
    format!("{commits}, {files}, +{} -{}", task.size.additions, task.size.deletions)
}

fn progress_facts(task: &TaskView) -> Vec<String> {
    let fact = match task.progress {
        TaskProgress::Ahead => return work_facts(task),
        TaskProgress::InBase if task.state == TaskState::Merged => {
            task.base.as_ref().map(|base| format!("in {}", escape(base.as_str())))
        }
        TaskProgress::InRemoteBase => task.merged_on.as_ref().map(|remote| {
            format!(
                "{WARNING}{} has all of it{WARNING:#}: `git pull` brings that here",
                escape(remote)
            )
        }),
        TaskProgress::Pruned if task.commits > 0 => {
            Some(format!("{}; pruned", describe_size(task)))
        }
        TaskProgress::Pruned => Some("pruned".to_owned()),
        TaskProgress::BranchDeleted => Some("its branch has been deleted".to_owned()),
        TaskProgress::NoBase => {
            Some(format!("{ERROR}it has no base{ERROR:#}: `postern task retarget` gives it one"))
        }
        TaskProgress::NoCommits if task.held.is_empty() && !task.has_lost_work => {
            Some("no commits yet".to_owned())
        }
        TaskProgress::InBase | TaskProgress::NoCommits | TaskProgress::OnlyHeldWork => None,
    };
    Vec::from_iter(fact)
}

fn work_facts(task: &TaskView) -> Vec<String> {
    let mut facts = vec![describe_size(task)];
    for (state, style, word) in [
        (CheckState::Failed, ERROR, "failed"),
        (CheckState::Running, WARNING, "running"),
        (CheckState::NotRun, BOLD, "not run"),
        (CheckState::Passed, GOOD, "passed"),
    ] {
        let names = task.checks_in(state);
        if !names.is_empty() {
            facts.push(format!("{} {style}{word}{style:#}", escape(&list(names))));
        }
    }
    for check in &task.checks {
        if check.failed_on_older_base {
            facts.push(format!(
                "{} {ERROR}failed before the base moved{ERROR:#}",
                escape(&check.name)
            ));
        }
    }
    if task.conflicts {
        let paths = escape(&some_of(&task.conflicting_paths));
        facts.push(format!("{ERROR}would conflict{ERROR:#} in {paths}"));
    }
    facts
}

pub fn describe_entry(entry: &TaskEntry) -> String {
    let author = match &entry.author {
        Author::Owner => format!("{BOLD}you{BOLD:#}"),
        agent => format!("{WARNING}agent {agent}{WARNING:#}"),
    };
    let mut text = format!("{}  {author} {}", local_time(entry.at), entry.action());
    if entry.is_resolved {
        text += " (resolved)";
    }
    if let Some(location) = &entry.place {
        text += &format!(", on {}", escape(&location.lines.to_string()));
        if location.is_removed {
            text += " (lines that the task removes)";
        } else if location.is_outdated {
            text += " (outdated)";
        }
        text += &format!("\n{}", set_apart('>', &location.quote));
    }
    if entry.text.is_empty() {
        return text;
    }
    match entry.kind {
        TaskEntryKind::Landed
        | TaskEntryKind::BranchChanged
        | TaskEntryKind::CheckPassed
        | TaskEntryKind::CheckFailed => {
            format!("{text}: {}", escape(&entry.text))
        }
        _ => format!("{text}\n{}", set_apart('|', &entry.text)),
    }
}

pub fn check_verdict(check: &Check, failure: Option<&str>) -> String {
    match failure {
        None => format!("{} {GOOD}passed{GOOD:#}", escape(&check.name)),
        Some(failure) => format!("{} {ERROR}failed{ERROR:#} ({failure})", escape(&check.name)),
    }
}

/// Returns `None` if nothing was lacking.
pub fn describe_lacks(lacks: &[Lack]) -> Option<String> {
    if lacks.is_empty() {
        return None;
    }
    let mut text = "Its sandbox lacked this, which may matter:".to_owned();
    for lack in lacks {
        text += &format!("\n  - {}", escape(&lack.what));
    }
    let settings: Vec<&String> = lacks.iter().filter_map(|lack| lack.setting.as_ref()).collect();
    if !settings.is_empty() {
        text += "\nTo bring it, if you trust the task's code with it, put under [sandbox] in the settings:";
    }
    for setting in settings {
        text += &format!("\n  {BOLD}{}{BOLD:#}", escape(setting));
    }
    Some(text)
}

pub fn note_lacks(lacks: &[Lack]) {
    if let Some(text) = describe_lacks(lacks) {
        terminal::note(text);
    }
}

pub fn describe_ways_in(ways_in: &WaysIn) -> String {
    format!(
        "{BOLD}Clone{BOLD:#}\n  {}\n{BOLD}MCP entry{BOLD:#}\n  {}",
        ways_in.clone_command, ways_in.mcp_entry
    )
}
