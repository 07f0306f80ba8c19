//! The two ways in that bring a pack of their own: `git push`, and a bundle.

use std::io::Read;

use postern_git::Id;
use postern_git::bundle::Bundle;
use postern_git::protocol::Update;

use super::offer::{Offer, empty_quarantine, quarantine_with_held};
use super::request::{Situation, stale};
use crate::error::{self, Code, Error, Problem, Result};
use crate::hint::Hint;
use crate::quarantine::Quarantine;
use crate::repository::Repository;
use crate::share::Limits;

/// The one pack of a push. It is received when the first ref that may be written needs it, and so not at all if none may.
pub struct PushedPack<'a> {
    body: &'a mut dyn Read,
    /// As the request declares it.
    size: Option<u64>,
    received: Option<Result<Quarantine, Problem>>,
}

impl<'a> PushedPack<'a> {
    pub fn new(body: &'a mut dyn Read, size: Option<u64>) -> Self {
        Self { body, size, received: None }
    }

    pub(super) fn offer(
        &mut self,
        update: &Update,
        repository: &Repository,
        situation: &Situation,
        limits: Limits,
    ) -> Result<Offer> {
        let tip = update.new.ok_or_else(|| {
            Code::Refused.error("agents can't delete a branch", "leave that to the owner")
        })?;
        let quarantine = moved(self.receive(repository, situation, limits)?, tip, situation)?;
        match situation.head {
            Some(head) if update.old != Some(head) && tip != head => {
                Err(stale(&situation.branch, update.old, head))
            }
            _ if !quarantine.objects.has_commit(tip)? => Err(error::builds_on_the_unknown()),
            _ => Ok(Offer::exactly(quarantine, tip)),
        }
    }

    fn receive(
        &mut self,
        repository: &Repository,
        situation: &Situation,
        limits: Limits,
    ) -> Result<&Quarantine> {
        limits.check_declared_size(self.size)?;
        let received = match self.received.take() {
            Some(received) => received,
            None => {
                let quarantine = empty_quarantine(repository, situation)?;
                match quarantine.receive(self.body, limits.push) {
                    Ok(()) => Ok(quarantine),
                    Err(Error::Problem(problem)) => Err(problem),
                    // The owner is told the cause once, for this ref.
                    Err(error) => {
                        let lost =
                            Code::Internal.problem("the pack could not be stored", "push again");
                        self.received = Some(Err(lost));
                        return Err(error);
                    }
                }
            }
        };
        Ok(self.received.insert(received).as_ref().map_err(Problem::clone)?)
    }
}

pub fn unbundle(
    bundle: &Bundle,
    repository: &Repository,
    situation: &Situation,
    limits: Limits,
) -> Result<Quarantine> {
    if bundle.tip.hash() != repository.hash {
        return Err(damaged_bundle("it comes from a repository with another hash function"));
    }
    let quarantine = quarantine_with_held(repository, situation)?;
    for &commit in &bundle.prerequisites {
        if !quarantine.objects.has_commit(commit)? {
            return Err(error::builds_on_the_unknown());
        }
    }
    quarantine.receive(&mut &*bundle.pack, limits.push).map(|()| quarantine)
}

pub fn offer_bundle(received: &Quarantine, tip: Id, situation: &Situation) -> Result<Offer> {
    let quarantine = moved(received, tip, situation)?;
    match quarantine.objects.has_commit(tip)? {
        true => Ok(Offer::exactly(quarantine, tip)),
        false => Err(damaged_bundle("its tip is not a commit that it holds")),
    }
}

fn moved(received: &Quarantine, tip: Id, situation: &Situation) -> Result<Quarantine> {
    received.moved_onto(&situation.view.store.objects, &situation.shared_tips(), tip)
}

pub fn damaged_bundle(why: &str) -> Error {
    Code::Damaged.error(format!("the bundle can't be used: {why}"), Hint::SendWholeBundle)
}
