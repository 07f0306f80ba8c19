//! Taking a merged task back out of its base, with one new commit.

use postern_git::{Branch, Id, RenamedFolders};
use postern_relay::{Code, OwnerHint, Problem, Quarantine, Replay, conflict};
use postern_text::{escape, escape_lines};

use super::Tasks;
use super::assigning::check_body;
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::record::{ByHand, RecordedMerge};
use crate::task::Task;

pub struct Reverted {
    /// The task as it stands now.
    pub task: Task,
    /// Where the base was.
    pub old: Id,
    /// The revert, where the base is now.
    pub new: Id,
}

impl Tasks<'_> {
    /// Reverts the task's last merge. The task is then open again, or closed if it has been pruned.
    pub fn revert(&self, branch: &Branch, reason: &str) -> Result<Reverted> {
        let reason = check_body(reason)?;
        self.repository.prepare_for_landing();
        let task = self.at_rest(branch)?;
        let name = task.name();
        let Some(merge) = task.standing_merge() else {
            let message = format!("{name} is not merged");
            return Err(Code::Conflict.problem(message, "there is nothing to revert").into());
        };
        let (Some(base), Some(old)) = (&task.base, task.base_tip) else {
            return Err(task.missing_base().into());
        };
        let quarantine = Quarantine::for_owner(self.repository)?;
        let preferences = quarantine.git().start_reading_merge_preferences(base)?;
        let tree = self.tree_without(&quarantine, &task, merge, (base, old))?;
        let committer = quarantine.git().committer_for_merge(&preferences.wait()?);
        let new = committer.commit(tree, &[old], &revert_message(&task, merge, &reason))?;
        self.owner().move_branch(&quarantine, base, (old, new))?;

        let mut entry = TaskEntry::new(Author::Owner, TaskEntryKind::Reverted, &reason);
        entry.commit = Some(new);
        self.store.write(|| {
            self.store.change(branch, |id, record| {
                let mut entries = vec![entry];
                record.is_merged = false;
                record.merge.take_if(|merge| merge.by_hand == Some(ByHand::Declared));
                if task.tip.is_none() {
                    record.is_closed = true;
                    entries.push(TaskEntry::new(Author::Owner, TaskEntryKind::Closed, &reason));
                }
                self.add_entries(id, record, entries)
            })
        })?;
        Ok(Reverted { task: self.on(branch)?, old, new })
    }

    /// Returns the base's tree without what the merge has brought.
    fn tree_without(
        &self,
        quarantine: &Quarantine,
        task: &Task,
        merge: RecordedMerge,
        (base, base_tip): (&Branch, Id),
    ) -> Result<Id> {
        let name = task.name();
        let hint = || OwnerHint::RevertByHand { base: base.clone() };
        let Some((without, with)) = self.sides_of_merge(quarantine, task, merge)? else {
            let message =
                format!("Git no longer has the commits that would tell what {name} changed");
            return Err(Code::NotFound.problem(message, hint()).into());
        };
        let reverse = Replay::of_commits(&quarantine.objects, with, without, base_tip)?;
        let undone = quarantine.replay(reverse, RenamedFolders::AsConfigured)?;
        if !undone.is_clean {
            let subject = format!("undoing {name} conflicts with later work on {base}");
            return Err(conflict(&subject, undone.conflicts, hint()).into());
        }
        if undone.tree == reverse.onto {
            return Err(nothing_to_undo(name, base).into());
        }
        Ok(undone.tree)
    }

    /// Returns a commit without the task's work, and one with it. A commit that plain Git has made may hold other work
    /// too, so there the task's own change is taken.
    fn sides_of_merge(
        &self,
        quarantine: &Quarantine,
        task: &Task,
        merge: RecordedMerge,
    ) -> Result<Option<(Id, Id)>> {
        if let Some(old_base) = merge.old_base
            && self.objects.has_commit(merge.commit)?
        {
            return Ok(Some((old_base, merge.commit)));
        }
        match &task.record.final_change {
            Some(change) if change.span.is_readable(&self.objects) => {
                Ok(change.span.single_fork(quarantine)?.map(|fork| (fork, change.span.tip)))
            }
            _ => Ok(None),
        }
    }
}

fn nothing_to_undo(name: &str, base: &Branch) -> Problem {
    let message = format!("{base} has none of the changes of {name} any more");
    Code::Conflict.problem(message, "there is nothing to undo")
}

/// Its last line is Git's own, by which the loss is recognised whatever else changes.
fn revert_message(task: &Task, merge: RecordedMerge, reason: &str) -> String {
    let mut paragraphs = vec![format!("Revert {}: {}", task.branch, escape(task.title()))];
    if !reason.is_empty() {
        paragraphs.push(escape_lines(reason));
    }
    if merge.by_hand != Some(ByHand::Declared) {
        paragraphs.push(format!("This reverts commit {}.", merge.commit));
    }
    paragraphs.join("\n\n")
}
