//! What a running relay tells the owner, on stderr and through `on_submission` and `on_task`.

use std::collections::BTreeSet;

use postern_relay::{Event, Weakening};
use postern_server::tasks::json::Comment;
use postern_tasks::{Task, TaskEntry, TaskEntryKind};
use postern_text::{escape, list, local_time, quote};
use serde_json::json;

use crate::error::Error;
use crate::label::Label;
use crate::notice::Notices;
use crate::terminal::{GOOD, WARNING};
use crate::{disturbed, secrets, submissions, tasks};

pub fn tell(event: Event, label: &Label, notices: Option<&Notices>) {
    match event {
        Event::Submission(submission) => {
            let rules: BTreeSet<_> =
                submission.findings.iter().map(|finding| finding.cause.to_string()).collect();
            let why = if rules.is_empty() { String::new() } else { format!("  [{}]", list(rules)) };
            label.note(submissions::one_line(submission) + &why);
            notices.inspect(|notices| notices.send(submissions::as_json(submission)));
        }
        Event::Fault(error @ postern_relay::Error::Moved { .. }) => {
            label.report_as_warning(error.into())
        }
        Event::Fault(error) => label.warn(format_args!("a request failed: {}", Error::from(error))),
        Event::Created { branch, origin } => {
            label.note(escape(&format!("Created {branch} from {origin}.")));
        }
        Event::Weakened(weakening) => label.report_as_warning(warning_of(&weakening)),
        Event::KeptReview => label.note(
            "Every submission is held for your review, as last time. Start once with --no-review to end that.",
        ),
        Event::Paused(paused) => label.report_as_warning(secrets::as_warning(paused)),
        Event::Disturbed(landing) => label.warn(disturbed::describe(landing)),
    }
}

/// An agent has written a comment, or marked its task ready.
pub fn tell_of_task(task: &Task, entry: &TaskEntry, label: &Label, notices: Option<&Notices>) {
    let (time, name) = (local_time(entry.at), escape(task.name()));
    let (style, words) = match entry.kind {
        TaskEntryKind::Ready => (GOOD, task.title()),
        _ => (WARNING, &*entry.text),
    };
    let (kind, words) = (entry.kind.to_string(), escape(&format!("{words:.200}")));
    label.note(format_args!(
        "      {style}{kind:10}{style:#}  {time}  {}  task {name}  {words}",
        entry.author
    ));
    if let Some(notices) = notices {
        let mut event = tasks::as_json(task);
        event["event"] = kind.into();
        event["agent"] = entry.author.to_string().into();
        event["comment"] =
            json!((entry.kind == TaskEntryKind::Comment).then(|| Comment::of(entry)));
        notices.send(event);
    }
}

fn warning_of(
    Weakening { drops_review, dropped_read, wider_write, last_write }: &Weakening,
) -> Error {
    let (mut message, mut flags) =
        ("this share's flags are weaker than last time's".to_owned(), Vec::new());
    if *drops_review {
        message += "\nthe settings have stopped asking for review, so submissions land unread";
        flags.push("--review".to_owned());
    }
    if !dropped_read.is_empty() {
        message += &format!(
            "\nwithout --read, {} will be unshared, or writable if --write matches it",
            list(dropped_read)
        );
        flags
            .extend(dropped_read.iter().map(|branch| format!("--read {}", quote(branch.as_str()))));
    }
    if !wider_write.is_empty() {
        message += &format!("\nagents may now write {}", list(wider_write));
        flags.extend(
            last_write.iter().map(|pattern| format!("--write {}", quote(&pattern.to_string()))),
        );
    }
    let mut hint = "`postern share --save` makes flags last".to_owned();
    if !flags.is_empty() {
        hint = format!("if you didn't mean that, start again with {}\n{hint}", flags.join(" "));
    }
    Error::failed(message).hint(hint)
}
