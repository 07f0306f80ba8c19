//! Remembering what the owner has seen of a task, so that nothing else is merged or run (invariants 10 and 11).
//!
//! Only the last look at the whole task counts, with the looks at submissions that have followed it. One of those stands
//! for its commit and all before it. So it counts only if it leaves no gap, or if it is the first: from then on, the
//! owner is someone who reads.

use std::collections::HashSet;

use postern_git::{Branch, Id};
use postern_relay::{
    Code, Consent, Owner, OwnerHint, Repository, Submission, WorkVersion, consent,
};

use super::Tasks;
use crate::error::Result;
use crate::record::Landing;
use crate::span::ChangeSpan;
use crate::store::{Look, Store, StoredLook};
use crate::task::Task;

impl Tasks<'_> {
    /// What merging the task would bring, if its branch were at `tip`.
    pub fn version_at(&self, task: &Task, tip: Id) -> Result<WorkVersion> {
        let span = match &task.comparison {
            Some(comparison) => comparison.span(),
            None => ChangeSpan::new(tip, task.base_tip),
        };
        let mut forks = span.forks(&self.repository.objects(), tip)?;
        if span.is_shown_as_merged(&forks) {
            forks.extend(span.base);
        }
        Ok(WorkVersion { tip, forks: forks.into_iter().collect(), base: task.base.clone() })
    }

    /// Records that the owner is being shown all of this version. Returns an id for [`Self::forget_look`].
    pub fn note_look(&self, task: &Task, kind: Look, shown: &WorkVersion) -> Result<i64> {
        self.store
            .write(|| self.store.change(&task.branch, |id, _| self.store.add_look(id, kind, shown)))
    }

    /// Whether the owner's very last look was at all of this version.
    pub fn was_last_shown(&self, task: &Task, version: &WorkVersion) -> Result<bool> {
        let looks = self.looks(task)?;
        Ok(looks.first().is_some_and(|last| last.kind == Look::Whole && last.version == *version))
    }

    /// A summary shows no code, so it can't make up for work that came after an earlier look.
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
            Some(old) if self.repository.objects().has_commit(old)? => Some(old),
            _ => None,
        };
        let so_far = self.consent_at(task, before.unwrap_or(tip))?;
        let mut ids = Vec::new();
        if let (Consent::NeverLooked, Some(before)) = (so_far, before) {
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
        let task_read = |branch: &Branch| {
            let store = Store::of(repository);
            let mut looks = store.looks(store.record(branch).ok()??.id?).ok()?.into_iter();
            let look = looks.find(|look| !matches!(look.kind, Look::Submission | Look::Part))?;
            Some(look.version)
        };
        Owner::of(repository).accept(number, &task_read)
    }

    /// Newest first.
    fn looks(&self, task: &Task) -> Result<Vec<StoredLook>> {
        task.record.id.map_or(Ok(Vec::new()), |id| self.store.looks(id))
    }

    /// The last version of which the owner has read everything, if Git still has it. Held work counts once `tip` has
    /// it. Looks at `except` are passed over.
    pub fn last_read(
        &self,
        task: &Task,
        tip: Id,
        except: Option<&WorkVersion>,
    ) -> Result<Option<WorkVersion>> {
        let objects = self.repository.objects();
        for StoredLook { kind, version } in self.looks(task)? {
            let counts = kind == Look::Whole
                || (kind == Look::Held && objects.contains(tip, version.tip)?);
            if counts && Some(&version) != except {
                let is_kept = |commit: Id| objects.has_commit(commit).unwrap_or(false);
                let can_be_compared = is_kept(version.tip)
                    && !version.forks.is_empty()
                    && version.forks.iter().all(is_kept);
                return Ok(can_be_compared.then_some(version));
            }
        }
        Ok(None)
    }

    /// The commit whose code the owner was last shown and, if that was held work, the branch that was shown with it.
    pub(super) fn commits_last_shown(&self, task: &Task) -> Result<Vec<Id>> {
        let objects = self.repository.objects();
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

    /// The files that the owner has marked as viewed, each by the name that [`Self::set_viewed`] was given.
    pub fn viewed(&self, task: &Task) -> Result<HashSet<String>> {
        task.record.id.map_or(Ok(HashSet::new()), |id| self.store.viewed(id))
    }

    /// `change` names a file with both of its versions, so that the mark ends when either changes.
    pub fn set_viewed(&self, task: &Task, change: &str, is_viewed: bool) -> Result<()> {
        let set = |id, _: &mut _| self.store.set_viewed(id, change, is_viewed);
        self.store.write(|| self.store.change(&task.branch, set))
    }

    /// The last of a submission's earlier commits that the owner has read as held work, just as it stands now.
    pub(super) fn last_held_read(
        &self,
        task: &Task,
        submission: &Submission,
    ) -> Result<Option<Id>> {
        let earlier = submission.commits.split_last().map_or(&[][..], |(_, earlier)| earlier);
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

    /// Whether the task as it stands is what the owner last read.
    pub fn consent(&self, task: &Task) -> Result<Consent> {
        task.tip.map_or(Ok(Consent::NeverLooked), |tip| self.consent_at(task, tip))
    }

    fn consent_at(&self, task: &Task, tip: Id) -> Result<Consent> {
        let mut looks = self.looks(task)?;
        looks.retain(|look| look.kind != Look::Part);
        let Some(newest) = looks.first() else { return Ok(Consent::NeverLooked) };
        let objects = self.repository.objects();
        let landings = self.landings(task, None)?;

        // What is held, or was rejected, has never been on the branch.
        let mut last = newest;
        for look in &looks {
            let commit = look.version.tip;
            if is_at_whole_task(look)
                || landings.iter().any(|landing| landing.tip == commit)
                || objects.contains(tip, commit)?
            {
                last = look;
                break;
            }
        }
        let read = &last.version;
        let is_as_read = read.tip == tip
            || (objects.contains(tip, read.tip)?
                && !self.has_unread_landing(task, tip, &looks, &landings)?);
        // The owner's own commits on top, such as an undo, need no reading.
        let now = self.version_at(task, if is_as_read { read.tip } else { tip })?;
        Ok(consent(Some(read), &now))
    }

    /// Whether `tip` has work of an agent's that none of the looks which still count has shown.
    fn has_unread_landing(
        &self,
        task: &Task,
        tip: Id,
        looks: &[StoredLook],
        landings: &[Landing],
    ) -> Result<bool> {
        let objects = self.repository.objects();
        let counting =
            looks.iter().position(is_at_whole_task).map_or(looks.len(), |place| place + 1);
        let mut known = Vec::from_iter(task.base_tip);
        for look in &looks[..counting] {
            if objects.has_commit(look.version.tip)? {
                known.push(look.version.tip);
            }
        }
        // Held work may have been read before the last look at the rest, and accepted after it.
        let was_read_while_held = |landing: &Landing| {
            landing.was_accepted
                && looks
                    .iter()
                    .any(|look| !is_at_whole_task(look) && look.version.tip == landing.tip)
        };
        let unread: HashSet<Id> = landings
            .iter()
            .filter(|landing| !was_read_while_held(landing))
            .map(|landing| landing.tip)
            .collect();
        Ok(objects.commits([tip], known)?.iter().any(|node| unread.contains(&node.id)))
    }
}

/// Fails with `hint` if the owner must read the task again.
pub(super) fn require_consent(task: &Task, consent: Consent, hint: OwnerHint) -> Result<()> {
    let Some(objection) = consent.objection() else {
        return Ok(());
    };
    Err(Code::Conflict.problem(format!("{} {objection}", task.name()), hint).into())
}

fn is_at_whole_task(look: &StoredLook) -> bool {
    matches!(look.kind, Look::Whole | Look::Summary)
}
