//! A review: comments that the owner gathers while reading and then sends together, and resolving them later.
//!
//! An agent that waits is woken by the first comment that it can see, so those that belong together go in one write.

use std::ops::RangeInclusive;

use postern_git::Id;
use postern_relay::{Code, now};

use super::Tasks;
use super::conversation::{MAX_COMMENTS, Update};
use crate::anchor;
use crate::entry::{Author, TaskEntry};
use crate::error::Result;
use crate::task::Task;

/// All that the owner can see of a conversation.
pub struct Review {
    pub entries: Vec<TaskEntry>,
    /// The comments that have not been sent. They are numbered apart from the entries.
    pub pending: Vec<TaskEntry>,
}

/// The commits on the two sides of a diff.
#[derive(Clone, Copy)]
pub struct DiffSides {
    pub old: Option<Id>,
    pub new: Id,
}

impl Tasks<'_> {
    /// Returns the conversation and the pending comments. Each comment's lines are counted on its side of the diff that
    /// is `shown` or, with none, in the newest work.
    pub fn review(&self, task: &Task, shown: Option<DiffSides>) -> Result<Review> {
        let Some(id) = task.record.id else {
            return Ok(Review { entries: Vec::new(), pending: Vec::new() });
        };
        let (mut entries, _) =
            self.store.entries(id, 0..=self.store.newest_entry()?, usize::MAX)?;
        let mut pending = self.store.pending(id)?;
        for comments in [&mut entries, &mut pending] {
            match shown {
                Some(sides) => self.move_to_diff(sides, comments)?,
                None => self.move_to_newest_work(task, comments)?,
            }
        }
        Ok(Review { entries, pending })
    }

    /// Moves each comment on lines to where those are on its side of a diff.
    fn move_to_diff(&self, sides: DiffSides, entries: &mut [TaskEntry]) -> Result<()> {
        let objects = &self.objects;
        let on_old_side = entries.iter_mut().filter(|entry| entry.is_on_removed_lines());
        anchor::follow(objects, on_old_side, sides.old.unwrap_or(sides.new))?;
        let on_new_side = entries.iter_mut().filter(|entry| !entry.is_on_removed_lines());
        anchor::follow(objects, on_new_side, sides.new)
    }

    /// Keeps a comment of the owner's until [`Self::send_pending`].
    pub fn add_pending(&self, task: &Task, update: &Update) -> Result<()> {
        let text = update.checked_comment()?.unwrap_or_default();
        let comment = self.compose(task, &Author::Owner, text, update)?;
        self.store.write(|| {
            self.store.change(&task.branch, |id, _| {
                if let Some(earlier) = update.reply_to {
                    self.require_comment(id, earlier)?;
                }
                if self.store.pending(id)?.len() >= MAX_COMMENTS {
                    let message =
                        format!("{MAX_COMMENTS} comments are pending, which is the limit");
                    return Err(Code::TooLarge.problem(message, "send or delete some").into());
                }
                self.store.add_pending(id, &comment)
            })
        })
    }

    /// Gives a pending comment other words or, with none, deletes it.
    pub fn change_pending(&self, task: &Task, id: u64, text: Option<String>) -> Result<()> {
        let text = match text {
            Some(text) => Update { comment: Some(text), ..Update::default() }.checked_comment()?,
            None => None,
        };
        if let Some(task_id) = task.record.id
            && self.store.write(|| self.store.change_pending(task_id, id, text.as_deref()))?
        {
            return Ok(());
        }
        let message = "that comment has been sent or deleted";
        Err(Code::NotFound.problem(message, "write a new one").into())
    }

    /// Sends every pending comment, and then `summary` unless it is blank: all of them, or none.
    pub fn send_pending(&self, task: &Task, summary: String) -> Result<()> {
        task.require_listener()?;
        let has_summary = !summary.trim().is_empty();
        let update = Update { comment: Some(summary), ..Update::default() };
        self.store.write(|| {
            self.store.change(&task.branch, |id, record| {
                let mut comments = self.store.pending(id)?;
                for comment in &mut comments {
                    self.store.change_pending(id, comment.id, None)?;
                    comment.at = now();
                }
                if has_summary || comments.is_empty() {
                    let text = update.checked_comment()?.unwrap_or_default();
                    comments.push(self.compose(task, &Author::Owner, text, &update)?);
                }
                self.add_entries(id, record, comments)?;
                Ok(())
            })
        })
    }

    /// Marks a thread as resolved, or not. `shown` runs from a comment to the last reply that the owner has seen, and a
    /// later reply is not resolved with them.
    pub fn resolve(
        &self,
        task: &Task,
        shown: RangeInclusive<u64>,
        is_resolved: bool,
    ) -> Result<()> {
        self.store.write(|| {
            self.store.change(&task.branch, |id, _| {
                self.require_comment(id, *shown.start())?;
                self.require_comment(id, *shown.end())?;
                self.store.set_resolved(id, shown, is_resolved)
            })
        })
    }
}
