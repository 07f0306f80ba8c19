//! Making blobs, trees and commits in memory, for the ways in that don't bring objects of their own.
//!
//! They reach the quarantine as a pack, and so meet the same strict fsck as a push.

use std::cell::Cell;

use bytesize::ByteSize;
use postern_git::{
    Change, CommitSet, Id, Merge, ObjectKind, Objects, RenamedFolders, is_safe_path,
};

use super::hunks;
use super::offer::{Offer, quarantine_with_held};
use super::request::Situation;
use crate::error::{self, Code, Error, Result};
use crate::hint::Hint;
use crate::quarantine::{Quarantine, Replay, commit_start, require_clean};
use crate::repository::Repository;
use crate::share::Agent;
use crate::submission::{Submission, now};

/// When the objects in memory come to this many bytes, they are stored.
const MAX_BYTES_IN_MEMORY: u64 = 16 << 20;

/// An offer in the making.
pub struct Draft<'a> {
    quarantine: Quarantine,
    agent: &'a Agent,
    pub situation: &'a Situation,
    /// The agent's held submission, if it can be built on.
    pub held: Option<&'a Submission>,
    stored_size: Cell<u64>,
    pub limit: ByteSize,
}

/// What one commit did to the tree that it was made on.
pub struct Step {
    pub before: Id,
    pub after: Id,
    pub changes: Vec<Change>,
}

impl<'a> Draft<'a> {
    pub fn new(
        repository: &Repository,
        agent: &'a Agent,
        situation: &'a Situation,
        limit: ByteSize,
    ) -> Result<Self> {
        let quarantine = quarantine_with_held(repository, situation)?;
        let held = match situation.held.as_ref().and_then(|held| held.new) {
            Some(tip) if quarantine.objects.has_commit(tip)? => situation.held.as_ref(),
            _ => None,
        };
        Ok(Self { quarantine, agent, situation, held, stored_size: Cell::new(0), limit })
    }

    pub fn into_offer(self, tip: Id) -> Result<Offer> {
        self.store().map(|()| Offer::exactly(self.quarantine, tip))
    }

    pub fn objects(&self) -> &Objects {
        &self.quarantine.objects
    }

    pub fn held_tip(&self) -> Option<Id> {
        self.held?.new
    }

    pub fn write(&self, kind: ObjectKind, data: Vec<u8>) -> Result<Id> {
        let id = self.objects().add(kind, data)?;
        self.keep_within_limits().map(|()| id)
    }

    /// `tree` with each path given its new entry. `None` if that would put a file where a folder is, or the reverse.
    pub fn edit(&self, tree: Id, changes: &[Change]) -> Result<Option<Id>> {
        if let Some(change) =
            changes.iter().find(|change| change.old.is_none() && !is_safe_path(&change.path))
        {
            return Err(Code::Refused.error(
                format!("`{:.200}` can't be a path in a repository", change.path.to_string()),
                "give paths from the top of the repository, with no empty, `.`, `..` or `.git` part",
            ));
        }
        let edited = self.objects().edit(tree, changes)?;
        self.keep_within_limits().map(|()| edited)
    }

    /// The tree `onto` with `step` made on it too. `subject` starts the message of a conflict.
    pub fn replay(&self, step: &Step, onto: Id, subject: &str, hint: Hint) -> Result<Id> {
        if self.objects().is_undisturbed(onto, &step.changes)?
            && let Some(tree) = self.edit(onto, &step.changes)?
        {
            return Ok(tree);
        }
        self.store()?;
        let replay = Replay { before: step.before, after: step.after, onto };
        require_clean(self.quarantine.replay(replay, RenamedFolders::Ignore)?, subject, hint)
    }

    /// The tree that merges two commits. `subject` starts the message of a conflict.
    pub fn merge(&self, ours: Id, theirs: Id, subject: &str, hint: Hint) -> Result<Id> {
        let merge = self.try_merge(ours, theirs)?;
        if merge.is_clean {
            return Ok(merge.tree);
        }
        let hunks = hunks::in_merge(self.objects(), &merge)?;
        let mut conflict = error::conflict(subject, merge.conflicts, hint);
        if let Error::Problem(problem) = &mut conflict {
            problem.hunks = hunks.into();
        }
        Err(conflict)
    }

    pub fn try_merge(&self, ours: Id, theirs: Id) -> Result<Merge> {
        self.store()?;
        Ok(self.objects().merge(ours, theirs, RenamedFolders::AsConfigured)?)
    }

    /// See [`Quarantine::as_if_merged`].
    pub fn as_if_merged(&self, base: Id, others: &CommitSet) -> Result<Id> {
        self.quarantine.as_if_merged(base, others)
    }

    /// Work on top of held commits must bring them along with their ids, so if the branch has moved it takes a merge.
    pub fn join_head(&self, on_held: Id, hint: Hint) -> Result<Id> {
        let Situation { branch, head: Some(head), .. } = self.situation else { return Ok(on_held) };
        if self.objects().contains(on_held, *head)? {
            return Ok(on_held);
        }
        let subject = format!("this and the held work under it conflict with {branch}");
        let tree = self.merge(*head, on_held, &subject, hint)?;
        self.commit(tree, &[*head, on_held], &format!("Merge held work into {branch}"))
    }

    /// A commit made now, in the name of the agent's token.
    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let person =
            format!("{0} <{0}@postern.invalid> {1} +0000", self.agent.name, now().as_second());
        let start = commit_start(tree, parents);
        let message = message.trim();
        let text = format!("{start}author {person}\ncommitter {person}\n\n{message}\n");
        self.write(ObjectKind::Commit, text.into_bytes())
    }

    fn keep_within_limits(&self) -> Result<()> {
        let in_memory = self.objects().added_size();
        if self.stored_size.get() + in_memory > self.limit.0 {
            return Err(error::too_large(self.limit));
        }
        if in_memory > MAX_BYTES_IN_MEMORY { self.store() } else { Ok(()) }
    }

    /// Moves the objects that are in memory to the quarantine, where Git can read them too.
    fn store(&self) -> Result<()> {
        self.stored_size.update(|size| size + self.objects().added_size());
        self.quarantine.store_added(self.limit)
    }
}
