//! Remembering what the owner has seen of a task, so that nothing else is merged or run (invariants 10 and 11).

use std::collections::HashSet;

use postern_git::{Branch, Id};
use postern_relay::{Code, Consent, Owner, OwnerHint, Repository, Submission, WorkVersion};

use super::Tasks;
use crate::consent::{ReadingHistory, version_at};
use crate::error::Result;

use crate::store::{Look, StoredLook, TaskTables};
use crate::task::Task;

impl Tasks<'_> {
    /// Returns what merging the task would bring, if its branch were at `tip`.
    pub fn version_at(&self, task: &Task, tip: Id) -> Result<WorkVersion> {
        version_at(&self.objects, task, tip)
    }

    /// Records that the owner is being shown all of this version. Returns an id for [`Self::forget_look`].
    pub fn note_look(&self, task: &Task, kind: Look, shown: &WorkVersion) -> Result<i64> {
        self.store
            .write(|| self.store.change(&task.branch, |id, _| self.store.add_look(id, kind, shown)))
    }

    /// Records a look at the whole task, unless the owner's very last look was at all of this version already.
    pub fn note_look_at_whole(&self, task: &Task, shown: &WorkVersion) -> Result<Option<i64>> {
        let looks = self.looks(task)?;
        if looks.first().is_some_and(|last| last.kind == Look::Whole && last.version == *shown) {
            return Ok(None);
        }
        self.note_look(task, Look::Whole, shown).map(Some)
    }

    /// Records a look at the list of files, if it is the first look. A summary shows no code, so it can't make up for
    /// work that came after an earlier one.
    pub fn note_look_at_summary(&self, task: &Task, shown: &WorkVersion) -> Result<Option<i64>> {
        if self.consent_at(task, shown.tip)? != Consent::NeverLooked {
            return Ok(None);
        }
        self.note_look(task, Look::Summary, shown).map(Some)
    }

    /// Records that the owner is being shown one submission, whose tip is `tip`.
    pub fn note_look_at_submission(
        &self,
        task: &Task,
        submission: &Submission,
        tip: Id,
    ) -> Result<Vec<i64>> {
        let before = match submission.old {
            Some(old) if self.objects.has_commit(old)? => Some(old),
            _ => None,
        };
        let so_far = self.consent_at(task, before.unwrap_or(tip))?;
        let mut ids = Vec::new();
        if so_far == Consent::NeverLooked
            && let Some(before) = before
        {
            ids.push(self.note_look(task, Look::Submission, &self.version_at(task, before)?)?);
        }
        let leaves_no_gap = so_far.objection().is_none() || task.tip.is_none();
        let kind = if leaves_no_gap { Look::Submission } else { Look::Part };
        ids.push(self.note_look(task, kind, &self.version_at(task, tip)?)?);
        Ok(ids)
    }

    /// Takes a look back, where the change could not be shown after all.
    pub fn forget_look(&self, look: i64) -> Result<()> {
        self.store.remove_look(look)
    }

    /// Lands a held submission. An owner who has read its task expects to see what is sent to it, so it must have been
    /// read too. Held work can be decided on whatever has become of the tasks.
    pub fn accept(
        repository: &Repository,
        number: Option<u64>,
    ) -> postern_relay::Result<Submission> {
        let task_read = |branch: &Branch| last_look_at_task(repository, branch).ok().flatten();
        Owner::of(repository).accept(number, &task_read)
    }

    /// Lists the owner's looks at the task, newest first.
    fn looks(&self, task: &Task) -> Result<Vec<StoredLook>> {
        let Some(id) = task.record.id else {
            return Ok(Vec::new());
        };
        self.store.looks(id)
    }

    /// Returns the last version of which the owner has read everything, if Git still has it. Held work counts once
    /// `tip` has it. Looks at `except` are passed over.
    pub fn last_read(
        &self,
        task: &Task,
        tip: Id,
        except: Option<&WorkVersion>,
    ) -> Result<Option<WorkVersion>> {
        let objects = &self.objects;
        let is_kept = |commit: Id| objects.has_commit(commit).unwrap_or(false);
        for StoredLook { kind, version } in self.looks(task)? {
            let showed_everything = kind == Look::Whole
                || (kind == Look::Held && objects.contains(tip, version.tip)?);
            if !showed_everything || Some(&version) == except {
                continue;
            }
            if is_kept(version.tip)
                && !version.forks.is_empty()
                && version.forks.iter().all(is_kept)
            {
                return Ok(Some(version));
            }
            break;
        }
        Ok(None)
    }

    /// Returns the commit whose code the owner was last shown and, if that was held work, the tip shown with it.
    pub(super) fn commits_last_shown(&self, task: &Task) -> Result<Vec<Id>> {
        let objects = &self.objects;
        let mut commits = Vec::new();
        for StoredLook { kind, version } in self.looks(task)? {
            if kind != Look::Summary && objects.has_commit(version.tip)? {
                commits.push(version.tip);
                if kind != Look::Held {
                    break;
                }
            }
        }
        Ok(commits)
    }

    /// Whether the owner has been shown more than a list of the task's files, or a few of those.
    pub fn has_been_read(&self, task: &Task) -> Result<bool> {
        Ok(self.looks(task)?.iter().any(|look| look.kind != Look::Summary))
    }

    /// Returns the files that the owner has marked as viewed, each by the name that [`Self::set_viewed`] was given.
    pub fn viewed(&self, task: &Task) -> Result<HashSet<String>> {
        let Some(id) = task.record.id else {
            return Ok(HashSet::new());
        };
        self.store.viewed(id)
    }

    /// Marks a file as viewed, or not. `change` names it with both of its versions, so that the mark ends when
    /// either changes.
    pub fn set_viewed(&self, task: &Task, change: &str, is_viewed: bool) -> Result<()> {
        self.store.write(|| {
            self.store.change(&task.branch, |id, _| self.store.set_viewed(id, change, is_viewed))
        })
    }

    /// Returns the last of a submission's earlier commits that the owner has read as held work, just as it stands now.
    pub(super) fn last_held_read(
        &self,
        task: &Task,
        submission: &Submission,
    ) -> Result<Option<Id>> {
        let Some((_, earlier)) = submission.commits.split_last() else {
            return Ok(None);
        };
        for StoredLook { kind, version } in self.looks(task)? {
            if kind != Look::Summary
                && earlier.contains(&version.tip)
                && version == self.version_at(task, version.tip)?
            {
                return Ok(Some(version.tip));
            }
        }
        Ok(None)
    }

    /// Says whether the task as it stands is what the owner last read.
    pub fn consent(&self, task: &Task) -> Result<Consent> {
        let Some(tip) = task.tip else {
            return Ok(Consent::NeverLooked);
        };
        self.consent_at(task, tip)
    }

    fn consent_at(&self, task: &Task, tip: Id) -> Result<Consent> {
        let objects = &self.objects;
        let looks = self.looks(task)?;
        let landings = self.landings(task, None)?;
        ReadingHistory::new(objects, task, looks, landings).consent_at(tip)
    }
}

/// Returns the version that the owner last saw of the task on a branch, leaving out looks at single submissions.
fn last_look_at_task(repository: &Repository, branch: &Branch) -> Result<Option<WorkVersion>> {
    let store = TaskTables::of(repository);
    let Some(id) = store.record(branch)?.and_then(|record| record.id) else {
        return Ok(None);
    };
    let mut looks = store.looks(id)?.into_iter();
    let look = looks.find(|look| !matches!(look.kind, Look::Submission | Look::Part));
    Ok(look.map(|look| look.version))
}

/// Fails with `hint` if the owner must read the task again.
pub(super) fn require_consent(task: &Task, consent: Consent, hint: OwnerHint) -> Result<()> {
    let Some(objection) = consent.objection() else {
        return Ok(());
    };
    Err(Code::Conflict.problem(format!("{} {objection}", task.name()), hint).into())
}
