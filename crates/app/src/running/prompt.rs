//! The words that wake an agent. Whatever anyone else wrote is in an indented block, as in all that agents read.
//!
//! Commands are spelt out here, since some agents follow no order that comes in a tool's output.

use postern_relay::{Id, redact};
use postern_server::tasks::markdown::{block, section};
use postern_tasks::{Task, TaskEntry, TaskEntryKind, Tasks};
use postern_text::{count, list, quote, some_of};

use super::memory::{Feedback, Memory};
use crate::error::Result;

/// How much of the end of the conversation a new session is given.
const MAX_HISTORY_SIZE: usize = 64 << 10;

pub struct Prompt {
    pub text: String,
    /// Why the agent is woken, in a few words for the owner.
    pub reasons: String,
}

/// Joins all that is pending into one prompt.
pub fn compose(
    tasks: &Tasks,
    task: &Task,
    memory: &Memory,
    is_in_own_sandbox: bool,
) -> Result<Prompt> {
    let after = if memory.is_briefed { memory.answered_up_to } else { 0 };
    let entries = tasks.read(&task.branch, after, usize::MAX)?.entries;
    let mut parts = Vec::new();
    if !memory.is_briefed {
        parts.push(briefing(task, is_in_own_sandbox));
        parts.extend(history(&entries, memory.answered_up_to));
    }
    if memory.is_in_turn {
        parts.push(
            "Your last turn was cut off, so you may have seen some of this before. `git status` and `git log` show how far you got.\n"
                .to_owned(),
        );
    }

    let mut news = Vec::new();
    let mut reasons = Vec::new();
    let mut comments = 0;
    for feedback in &memory.pending {
        let (text, reason) = match feedback {
            Feedback::Task => {
                reasons.push("the task".to_owned());
                continue;
            }
            Feedback::Entry(id) | Feedback::Hold { entry: id, .. } => {
                let Some(entry) = entries.iter().find(|entry| entry.id == *id) else {
                    continue;
                };
                if entry.kind == TaskEntryKind::Comment {
                    comments += 1;
                    news.push(section(entry));
                    continue;
                }
                about_decision(entry, task)
            }
            Feedback::BranchMoved { from, to } => about_move(task, *from, *to),
            Feedback::Conflict { paths } => about_conflict(task, paths),
            Feedback::ParentMoved => about_parent(task),
            Feedback::FailedCheck { name, output } => about_failure(name, output.as_deref()),
            Feedback::Leftovers(listing) => about_leftovers(listing),
            Feedback::NotPushed(output) => about_push(task, output),
        };
        news.push(text);
        reasons.push(reason);
    }
    if comments > 0 {
        reasons.insert(0, count(comments, "comment"));
    }
    if !news.is_empty() {
        parts.push("## What is new\n".to_owned());
        parts.extend(news);
        parts.push(
            "Deal with this, commit, and end your turn with your answer to the owner.\n".to_owned(),
        );
    }
    Ok(Prompt { text: redact(&parts.join("\n")), reasons: list(reasons) })
}

fn base_of(task: &Task) -> String {
    quote(&format!("origin/{}", task.base.as_ref().map_or("HEAD", |base| base.as_str())))
}

fn briefing(task: &Task, is_in_own_sandbox: bool) -> String {
    let mut text = format!("# Your task\n\n{}", block(task.title()));
    let body = task.body();
    if !body.is_empty() {
        text += &format!("\n{}", block(&body));
    }
    text += &format!(
        "\n## How to work\n\n\
         - You are in a Git clone, on the branch {}. It will be merged into {}, which `git fetch` brings up to date.\n\
         - Commit your work on that branch. You needn't push: when your turn ends, your commits go to the owner for review.\n\
         - The owner reads only your last message. End with a short account of what you did or, if you can't go on, your question.\n\
         - Never wait or poll for an answer. Comments, failed checks and conflicts will come as later prompts.\n",
        task.branch,
        base_of(task)
    );
    if let Some(parent) = task.awaited_parent() {
        text += &format!(
            "- Your task comes after the one on {}, which is merged first. Its commits are not yours: leave them as they \
             are, and rebase only when a prompt gives you the command.\n",
            quote(&format!("origin/{}", parent.branch))
        );
    }
    if is_in_own_sandbox {
        text += "- You are in a sandbox, which reaches only the hosts that the owner allows. If you need another, say so.\n";
    }
    text
}

