//! Remembering what the owner has seen of a task, so that nothing which came later is merged (invariant 10).
//!
//! Each look stands for its commit and all before it. So a look at only a part is kept only if it leaves no gap, or if
//! it is the first: from then on, the owner is someone who reads.

use std::collections::HashSet;

use postern_git::{Branch, Id};
use postern_relay::{Owner, Repository, Submission};

use super::Tasks;
use crate::error::Result;
use crate::store::Look;
use crate::task::Task;

impl Tasks<'_> {
    /// Records that the owner is being shown `commit`, and all before it unless that starts `after` another commit.
    /// Returns an id for [`Self::forget_look`], if it is kept.
    pub fn note_look(
        &self,
        task: &Task,
        kind: Look,
        commit: Id,
        after: Option<Id>,
    ) -> Result<Option<i64>> {
        if after.map_or(Ok(false), |after| self.has_unread_work(task, after))? {
            return Ok(None);
        }
        let add = |id, _: &mut _| self.store.add_look(id, kind, commit).map(Some);
        self.store.write(|| self.store.change(&task.branch, add))
    }

    /// Takes a look back, where the change could not be shown after all.
    pub fn forget_look(&self, look: i64) -> Result<()> {
        self.store.remove_look(look)
    }

    /// Whether the owner has ever looked at the task on a branch, rather than only at submissions.
    fn has_been_read(&self, branch: &Branch) -> Result<bool> {
        let id = self.store.record(branch)?.and_then(|record| record.id);
        Ok(self.looks(id)?.iter().any(|(kind, _)| *kind != Look::Submission))
    }

    /// Lands a held submission. An owner who has read its task expects to see what is sent to it, so it must have been
    /// read too. Held work can be decided on whatever has become of the tasks.
    pub fn accept(
        repository: &Repository,
        number: Option<u64>,
    ) -> postern_relay::Result<Submission> {
        let has_read_task = |branch: &Branch| {
            let ask = || Tasks::open(repository, Default::default())?.has_been_read(branch);
            Tasks::are_stored(repository) && ask().unwrap_or(false)
        };
        Owner::of(repository).accept(number, &has_read_task)
    }

    fn looks(&self, task: Option<i64>) -> Result<Vec<(Look, Id)>> {
        task.map_or(Ok(Vec::new()), |id| self.store.looks(id))
    }

    /// The last commit up to which the owner has read everything, if Git still has it. Held work counts once `tip`
    /// has it. Looks at `except` are passed over.
    pub fn last_read(&self, task: &Task, tip: Id, except: Option<Id>) -> Result<Option<Id>> {
        let (objects, looks) = (self.repository.objects(), self.looks(task.record.id)?);
        for (kind, commit) in looks.into_iter().filter(|(_, commit)| Some(*commit) != except) {
            match kind {
                Look::Whole => return Ok(objects.has_commit(commit)?.then_some(commit)),
                Look::Held if objects.contains(tip, commit)? => return Ok(Some(commit)),
                Look::Held | Look::Summary | Look::Submission => {}
            }
        }
        Ok(None)
    }

    /// The files that the owner has marked as viewed, each by the name that [`Self::set_viewed`] was given.
    pub fn viewed(&self, task: &Task) -> Result<HashSet<String>> {
        task.record.id.map_or(Ok(HashSet::new()), |id| self.store.viewed(id))
    }

    /// `change` names a file with both of its versions, so that the mark ends when either changes.
    pub fn set_viewed(&self, task: &Task, change: &str, is_viewed: bool) -> Result<()> {
        let set = |id, _: &mut _| self.store.set_viewed(id, change, is_viewed);
        self.store.write(|| self.store.change(&task.branch, set))
    }

    /// The last of a submission's earlier commits that the owner has read as held work.
    pub(super) fn last_held_read(
        &self,
        task: &Task,
        submission: &Submission,
    ) -> Result<Option<Id>> {
        let earlier = submission.commits.split_last().map_or(&[][..], |(_, earlier)| earlier);
        let mut looks = self.looks(task.record.id)?.into_iter();
        Ok(looks
            .find(|(kind, commit)| *kind != Look::Summary && earlier.contains(commit))
            .map(|(_, commit)| commit))
    }

    /// Whether agents have taken the branch to `tip` since the owner last looked. If they never have, it is false.
    pub fn has_unread_work(&self, task: &Task, tip: Id) -> Result<bool> {
        let (objects, mut looks) = (self.repository.objects(), self.looks(task.record.id)?);
        let is_seen = looks.is_empty() || looks.iter().any(|(_, commit)| *commit == tip);
        let Some(id) = task.record.id.filter(|_| !is_seen) else { return Ok(false) };
        if !objects.has_commit(tip)? {
            return Ok(true);
        }
        // Taking a commit off the branch changes it too. What is held, or was rejected, has never been on it.
        let landed = self.store.landed_tips(id)?;
        let on_branch = |(kind, commit): &&(Look, Id)| {
            matches!(kind, Look::Whole | Look::Summary) || landed.contains(commit)
        };
        if let Some(&(_, last)) = looks.iter().find(on_branch)
            && !objects.contains(tip, last)?
        {
            return Ok(true);
        }
        looks.retain(|(_, commit)| objects.has_commit(*commit).unwrap_or(false));
        let known = looks
            .into_iter()
            .map(|(_, commit)| commit)
            .chain(task.comparison.as_ref().map(|it| it.base));
        Ok(objects.commits([tip], known)?.iter().any(|node| landed.contains(&node.id)))
    }
}
