//! The way in for a bundle: a header that names its tip, then a pack.

use bstr::ByteSlice;

use super::{Offer, Receipt, Request, held_by};
use crate::Relay;
use crate::error::{Code, Error, Result};
use crate::names::{Branch, Id};
use crate::quarantine::{self, Quarantine};
use crate::share::Agent;
use crate::submission::Via;

pub struct Bundle<'a> {
    tip: Id,
    prerequisites: Vec<Id>,
    pub pack: &'a [u8],
}

impl Relay {
    pub fn apply_bundle(
        &self,
        agent: &Agent,
        branch: &Branch,
        data: &[u8],
        dry_run: bool,
    ) -> Result<Receipt> {
        let bundle = parse(data, branch)?;
        if bundle.tip.0.kind() != self.repository.hash {
            return Err(damaged("it comes from a repository with another hash function"));
        }
        let request = Request {
            agent,
            target: branch.to_string(),
            via: Via::Bundle,
            key: bundle.tip.to_string(),
            dry_run,
        };
        let quarantine = self
            .unbundle(agent, branch, bundle.pack, &bundle.prerequisites)
            .map_err(|error| self.note_refusal(&request, error))?;
        self.submit(&request, Some((&quarantine, bundle.tip)), |_| {
            match quarantine.git.objects()?.has_commit(bundle.tip)? {
                true => Ok(Offer::exactly(bundle.tip)),
                false => Err(damaged("its tip is not a commit that it holds")),
            }
        })
    }

    fn unbundle(
        &self,
        agent: &Agent,
        branch: &Branch,
        mut pack: &[u8],
        prerequisites: &[Id],
    ) -> Result<Quarantine> {
        let view = self.mirror.view(&self.repository)?;
        self.mirror.share.authorise(agent, branch, &view.branches)?;
        let held = held_by(&*self.repository.read_journal()?, agent, branch.as_str()).cloned();
        let quarantine = self.quarantine_with(&view, held.as_ref())?;
        let mut objects = quarantine.git.objects()?;
        for &commit in prerequisites {
            if !objects.has_commit(commit)? {
                return Err(quarantine::builds_on_the_unknown());
            }
        }
        quarantine.receive(&mut pack, self.limits.push)?;
        Ok(quarantine)
    }
}

fn damaged(why: &str) -> Error {
    Code::Damaged.error(
        format!("the bundle can't be used: {why}"),
        "send the output of `git bundle create - BASE..HEAD`, in base64",
    )
}

pub fn parse<'a>(data: &'a [u8], branch: &Branch) -> Result<Bundle<'a>> {
    let malformed = || damaged("its header is malformed");
    let (header, pack) = data.split_once_str("\n\n").ok_or_else(malformed)?;
    let mut lines = header.lines();
    if !matches!(lines.next(), Some(b"# v2 git bundle" | b"# v3 git bundle")) {
        return Err(malformed());
    }
    let (mut prerequisites, mut tips) = (Vec::new(), Vec::new());
    for line in lines.filter(|line| !line.starts_with(b"@object-format=")) {
        let (id, name) = line.split_once_str(" ").unwrap_or((line, b""));
        match id.strip_prefix(b"-") {
            Some(id) => prerequisites.push(Id::from_hex(id).ok_or_else(malformed)?),
            None => tips.push((Id::from_hex(id).ok_or_else(malformed)?, name)),
        }
    }
    let only = tips.first().filter(|(first, _)| tips.iter().all(|(id, _)| id == first));
    let named = tips.iter().find(|(_, name)| *name == branch.reference().as_bytes());
    let (tip, _) = only
        .or(named)
        .ok_or_else(|| damaged("it should have one tip, or one named after the branch"))?;
    Ok(Bundle { tip: *tip, prerequisites, pack })
}
