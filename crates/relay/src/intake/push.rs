//! The way in for `git push`: the receiving half of Git's smart protocol.
//!
//! `git receive-pack` would move refs itself, so Postern speaks the protocol and leaves only the pack to Git.

use std::io::Read;

use bstr::ByteSlice;

use super::{Offer, Request};
use crate::error::{Code, Error, Problem, Result};
use crate::names::Id;
use crate::quarantine::{self, Quarantine};
use crate::share::Agent;
use crate::submission::Via;
use crate::{Relay, pkt};

const MOST_REFS: usize = 64;

/// One ref that the client wants moved.
pub struct Update {
    reference: String,
    old: Option<Id>,
    new: Option<Id>,
}

impl Relay {
    /// Deletion is offered only so that the client sends it, and can be told why not.
    pub fn advertise_for_push(&self) -> Result<Vec<u8>> {
        let hash = self.repository.hash;
        let tips = self.mirror.share.tips(&self.repository.branches()?);
        let mut refs = tips.iter().map(|(branch, id)| format!("{id} {}", branch.reference()));
        let first = refs.next().unwrap_or_else(|| format!("{} capabilities^{{}}", hash.null()));
        let mut reply = [pkt::line("# service=git-receive-pack\n").as_slice(), pkt::FLUSH].concat();
        reply.extend(pkt::line(format!(
            "{first}\0report-status delete-refs side-band-64k ofs-delta object-format={hash}\n"
        )));
        reply.extend(refs.flat_map(|line| pkt::line(line + "\n")));
        reply.extend(pkt::FLUSH);
        Ok(reply)
    }

    /// Takes a push and returns Git's report. Each ref is a submission of its own. `body` may be left partly unread.
    pub fn receive_push(
        &self,
        agent: &Agent,
        body: &mut dyn Read,
        declared_size: Option<u64>,
    ) -> Result<Vec<u8>> {
        let is_too_large = declared_size.is_some_and(|size| size > self.limits.push.0);
        let (updates, has_side_band) =
            read_updates(body, self.repository.hash).map_err(|error| {
                if is_too_large { quarantine::too_large(self.limits.push) } else { error }
            })?;
        if updates.is_empty() {
            return Ok(Vec::new());
        }
        if updates.len() > MOST_REFS {
            return Ok(report(&updates, &vec![Err(too_many_refs()); updates.len()], has_side_band));
        }
        let mut pack = None;
        let outcomes: Vec<_> = updates
            .iter()
            .map(|update| {
                let receive =
                    || self.receive_pack(body, is_too_large).map_err(|error| self.disclose(error));
                self.push_one(agent, update, &mut pack, receive)
                    .map_err(|error| self.disclose(error))
            })
            .collect();
        Ok(report(&updates, &outcomes, has_side_band))
    }

    fn receive_pack(&self, body: &mut dyn Read, is_too_large: bool) -> Result<Quarantine> {
        if is_too_large {
            return Err(quarantine::too_large(self.limits.push));
        }
        let quarantine = Quarantine::new(&self.repository, &self.mirror.view(&self.repository)?)?;
        quarantine.receive(body, self.limits.push)?;
        Ok(quarantine)
    }

    /// The `pack` is received when the first ref that may be written needs it, and so not at all if none may.
    fn push_one(
        &self,
        agent: &Agent,
        update: &Update,
        pack: &mut Option<Result<Quarantine, Problem>>,
        receive: impl FnOnce() -> Result<Quarantine, Problem>,
    ) -> Result<Option<u64>> {
        let target = update.reference.strip_prefix("refs/heads/").unwrap_or(&update.reference);
        let key = update.new.map(String::from).unwrap_or_default();
        let request = Request {
            agent,
            target: format!("{target:.300}"),
            via: Via::Push,
            key,
            dry_run: false,
        };
        let admit = || {
            let branch = request.branch()?;
            self.mirror.share.authorise(agent, &branch, &self.repository.branches()?)?;
            let new = update.new.ok_or_else(|| {
                Code::Refused.error("agents can't delete a branch", "leave that to the owner")
            })?;
            Ok((branch, new, pack.get_or_insert_with(receive).as_ref().map_err(Problem::clone)?))
        };
        let (branch, new, quarantine) =
            admit().map_err(|error| self.note_refusal(&request, error))?;
        let receipt = self.submit(&request, Some((quarantine, new)), |scene| match scene.head {
            Some(head) if update.old != Some(head) && new != head => {
                Err(super::stale(&branch, update.old, head))
            }
            _ if !quarantine.git.objects()?.has_commit(new)? => {
                Err(quarantine::builds_on_the_unknown())
            }
            _ => Ok(Offer::exactly(new)),
        });
        Ok(receipt?.number)
    }
}

fn too_many_refs() -> Problem {
    Code::TooLarge.problem(
        format!("a push may name at most {MOST_REFS} refs"),
        "push fewer at a time, and no tags",
    )
}

/// The updates, and whether the client can show messages.
pub fn read_updates(body: &mut dyn Read, hash: gix_hash::Kind) -> Result<(Vec<Update>, bool)> {
    let malformed = || -> Error { Code::Damaged.error("this is not a Git push", "use `git push`") };
    let (mut updates, mut has_side_band, mut size) = (Vec::new(), false, 0);
    while let Some(line) = pkt::read(body).map_err(|_| malformed())? {
        size += line.len() + 4;
        if size > 1 << 20 {
            return Err(too_many_refs().into());
        }
        let (order, capabilities) = line.split_once_str("\0").unwrap_or((&line, b""));
        has_side_band |= capabilities.fields().any(|name| name == b"side-band-64k");
        let id = |hex| {
            Id::from_hex(hex)
                .filter(|id| id.0.kind() == hash)
                .map(Id::unless_null)
                .ok_or_else(malformed)
        };
        match order.trim_ascii_end().split_str(" ").collect::<Vec<_>>()[..] {
            // Where the client's history stops doesn't matter: the quarantine must have all of it.
            [b"shallow", _] => {}
            [old, new, name] if name.starts_with(b"refs/") && name.len() <= 1024 => {
                updates.push(Update {
                    reference: name.to_str().map_err(|_| malformed())?.to_owned(),
                    old: id(old)?,
                    new: id(new)?,
                });
            }
            _ => return Err(malformed()),
        }
    }
    Ok((updates, has_side_band))
}

/// A held push is reported as rejected: anything else would let an agent believe that it had landed.
fn report(
    updates: &[Update],
    outcomes: &[Result<Option<u64>, Problem>],
    has_side_band: bool,
) -> Vec<u8> {
    let (mut status, mut messages) = (pkt::line("unpack ok\n"), String::new());
    for (Update { reference, .. }, outcome) in updates.iter().zip(outcomes) {
        match outcome {
            Ok(number) => {
                status.extend(pkt::line(format!("ok {reference}\n")));
                messages
                    .extend(number.map(|number| format!("postern: submission {number} landed\n")));
            }
            Err(Problem { code, message, hint, .. }) => {
                let summary = message.lines().next().unwrap_or_default();
                status.extend(pkt::line(format!(
                    "ng {reference} {}: {summary:.400}\n",
                    code.as_str()
                )));
                let told = format!("postern: {message}\nhint: {hint}\n");
                if !messages.ends_with(&told) {
                    messages += &told;
                }
            }
        }
    }
    status.extend(pkt::FLUSH);
    if !has_side_band {
        return status;
    }
    let messages = messages.replace(|c: char| c.is_control() && c != '\n', "?");
    [pkt::band(2, messages.as_bytes()).as_slice(), &pkt::band(1, &status), pkt::FLUSH].concat()
}
