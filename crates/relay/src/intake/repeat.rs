//! Sending the same submission again changes nothing, and reports its current state (invariant 8).

use postern_git::Id;

use super::request::{Request, Situation};
use crate::error::Result;
use crate::journal::Index;
use crate::repository::Repository;
use crate::submission::{State, Submission, Via};

/// The submission that this one repeats, if what was said of it still holds. It is known by the request's key or, once
/// there is one, by the `tip` that it offers.
pub fn sent_before(
    repository: &Repository,
    request: &Request,
    situation: &Situation,
    tip: Option<Id>,
) -> Result<Option<Submission>> {
    let journal = repository.journal.read()?;
    let by_key = journal.with_key(&request.key).rfind(|earlier| request.continues(earlier));
    let by_tip =
        journal.naming(tip).rfind(|earlier| earlier.offered() == tip && request.continues(earlier));
    let found = [by_key, by_tip]
        .map(|found| found.map(|earlier| (earlier.clone(), is_free_again(&journal, earlier))));
    drop(journal);
    for (earlier, is_free_again) in found.into_iter().flatten() {
        let still_holds = match (earlier.state, situation.head.zip(earlier.new)) {
            (State::Held | State::Rejected, _) => true,
            (State::Superseded, _) => !is_free_again,
            // A push of an older commit asks for the branch to go back to it.
            (State::Landed | State::Undone, Some((head, new))) => {
                request.via != Via::Push && repository.objects().contains(head, new)?
            }
            (State::Landed | State::Undone, None) | (State::Refused, _) => false,
        };
        if still_holds {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

/// Once the later work that took it in has been turned down, superseded work may be offered by itself.
fn is_free_again(journal: &Index, superseded: &Submission) -> bool {
    !superseded.set_aside
        && journal.succession(superseded).any(|later| later.state == State::Rejected)
}
