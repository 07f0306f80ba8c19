//! A task as Markdown, for an agent that has only Git and curl.
//!
//! Whatever anyone wrote is in an indented block or a code span. So it is never markup, and none of it starts a line,
//! where it could pass for a heading with the owner's name.

use postern_tasks::TaskEntry;
use postern_text::{escape, escape_lines};

use super::reading::Reading;
use super::service::MAX_WAIT;

/// How many comments one push shows.
const MAX_COMMENTS_IN_A_PUSH: usize = 10;

pub fn block(text: &str) -> String {
    escape_lines(text).split('\n').map(|line| format!("    {line}\n")).collect()
}

fn span(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run + 1);
    let gap = if longest_run > 0 { " " } else { "" };
    format!("{fence}{gap}{}{gap}{fence}", escape(text))
}

/// The parts of an entry after its heading: paragraphs and blocks, each ending in a newline.
fn content(entry: &TaskEntry) -> Vec<String> {
    let mut parts = Vec::new();
    if let Some(place) = &entry.place {
        let since = match (place.is_removed, place.is_outdated) {
            (true, _) => " (where these lines were, which your work removes)",
            (false, true) => " (outdated: it has changed since)",
            (false, false) => "",
        };
        let heading = format!("On {}{since}:\n", span(&place.lines.to_string()));
        parts.extend([heading, block(&place.quote), "The comment:\n".to_owned()]);
    }
    if !entry.text.is_empty() {
        parts.push(block(&entry.text));
    }
    parts
}

/// An entry, under a heading that says who did what.
pub fn section(entry: &TaskEntry) -> String {
    let author = span(&entry.author.to_string());
    let action = entry.action();
    let remark = if entry.is_resolved { " (resolved by the owner)" } else { "" };
    let mut parts = vec![format!("### {author} {action}{remark}\n")];
    parts.extend(content(entry));
    parts.join("\n")
}

pub(crate) fn page(reading: &Reading, is_continued: bool) -> String {
    let Reading { conversation, details } = reading;
    let task = &details.summary;
    let cursor = conversation.cursor;
    let mut facts = format!("- Branch: {}\n- State: {}\n", span(&task.branch), task.state);
    if let Some(base) = &task.base {
        facts += &format!(
            "- Base: {}{}\n",
            span(base),
            if task.conflicts == Some(true) { ", with which it conflicts" } else { "" }
        );
    }
    if let Some(parent) = &task.after {
        facts += &format!("- Comes after: {}\n", span(parent));
    }
    facts.extend(
        task.held.iter().map(|number| format!("- Held for the owner: submission {number}\n")),
    );
    facts.extend(
        details
            .checks
            .iter()
            .map(|check| format!("- Check {}: {}\n", span(&check.name), check.state)),
    );
    facts += &format!("- Cursor: {cursor}\n");

    let mut parts = vec![format!("# Task: {}\n", span(&task.title)), facts];
    if !details.body.is_empty() && !is_continued {
        parts.extend(["## Description\n".to_owned(), block(&details.body)]);
    }
    parts.push("## Conversation\n".to_owned());
    for entry in &conversation.entries {
        parts.push(section(entry));
    }
    if conversation.entries.is_empty() {
        parts.push(if is_continued { "Nothing is new.\n" } else { "Nothing yet.\n" }.to_owned());
    }
    for check in &details.checks {
        if let Some(output) = check.output.as_ref().filter(|output| !output.is_empty()) {
            parts.extend([
                format!("## Output of {}\n", span(&check.name)),
                block(output.trim_end()),
            ]);
        }
    }
    parts.push(format!("## What to do\n\n{}\n", reading.next_step()));
    if conversation.task.is_over() && !conversation.has_more {
        return parts.join("\n");
    }
    parts.push(format!(
        "- Ask for review as you push: `git push -o ready -o comment='What I did'`\n\
         - Or with no push, POST to this address: `-d ready=true -d replyTo=ID --data-urlencode comment=TEXT`\n\
         - Read on, waiting if nothing is new: GET this address with `?after={cursor}&wait={}&round=1`, and count \
         `round` up as you repeat it\n",
        MAX_WAIT.as_secs()
    ));
    parts.join("\n")
}

/// The newest of these comments, as lines of a push's output.
pub(crate) fn for_push(comments: &[TaskEntry]) -> String {
    let (earlier, shown) = comments.split_at(comments.len().saturating_sub(MAX_COMMENTS_IN_A_PUSH));
    let mut text = String::new();
    if !earlier.is_empty() {
        text += &format!(
            "postern: {} earlier new comments are left out; GET this remote's address with /task\n",
            earlier.len()
        );
    }
    for comment in shown {
        text += &format!(
            "postern: {} {}\n{}",
            comment.author,
            comment.action(),
            content(comment).concat()
        );
    }
    text.replace('\t', "    ")
}
