//! What calls off a merge that waits for its checks, and the record of one that didn't happen.

use postern_relay::Code;

use super::Tasks;
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::record::FailedMerge;

/// How far a task's conversation had got when the owner asked for its merge.
#[derive(Clone)]
pub struct ConversationMark {
    task_serial: i64,
    newest_entry: u64,
    pending_texts: Vec<String>,
}

impl Tasks<'_> {
    pub fn mark_conversation(&self, task_serial: i64) -> Result<ConversationMark> {
        self.follow_journal()?;
        let pending = self.store.pending(task_serial)?;
        Ok(ConversationMark {
            task_serial,
            newest_entry: self.store.newest_entry()?,
            pending_texts: pending.into_iter().map(|comment| comment.text).collect(),
        })
    }

    /// Fails if anything has happened since `mark` that could change the owner's mind about merging the task.
    pub fn require_no_second_thoughts(&self, mark: &ConversationMark) -> Result<()> {
        self.follow_journal()?;
        let later = mark.newest_entry + 1..=self.store.newest_entry()?;
        let (entries, _) = self.store.entries(mark.task_serial, later, usize::MAX)?;
        let mut cause = entries.iter().find_map(cause_to_call_off);
        let pending = self.store.pending(mark.task_serial)?;
        if pending.iter().any(|comment| !mark.pending_texts.contains(&comment.text)) {
            cause = Some("you added a comment to your review");
        }
        let Some(cause) = cause else {
            return Ok(());
        };
        let message = format!("{cause} while the checks ran");
        Err(Code::Conflict.problem(message, "merge it again if you still want to").into())
    }

    /// `None` forgets any that there is.
    pub fn set_failed_merge(&self, task_serial: i64, failed: Option<&FailedMerge>) -> Result<()> {
        self.store.write(|| self.store.set_failed_merge(task_serial, failed))
    }
}

fn cause_to_call_off(entry: &TaskEntry) -> Option<&'static str> {
    match entry.kind {
        TaskEntryKind::Comment if entry.author == Author::Owner => Some("you commented"),
        TaskEntryKind::Comment => Some("its agent commented"),
        TaskEntryKind::Landed => Some("its agent sent more work"),
        TaskEntryKind::Held => Some("its agent sent work that was held"),
        TaskEntryKind::Accepted | TaskEntryKind::Undone | TaskEntryKind::BranchChanged => {
            Some("you changed its branch")
        }
        TaskEntryKind::Edited => Some("you edited the task"),
        TaskEntryKind::Retargeted => Some("you gave it another base"),
        TaskEntryKind::Closed => Some("you closed the task"),
        _ => None,
    }
}
