//! A push: reading its refs, submitting each, passing its options to their tasks, and reporting to Git. It blocks.

use std::io::Read;

use postern_git::protocol::{Push, PushFault};
use postern_relay::{Agent, Branch, Code, Problem, Result};
use postern_tasks::Update;
use postern_text::nearest;

use super::refusal::with_hint;
use crate::messages::{self, Reader};
use crate::tasks::{TaskService, is_yes, markdown};

const MOST_REFS: usize = 64;

/// Returns Git's report. `body` may be left partly unread.
pub fn receive(
    tasks: &TaskService,
    agent: &Agent,
    body: &mut dyn Read,
    declared_size: Option<u64>,
) -> Result<Vec<u8>> {
    let relay = &*tasks.relay;
    let too_many_refs = || {
        let message = format!("a push may name at most {MOST_REFS} refs");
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
    let numbers = match push.updates.len() {
        // Git first sends an empty request, to see that a large one will be let in.
        0 => return Ok(Vec::new()),
        count if count > MOST_REFS => vec![Err(too_many_refs()); count],
        _ => {
            let outcomes = relay.push(agent, &push.updates, body, declared_size).into_iter();
            let outcomes = outcomes.map(|outcome| outcome.map_err(|error| relay.disclose(error)));
            outcomes.map(|outcome| Ok(messages::receipt(outcome?, Reader::Git)?.number)).collect()
        }
    };
    let mut about_tasks = String::new();
    for (update, number) in push.updates.iter().zip(&numbers).take(MOST_REFS) {
        let is_saved = number.as_ref().err().is_none_or(|problem| problem.code == Code::Held);
        if let Some(branch) = Branch::from_reference(update.reference.as_bytes()) {
            about_tasks += &converse(tasks, agent, branch, &push.options, is_saved);
        }
    }
    about_tasks.extend(push.options.iter().filter_map(|option| misspelt(option)));
    report(&push, &numbers, &about_tasks)
}

/// A line about an option that is ignored, if it looks like one of Postern's.
fn misspelt(option: &str) -> Option<String> {
    let name = option.split('=').next().filter(|name| *name != "replyTo")?;
    let meant = nearest(name, ["ready", "comment", "reply-to"]).filter(|meant| *meant != name)?;
    Some(format!("postern: the option {name:.40} was ignored; did you mean {meant}?\n"))
}

/// What `git push -o` asks of the task, if anything. Options that are meant for other servers are ignored.
fn update_in(options: &[String]) -> Result<Option<Update>> {
    let (mut update, mut lines) = (Update::default(), Vec::new());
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
    update.comment = (!lines.is_empty()).then(|| lines.join("\n"));
    Ok((update.ready || update.comment.is_some()).then_some(update))
}

/// Makes the update that the options ask for, and words that and any new comments. The push stands whatever happens.
fn converse(
    tasks: &TaskService,
    agent: &Agent,
    branch: Branch,
    options: &[String],
    is_saved: bool,
) -> String {
    let updated = update_in(options).and_then(|update| match update {
        None => Ok(String::new()),
        Some(_) if !is_saved => {
            Ok("postern: the task was not updated, since the commits were not saved\n".to_owned())
        }
        Some(update) => {
            let (task, _) = tasks.update(agent, Some(branch.clone()), &update)?;
            let comment = if update.comment.is_some() { "your comment is saved, and " } else { "" };
            Ok(format!("postern: {comment}the task is {}\n", task.state()))
        }
    });
    let word =
        |what: &str, error| format!("postern: {what}: {}", with_hint(&tasks.relay.disclose(error)));
    let comments = tasks.take_for_push(agent, branch).map(|comments| markdown::for_push(&comments));
    updated.unwrap_or_else(|error| word("the task was not updated", error))
        + &comments.unwrap_or_else(|error| word("new comments can't be shown", error))
}

/// Each ref has the number of the submission that landed, if one did, or its problem.
fn report(
    push: &Push,
    numbers: &[Result<Option<u64>, Problem>],
    about_tasks: &str,
) -> Result<Vec<u8>> {
    let (mut refusals, mut text) = (Vec::new(), String::new());
    for number in numbers {
        let told = match number {
            Ok(number) => number.map(|number| format!("postern: submission {number} landed\n")),
            Err(problem) => Some(format!("postern: {}", with_hint(problem))),
        };
        text.extend(told.filter(|told| !text.ends_with(told)));
        refusals.push(number.as_ref().err().map(|Problem { code, message, .. }| {
            format!("{}: {:.400}", code.as_str(), message.lines().next().unwrap_or_default())
        }));
    }
    Ok(push.report(&refusals, &(text + about_tasks))?)
}