/// For a session that doesn't remember them: the newest comments that have been answered, and the answers.
fn history(entries: &[TaskEntry], answered_up_to: u64) -> Option<String> {
    let mut sections = Vec::new();
    let mut size = 0;
    for entry in entries.iter().rev().filter(|entry| entry.kind == TaskEntryKind::Comment) {
        if entry.id <= answered_up_to || entry.author.agent().is_some() {
            let section = section(entry);
            size += section.len();
            if size > MAX_HISTORY_SIZE {
                break;
            }
            sections.push(section);
        }
    }
    if sections.is_empty() {
        return None;
    }
    sections.reverse();
    Some(format!(
        "## What has been said so far\n\nWork has begun, and `git log` shows it. All of this has been dealt with.\n\n{}",
        sections.join("\n")
    ))
}

fn about_decision(entry: &TaskEntry, task: &Task) -> (String, String) {
    let own = quote(&format!("origin/{}", task.branch));
    let (advice, reason) = match entry.kind {
        TaskEntryKind::Held => (
            "It is saved, and waits for the owner to accept it. If you meant those changes, there is nothing to do.".to_owned(),
            "a hold",
        ),
        TaskEntryKind::Rejected => (
            format!(
                "Its commits must not be sent again. Take them off your branch with `git reset --soft {own}`, drop what was \
                 turned down, and commit the rest afresh."
            ),
            "a rejection",
        ),
        TaskEntryKind::Undone => ("Don't make that change again.".to_owned(), "an undone submission"),
        TaskEntryKind::Edited => ("See that your work does what the task now asks.".to_owned(), "your edit"),
        TaskEntryKind::Retargeted if task.awaited_parent().is_some() => {
            ("Go on with the task.".to_owned(), "another task to come after")
        }
        TaskEntryKind::Retargeted => (how_to_catch_up(task), "another base"),
        _ => ("Go on with the task.".to_owned(), "the task's reopening"),
    };
    (format!("{}\n{advice}\n", section(entry)), reason.to_owned())
}

fn about_move(task: &Task, from: Id, to: Id) -> (String, String) {
    let text = format!(
        "### The owner has changed {} by hand\n\n\
         Read the change with `git diff {from} {to}`, and keep it. It has been brought into your clone, unless this prompt \
         says otherwise.\n",
        task.branch
    );
    (text, "your commit".to_owned())
}

fn how_to_catch_up(task: &Task) -> String {
    let command =
        task.command_to_catch_up().unwrap_or_else(|| format!("git rebase {}", base_of(task)));
    format!(
        "Run `git fetch` and `{command}`, and resolve each conflict so that both sides' changes are kept."
    )
}

fn about_conflict(task: &Task, paths: &[String]) -> (String, String) {
    let text = format!(
        "### Your work conflicts with its base\n\nIn:\n\n{}\n{}\n",
        block(&some_of(paths)),
        how_to_catch_up(task)
    );
    (text, "a conflict with the base".to_owned())
}

fn about_parent(task: &Task) -> (String, String) {
    let name = task.parent.as_ref().map_or("", |parent| &parent.name);
    let (change, reason) = match task.awaited_parent() {
        Some(_) => ("revised", format!("the revision of {name}")),
        None => ("merged", format!("the merge of {name}")),
    };
    let text = format!(
        "### The task before yours has been {change}\n\n{} Then see that your work still fits.\n",
        how_to_catch_up(task)
    );
    (text, reason)
}

fn about_failure(name: &str, output: Option<&str>) -> (String, String) {
    let mut text = format!(
        "### A check has failed\n\nThe owner's check ran on your work merged into its base:\n\n{}",
        block(name)
    );
    text += &match output {
        Some(output) => format!("\nThe end of its output:\n\n{}", block(output)),
        None => {
            "\nIts output is not shown to you, so run the project's tests yourself.\n".to_owned()
        }
    };
    let remark =
        if output.is_some() { "" } else { " (without its output, which `show_output` would give)" };
    (text, format!("the failure of {name}{remark}"))
}

fn about_leftovers(listing: &str) -> (String, String) {
    let text = format!(
        "### You have left work behind\n\n{}\n\
         The owner sees only commits on the task's branch. Commit there what belongs to the task, and remove the rest.\n",
        block(listing)
    );
    (text, "work that it left behind".to_owned())
}

fn about_push(task: &Task, output: &str) -> (String, String) {
    let text = format!(
        "### Your commits can't be sent to {} as they are\n\n{}",
        task.branch,
        block(output)
    );
    (text, "a push that failed".to_owned())
}
