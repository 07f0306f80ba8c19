//! `postern task show`: the description, then all that has been said and done, then the checks.

use postern_server::tasks::json::Details;
use postern_tasks::{Author, CheckState, Conversation, TaskEntry, TaskEntryKind, Tasks};
use postern_text::{escape, local_time, set_apart};
use serde_json::json;

use crate::error::Result;
use crate::tasks;
use crate::terminal::{self, BOLD, WARNING};

/// How much of the end of a failed check's log is shown. JSON has all that is kept.
const LOG_LINES: usize = 30;

pub fn run(tasks: &Tasks, name: &str, json: bool) -> Result<()> {
    let conversation = tasks.read(&tasks.branch_named(name)?, 0, usize::MAX)?;
    let Conversation { task, entries, .. } = &conversation;
    if json {
        let Details { body, comments, events, mut checks, .. } = Details::of(&conversation);
        for (shown, result) in checks.iter_mut().zip(&task.checks) {
            shown.output = tasks.log_of(result)?;
        }
        let mut value = tasks::as_json(task);
        (value["body"], value["checks"]) = (body.into(), json!(checks));
        (value["comments"], value["events"]) = (json!(comments), json!(events));
        return terminal::print_json(&value);
    }
    let mut parts = vec![tasks::describe(task)];
    parts.extend(
        Some(task.body()).filter(|body| !body.is_empty()).map(|body| set_apart('|', &body)),
    );
    parts.extend(entries.iter().map(describe));
    for result in task.checks.iter().filter(|it| it.state == CheckState::Failed) {
        let log = tasks.log_of(result)?.unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        if let end @ [_, ..] = &lines[lines.len().saturating_sub(LOG_LINES)..] {
            let name = escape(&result.check.name);
            parts.push(format!(
                "{BOLD}The end of what {name} printed{BOLD:#}\n{}",
                set_apart('|', &end.join("\n"))
            ));
        }
    }
    terminal::print(parts.join("\n\n"))?;
    Ok(tasks.mark_read(task, conversation.cursor)?)
}

pub fn describe(entry: &TaskEntry) -> String {
    let author = match &entry.author {
        Author::Owner => format!("{BOLD}you{BOLD:#}"),
        agent => format!("{WARNING}agent {agent}{WARNING:#}"),
    };
    let mut text = format!("{}  {author} {}", local_time(entry.at), entry.action());
    if entry.is_resolved {
        text += " (resolved)";
    }
    if let Some(place) = &entry.place {
        let remark = match (place.is_removed, place.is_outdated) {
            (true, _) => " (lines that the task removes)",
            (false, true) => " (outdated)",
            (false, false) => "",
        };
        text += &format!(", on {}{remark}", escape(&place.lines.to_string()));
        text += &format!("\n{}", set_apart('>', &place.quote));
    }
    match entry.kind {
        _ if entry.text.is_empty() => text,
        TaskEntryKind::Landed | TaskEntryKind::CheckPassed | TaskEntryKind::CheckFailed => {
            format!("{text}: {}", escape(&entry.text))
        }
        _ => format!("{text}\n{}", set_apart('|', &entry.text)),
    }
}
