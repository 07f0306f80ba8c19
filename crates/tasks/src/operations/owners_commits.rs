//! Noticing what the owner has done to a task's branch with Git.

use postern_git::{CommitSet, Id};

use super::Tasks;
use crate::comparison::subject_of;
use crate::copies::Originals;
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::task::Task;

impl Tasks<'_> {
    /// Adds an event for each branch that has moved without a landing. A task that was ready stays so.
    pub(super) fn note_owners_commits(&self, tasks: &mut [Task]) -> Result<()> {
        for task in tasks {
            if let (Some(known), Some(tip)) = (task.record.last_tip, task.tip)
                && known != tip
                && !task.record.is_pruned
            {
                self.store.write_unsynced(|| self.note_move(task, tip))?;
            }
        }
        Ok(())
    }

    /// Whether a rebase would take a commit of the owner's off the task's branch, and so be held.
    pub(super) fn has_owners_commit(&self, task: &Task) -> Result<bool> {
        let (Some(commit), Some(tip), Some(upstream)) =
            (task.record.owners_commit, task.tip, task.upstream_tip())
        else {
            return Ok(false);
        };
        Ok(self.objects.contains(tip, commit)? && !self.objects.contains(upstream, commit)?)
    }

    /// A merge keeps the owner's commit as it is. It will do unless the task has commits to leave behind.
    pub(super) fn should_merge_upstream(&self, task: &Task) -> Result<bool> {
        let Some(comparison) = &task.comparison else {
            return Ok(false);
        };
        if !self.has_owners_commit(task)? {
            return Ok(false);
        }
        Ok(self.objects.commits(comparison.left_out().iter(), task.upstream_tip())?.is_empty())
    }

    /// Call it within a write. If an agent's landing could be what moved the branch, that is left for the next reader.
    fn note_move(&self, task: &mut Task, tip: Id) -> Result<()> {
        if self.owner().tip_unless_landing(&task.branch)? != Some(tip) {
            return Ok(());
        }
        let (unread_landings, _) = self.owner().news_since(&self.store.journal_position()?)?;
        if !unread_landings.is_empty() {
            return Ok(());
        }
        task.record = self.store.change(&task.branch, |id, record| {
            let Some(old_tip) = record.last_tip.replace(tip).filter(|old_tip| *old_tip != tip)
            else {
                return Ok(record.clone());
            };
            let mut entry = TaskEntry::new(Author::Owner, TaskEntryKind::BranchChanged, "");
            entry.commit = Some(tip);
            // After a reset, the tip may be older than what is shared.
            if self.objects.contains(tip, old_tip)? {
                entry.text = subject_of(&self.objects, tip)?;
            } else if self.objects.has_commit(old_tip)? {
                let tips = (old_tip, tip);
                record.work = self.find_copy_of_work(record.work, tips)?.or(record.work);
                if task.was_stacked() {
                    let copies =
                        self.find_copies_of_inherited(&record.starts, tips, task.base_tip)?;
                    record.starts = record.starts.iter().chain(copies).collect();
                }
            }
            if self.owner().submission_of(tip)?.is_none() {
                record.owners_commit = Some(tip);
            }
            self.store.add(id, &entry)?;
            if record.ready == Some(old_tip) {
                record.ready = Some(tip);
            }
            Ok(record.clone())
        })?;
        Ok(())
    }

    /// After the owner's rebase or amend, the copy of the task's work stands for that work.
    fn find_copy_of_work(&self, work: Option<Id>, (old_tip, tip): (Id, Id)) -> Result<Option<Id>> {
        let objects = &self.objects;
        if work == Some(old_tip) && objects.tree_of(old_tip)? == objects.tree_of(tip)? {
            return Ok(Some(tip));
        }
        let original = Originals::new(objects, work)?;
        for node in objects.commits([tip], [old_tip])?.iter().rev() {
            if original.include(node.id)? {
                return Ok(Some(node.id));
            }
        }
        Ok(None)
    }

    /// Lists the copies that the owner's rebase has made of a parent's commits. They are no more the task's own than
    /// those were.
    fn find_copies_of_inherited(
        &self,
        starts: &CommitSet,
        (old_tip, tip): (Id, Id),
        base_tip: Option<Id>,
    ) -> Result<Vec<Id>> {
        let objects = &self.objects;
        let starts = objects.existing_commits(starts.iter())?;
        let old_inherited = objects.commits(starts.clone(), [tip])?;
        let old_own = objects.commits([old_tip], starts.into_iter().chain([tip]))?;
        let inherited = Originals::new(objects, old_inherited.iter().map(|node| node.id))?;
        let own = Originals::new(objects, old_own.iter().map(|node| node.id))?;

        let new = objects.commits([tip], base_tip.into_iter().chain([old_tip]))?;
        let mut copies = Vec::new();
        for node in &new {
            // Two commits can have the same author, date and message. The task's own are the last.
            let may_be_own = new.len() - copies.len() <= old_own.len() && own.include(node.id)?;
            if may_be_own || !inherited.include(node.id)? {
                break;
            }
            copies.push(node.id);
        }
        Ok(copies)
    }
}
