//! Ending a task without merging it here: closing it, or saying that its work has gone in some other way.

use postern_git::Branch;
use postern_relay::{Code, Consent, OwnerHint, now};

use super::Tasks;
use super::assigning::check_body;
use super::final_changes::final_change_of;
use super::looks::require_consent;
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::record::{ByHand, RecordedMerge};
use crate::task::{KeptBecause, Task, TaskState};

impl Tasks<'_> {
    /// Closes a task, so that pushes to it are refused. Its branch stays, and its token can still read why.
    pub fn close(&self, branch: &Branch, reason: &str) -> Result<Task> {
        require_unmerged(&self.on(branch)?)?;
        let entry = TaskEntry::new(Author::Owner, TaskEntryKind::Closed, check_body(reason)?);
        self.set_closed(branch, true, entry)
    }

    /// Fails unless the task can be closed, and its branch then deleted.
    pub fn require_deletable(&self, task: &Task) -> Result<()> {
        require_unmerged(task)?;
        if task.tip.is_none() {
            return Ok(());
        }
        let served = self.branches_served_by_name(&self.snapshot()?)?;
        if let Some(kept) = self.why_kept(task, &served)?
            && kept != KeptBecause::UnsentWork
        {
            let message = format!("{} can't be deleted, because {}", task.name(), kept.reason());
            return Err(Code::Conflict.problem(message, OwnerHint::CloseWithoutDeleting).into());
        }
        Ok(self.owner().require_unused(&task.branch)?)
    }

    /// Marks a task as merged on the owner's word (invariant 14).
    pub fn declare_merged(&self, branch: &Branch, reason: &str) -> Result<Task> {
        let reason = check_body(reason)?;
        let task = self.at_rest(branch)?;
        if let Some(held) = task.held.last() {
            let message = format!("submission {} of {} is held", held.number, task.name());
            let hint = OwnerHint::DecideOnHeldWork { number: held.number };
            return Err(Code::Conflict.problem(message, hint).into());
        }
        if task.is_branch_merged() {
            return Ok(task);
        }
        task.require_unpruned()?;
        // Their word can't cover commits that have come since they last looked.
        if self.consent(&task)? == Consent::OtherTip {
            let hint = OwnerHint::ReadBeforeMerging { task: task.name().to_owned() };
            require_consent(&task, Consent::OtherTip, hint)?;
        }
        let Some(tip) = task.tip.or(task.record.last_tip) else {
            return Err(task.missing_branch().into());
        };
        let Some(commit) = task.base_tip else {
            return Err(task.missing_base().into());
        };
        let by_hand = Some(ByHand::Declared);
        let merge = RecordedMerge { tip, commit, at: now(), old_base: None, by_hand };
        let change =
            task.comparison.as_ref().map(|comparison| final_change_of(comparison, Some(commit)));
        self.store.write(|| {
            self.store.forget_comparison(branch)?;
            self.note_merge(branch, Some(merge), &reason)?;
            self.store.change(branch, |_, record| {
                record.is_closed = false;
                record.final_change = change;
                Ok(())
            })
        })?;
        self.on(branch)
    }

    /// Opens a task again that was closed, or that was merged only on the owner's word.
    pub fn reopen(&self, branch: &Branch) -> Result<Task> {
        let task = self.on(branch)?;
        let entry = TaskEntry::new(Author::Owner, TaskEntryKind::Reopened, "");
        task.require_unpruned()?;
        if task.standing_merge().is_some_and(|merge| merge.by_hand == Some(ByHand::Declared)) {
            self.store.write(|| {
                self.store.forget_comparison(branch)?;
                self.store.change(branch, |id, record| {
                    record.merge = None;
                    record.is_merged = false;
                    self.add_entries(id, record, vec![entry])
                })
            })?;
            return self.on(branch);
        }
        if task.state() == TaskState::Merged && !task.record.is_closed {
            let message = format!("{} is merged, not closed", task.name());
            let hint = "a new commit reopens it, or hand out a new task";
            return Err(Code::Conflict.problem(message, hint).into());
        }
        self.set_closed(branch, false, entry)
    }

    fn set_closed(&self, branch: &Branch, is_closed: bool, entry: TaskEntry) -> Result<Task> {
        self.store.write(|| {
            self.store.change(branch, |id, record| {
                if record.is_closed != is_closed {
                    record.is_closed = is_closed;
                    record.failed_merge = None;
                    record.ready = None;
                    record.active_at = Some(entry.at);
                    self.store.add(id, &entry)?;
                }
                Ok(())
            })
        })?;
        self.on(branch)
    }
}

fn require_unmerged(task: &Task) -> Result<()> {
    if task.state() != TaskState::Merged {
        return Ok(());
    }
    let message = format!("{} is merged, so there is nothing to drop", task.name());
    let problem = match task.kept {
        _ if task.is_pruned() => {
            Code::Conflict.problem(message, "it has been cleared away already")
        }
        Some(kept) => {
            Code::Conflict.problem(message, format!("it stays listed, because {}", kept.reason()))
        }
        None => Code::Conflict.problem(message, OwnerHint::PruneTask),
    };
    Err(problem.into())
}
