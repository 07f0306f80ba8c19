//! A push: reading its refs, submitting each, passing its options to their tasks, and reporting to Git. It blocks.
//!
//! Postern speaks the `receive-pack` protocol itself, because Git's own program would move the refs.

use std::io::Read;

use postern_git::protocol::{Push, PushFault};
use postern_relay::{Agent, Branch, Code, Problem, Result};
use postern_tasks::Update;
use postern_text::nearest;

use super::refusal::with_hint;
use crate::messages::{self, Reader};
use crate::tasks::{TaskService, is_yes, markdown, warning_about};

const MAX_REFS: usize = 64;

/// What became of one ref: the number of the submission that landed, if one did, or its problem.
type RefOutcome = Result<Option<u64>, Problem>;

/// Returns Git's report. `body` may be left partly unread.
pub fn receive(
    tasks: &TaskService,
    agent: &Agent,
    body: &mut dyn Read,
    declared_size: Option<u64>,
) -> Result<Vec<u8>> {
    let relay = &*tasks.relay;
    let too_many_refs = || {
        let message = format!("a push may name at most {MAX_REFS} refs");
        Code::TooLarge.problem(message, "push fewer at a time, and no tags")
    };
    let push = match Push::read(body, relay.repository().hash()) {
        Ok(push) => push,
        Err(fault) => {
            relay.limits().check_declared_size(declared_size)?;
            return Err(match fault {
                PushFault::TooManyRefs => too_many_refs().into(),
                PushFault::Malformed => {
                    Code::Damaged.error("this is not a Git push", "use `git push`")
                }
            });
        }
    };
    // Git first sends an empty request, to see that a large one will be let in.
    if push.updates.is_empty() {
        return Ok(Vec::new());
    }
    let mut outcomes: Vec<RefOutcome> = Vec::new();
    if push.updates.len() > MAX_REFS {
        outcomes.resize(push.updates.len(), Err(too_many_refs()));
    } else {
        for outcome in relay.push(agent, &push.updates, body, declared_size) {
            outcomes.push(match outcome {
                Ok(outcome) => {
                    messages::receipt(outcome, Reader::Git).map(|receipt| receipt.number)
                }
                Err(error) => Err(relay.disclose(error)),
            });
        }
    }
    let mut about_tasks = String::new();
    for (update, outcome) in push.updates.iter().zip(&outcomes).take(MAX_REFS) {
        let is_saved = outcome.as_ref().err().is_none_or(|problem| problem.code == Code::Held);
        if let Some(branch) = Branch::from_reference(update.reference.as_bytes()) {
            about_tasks += &converse(tasks, agent, branch, &push.options, is_saved);
        }
    }
    about_tasks.extend(push.options.iter().filter_map(|option| misspelt(option)));
    report(&push, &outcomes, &about_tasks)
}

/// Returns a line about an option that is ignored, if it looks like one of Postern's.
fn misspelt(option: &str) -> Option<String> {
    let name = option.split('=').next().filter(|name| *name != "replyTo")?;
    let meant = nearest(name, ["ready", "comment", "reply-to"]).filter(|meant| *meant != name)?;
    Some(format!("postern: the option {name:.40} was ignored; did you mean {meant}?\n"))
}

/// Returns what `git push -o` asks of the task, if anything. Options that are meant for other servers are ignored.
fn update_in(options: &[String]) -> Result<Option<Update>> {
    let mut update = Update::default();
    let mut lines = Vec::new();
    for option in options {
        match option.split_once('=').unwrap_or((option, "")) {
            ("ready", value) => update.ready = is_yes(value),
            // Git allows no line break in an option, so each of several is a line.
            ("comment", line) => lines.push(line),
            ("reply-to" | "replyTo", id) => {
                let bad = |_| {
                    Code::InvalidInput.error("reply-to is not a comment's id", "give its number")
                };
                update.reply_to = Some(id.trim().parse().map_err(bad)?);
            }
            _ => {}
        }
    }
    if !lines.is_empty() {
        update.comment = Some(lines.join("\n"));
    }
    if !update.ready && update.comment.is_none() {
        return Ok(None);
    }
    Ok(Some(update))
}

/// Makes the update that the options ask for, and words that and any new comments. The push stands whatever happens.
fn converse(
    tasks: &TaskService,
    agent: &Agent,
    branch: Branch,
    options: &[String],
    is_saved: bool,
) -> String {
    let describe =
        |what: &str, error| format!("postern: {what}: {}", with_hint(&tasks.relay.disclose(error)));
    let mut text = match update_task(tasks, agent, &branch, options, is_saved) {
        Ok(text) => text,
        Err(error) => describe("the task was not updated", error),
    };
    text += &match tasks.take_for_push(agent, branch) {
        Ok(comments) => markdown::for_push(&comments),
        Err(error) => describe("new comments can't be shown", error),
    };
    text
}

/// Makes the update that the options ask for, if any, and says so.
fn update_task(
    tasks: &TaskService,
    agent: &Agent,
    branch: &Branch,
    options: &[String],
    is_saved: bool,
) -> Result<String> {
    let Some(update) = update_in(options)? else { return Ok(String::new()) };
    if !is_saved {
        return Ok(
            "postern: the task was not updated, since the commits were not saved\n".to_owned()
        );
    }
    let (task, _) = tasks.update(agent, Some(branch.clone()), &update)?;
    let comment = if update.comment.is_some() { "your comment is saved, and " } else { "" };
    let warning = warning_about(&task).map(|text| format!("postern: {text}\n")).unwrap_or_default();
    Ok(format!("postern: {comment}the task is {}\n{warning}", task.state()))
}

fn report(push: &Push, outcomes: &[RefOutcome], about_tasks: &str) -> Result<Vec<u8>> {
    let mut refusals = Vec::new();
    let mut text = String::new();
    for outcome in outcomes {
        let lines = match outcome {
            Ok(None) => String::new(),
            Ok(Some(number)) => format!("postern: submission {number} landed\n"),
            Err(problem) => format!("postern: {}", with_hint(problem)),
        };
        // Refs that fail for one reason share its explanation.
        if !text.ends_with(&lines) {
            text += &lines;
        }
        refusals.push(outcome.as_ref().err().map(|Problem { code, message, .. }| {
            format!("{}: {:.400}", code.as_str(), message.lines().next().unwrap_or_default())
        }));
    }
    Ok(push.report(&refusals, &(text + about_tasks))?)
}
