//! Commits for an agent that has Git: by `git fetch`, or as a bundle.

use std::io::{Read, Write};

use bytesize::ByteSize;
use postern_git::{Branch, Git, Id, Revisions, base_commits, bundle, protocol};

use super::handle::Serving;
use crate::error::{Code, Result};
use crate::hint::Hint;
use crate::mirror::View;
use crate::share::Agent;

const RECENT_COMMITS: usize = 64;

impl Serving<'_> {
    pub fn advertise_for_fetch(&self, agent: &Agent, version_2: bool) -> Result<Vec<u8>> {
        let view = self.view()?;
        if version_2 && let Some(capabilities) = self.memo.capabilities.get() {
            return Ok(capabilities.clone());
        }
        let reply = self.git_for(agent, &view)?.advertise_for_fetch(version_2)?;
        Ok(if version_2 { self.memo.capabilities.get_or_init(|| reply).clone() } else { reply })
    }

    /// The refs that a push starts from. Tags are among them, or `git push --tags` would try to make each one.
    ///
    /// A client that knows none of the tips would send all of history, so some of their recent ancestors are named too.
    pub fn advertise_for_push(&self) -> Result<Vec<u8>> {
        let view = self.view()?;
        let tips: Vec<Id> = view.tips.values().copied().collect();
        let recent =
            view.objects().newest_commits(&tips, RECENT_COMMITS)?.into_iter().zip(1_usize..);
        let sample: Vec<Id> =
            recent.filter(|(_, place)| place.is_power_of_two()).map(|(node, _)| node.id).collect();
        let branches = view.tips.iter().map(|(branch, id)| (branch.reference().to_string(), *id));
        let refs: Vec<_> = branches.chain(view.tags).collect();
        Ok(protocol::advertise_for_push(self.repository.hash, &refs, &sample)?)
    }

    /// One round of a fetch. The pack streams to `reply` as Git makes it.
    pub fn answer_fetch(
        &self,
        agent: &Agent,
        version_2: bool,
        request: Vec<u8>,
        reply: &mut dyn Write,
    ) -> Result<()> {
        let view = self.view()?;
        let has_succeeded = self.git_for(agent, &view)?.answer_fetch(version_2, request, reply);
        // A client that is sent a damaged pack hangs up.
        if !matches!(has_succeeded, Ok(true)) {
            self.mirror.doubt();
        }
        Ok(has_succeeded.map(drop)?)
    }

    fn git_for(&self, agent: &Agent, view: &View) -> Result<Git> {
        view.store.with_head(&self.start_among(agent, &view.branches)?)
    }

    /// The branch's head, and a bundle of what it has beyond `have`: `None` if that is nothing.
    pub fn bundle(
        &self,
        branch: &Branch,
        have: &[Id],
        limit: ByteSize,
    ) -> Result<(Id, Option<Vec<u8>>)> {
        let view = self.view()?;
        let head = view.tip(branch)?;
        let objects = view.objects();
        let mut known = Vec::new();
        for &commit in have {
            if objects.has_commit(commit)? {
                known.push(commit);
            }
        }
        if known.is_empty() && view.store.is_shallow() {
            let message = "none of the commits that you have is in what is shared";
            return Err(Code::StaleHead.error(message, Hint::NameClonedCommit));
        }
        let new = objects.commits([head], known.iter().copied())?;
        if new.is_empty() {
            return Ok((head, None));
        }
        let make = |known: &[Id], boundaries: &[Id]| -> Result<Option<Vec<u8>>> {
            let mut data = bundle::header(known, head, branch).into_bytes();
            let mut pack =
                objects.git().thin_pack(Revisions { wanted: &[head], known, boundaries })?;
            pack.by_ref().take(limit.0 + 1).read_to_end(&mut data)?;
            Ok(if data.len() as u64 > limit.0 { None } else { pack.wait().map(|_| Some(data))? })
        };
        // The merge of an old fork builds on a commit that a clone of depth 1 lacks, so its history is sent if that fits.
        let bases = base_commits(&new);
        let needs_older =
            !bases.iter().all(|commit| known.contains(commit)) && !view.store.is_shallow();
        if needs_older && let bundle @ Some(_) = make(&known, &known)? {
            return Ok((head, bundle));
        }
        let too_large = || {
            let message = format!("the bundle is over {limit}, the most that fits in a reply");
            Code::TooLarge.error(message, Hint::NameNewerCommits)
        };
        Ok((head, Some(make(&bases, &[])?.ok_or_else(too_large)?)))
    }
}
