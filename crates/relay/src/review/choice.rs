//! Which submission the owner means.

use postern_git::{Branch, Id};
use postern_text::list;

use crate::error::{Code, Result};
use crate::hint::OwnerHint;
use crate::repository::Repository;
use crate::submission::{State, Submission};

/// The submission with this number or, with none, the only held one.
pub fn choose(repository: &Repository, number: Option<u64>) -> Result<Submission> {
    let journal = repository.journal.read()?;
    if let Some(number) = number {
        let unknown = || {
            Code::NotFound
                .error(format!("there is no submission {number}"), OwnerHint::ListSubmissions)
        };
        return journal.submissions.get(&number).cloned().ok_or_else(unknown);
    }
    match journal.waiting().filter(|submission| submission.state == State::Held).collect::<Vec<_>>()
        [..]
    {
        [only] => Ok(only.clone()),
        [] => Err(Code::NotFound.error("nothing is held", OwnerHint::NameSubmission)),
        ref several => {
            let numbers = list(several.iter().map(|submission| submission.number));
            Err(Code::InvalidInput.error(
                format!("several submissions are held: {numbers}"),
                "name one by its number",
            ))
        }
    }
}

/// Its branch and tip, if it is waiting for the owner.
pub fn require_waiting(submission: &Submission) -> Result<(&Branch, Id)> {
    let Submission { number, state, target, new, .. } = submission;
    if submission.is_waiting()
        && let Some(branch) = target.branch()
        && let Some(tip) = *new
    {
        return Ok((branch, tip));
    }
    let message = format!("submission {number} is {state}, not held");
    Err(Code::Conflict.error(message, OwnerHint::ListHeldWork))
}
