//! A push: reading its refs, submitting each, and reporting to Git. It blocks.

use std::io::Read;

use postern_git::protocol::{self, Push, PushFault};
use postern_relay::{Agent, Code, Problem, Relay, Result};

use crate::messages::{self, Reader};

const MOST_REFS: usize = 64;

pub fn advertise(relay: &Relay) -> Result<Vec<u8>> {
    Ok(protocol::advertise_for_push(relay.repository().hash(), &relay.tips()?)?)
}

/// Returns Git's report. `body` may be left partly unread.
pub fn receive(
    relay: &Relay,
    agent: &Agent,
    body: &mut dyn Read,
    declared_size: Option<u64>,
) -> Result<Vec<u8>> {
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
    report(&push, &numbers)
}

/// Each ref has the number of the submission that landed, if one did, or its problem.
fn report(push: &Push, numbers: &[Result<Option<u64>, Problem>]) -> Result<Vec<u8>> {
    let (mut refusals, mut text) = (Vec::new(), String::new());
    for number in numbers {
        let told = match number {
            Ok(number) => number.map(|number| format!("postern: submission {number} landed\n")),
            Err(Problem { message, hint, .. }) => {
                Some(format!("postern: {message}\nhint: {}\n", messages::hint(hint, Reader::Git)))
            }
        };
        text.extend(told.filter(|told| !text.ends_with(told)));
        refusals.push(number.as_ref().err().map(|Problem { code, message, .. }| {
            format!("{}: {:.400}", code.as_str(), message.lines().next().unwrap_or_default())
        }));
    }
    Ok(push.report(&refusals, &text)?)
}
