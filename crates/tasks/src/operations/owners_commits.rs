//! Noticing what the owner has done to a task's branch with Git.

use postern_git::Id;

use super::Tasks;
use crate::comparison::subject_of;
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

    /// A rebase would take the owner's commit off the branch, and so be held. A merge is as good, unless the task has
    /// commits to leave behind.
    pub(super) fn should_merge_upstream(&self, task: &Task) -> Result<bool> {
        let (Some(commit), Some(comparison), Some(upstream)) =
            (task.record.owners_commit, &task.comparison, task.upstream_tip())
        else {
            return Ok(false);
        };
        let objects = &self.objects;
        if !objects.contains(comparison.tip, commit)? || objects.contains(upstream, commit)? {
            return Ok(false);
        }
        Ok(objects.commits(comparison.left_out().iter(), [upstream])?.is_empty())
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
}
