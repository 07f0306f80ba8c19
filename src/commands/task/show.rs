//! `postern task show`: the description, then all that has been said and done, then the checks.

use bytesize::ByteSize;
use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::views::CheckView;
use postern_tasks::CheckState;
use postern_text::{escape, set_apart};

use crate::tasks;
use crate::terminal::{self, BOLD};

/// How much of the end of a failed check's log is shown. JSON has all that is kept.
const MAX_LOG_LINES: usize = 30;

pub fn run(workspace: &Workspace, name: &str, json: bool) -> Result<()> {
    let branch = workspace.branch_of_task(name)?;
    let details = workspace.task_details(&branch)?;
    if json {
        return terminal::print_json(&details);
    }
    let mut parts = vec![tasks::describe(&details.task)];
    if !details.body.is_empty() {
        parts.push(set_apart('|', &details.body));
    }
    parts.extend(details.entries.iter().map(tasks::describe_entry));
    for check in &details.task.checks {
        parts.extend(describe_failure(check));
        parts.extend(tasks::describe_lacks(&check.lacks));
    }
    if details.sandbox_bytes > 0 {
        parts.push(format!("Its sandbox takes {} of disk.", ByteSize(details.sandbox_bytes)));
    }
    terminal::print(parts.join("\n\n"))?;
    workspace.mark_read(&branch, details.cursor)
}

/// `None` unless the check has failed, and printed something.
fn describe_failure(check: &CheckView) -> Option<String> {
    let lines: Vec<_> = check.output.as_ref()?.lines().collect();
    if check.state != CheckState::Failed || lines.is_empty() {
        return None;
    }
    let end = lines[lines.len().saturating_sub(MAX_LOG_LINES)..].join("\n");
    Some(format!(
        "{BOLD}The end of what {} printed{BOLD:#}\n{}",
        escape(&check.name),
        set_apart('|', &end)
    ))
}
