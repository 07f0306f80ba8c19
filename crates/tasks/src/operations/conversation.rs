//! Reading a task's conversation, and adding to it.

use bytesize::ByteSize;
use postern_git::{Branch, Id};
use postern_relay::{Code, Problem};

use super::Tasks;
use crate::anchor;
use crate::entry::{Author, CommentAnchor, TaskEntry, TaskEntryKind, tidy};
use crate::error::Result;
use crate::record::TaskRecord;
use crate::task::{Task, TaskState};

pub const MAX_COMMENT_SIZE: ByteSize = ByteSize::kib(16);
/// How many comments the owner and the agents may each make in one task. Neither can then silence the other.
pub(super) const MAX_COMMENTS: usize = 500;

/// A task, with some of its entries.
pub struct Conversation {
    pub task: Task,
    pub entries: Vec<TaskEntry>,
    /// What to read after next time.
    pub cursor: u64,
    /// Whether there are entries after the cursor already.
    pub has_more: bool,
}

/// What one side has to say.
#[derive(Clone, Default)]
pub struct Update {
    pub comment: Option<String>,
    pub reply_to: Option<u64>,
    pub at: Option<CommentAnchor>,
    /// Ask for review of the newest work.
    pub ready: bool,
}

impl Update {
    /// Returns the comment as it is stored, if there is one.
    pub(super) fn checked_comment(&self) -> Result<Option<String>, Problem> {
        let text = self.comment.as_deref().unwrap_or_default();
        if text.len() as u64 > MAX_COMMENT_SIZE.0 {
            let message = format!("the comment is over the limit of {MAX_COMMENT_SIZE}");
            return Err(Code::TooLarge
                .problem(message, "nothing was saved; shorten it, or send it in parts"));
        }
        let text = tidy(text);
        if !text.is_empty() {
            return Ok(Some(text));
        }
        if self.ready {
            return Ok(None);
        }
        let message = "there is nothing to add: the comment is empty";
        Err(Code::InvalidInput.problem(message, "give its text"))
    }
}

impl Tasks<'_> {
    /// Returns the entries after a cursor, until they come to about `max_bytes`. Reading uses nothing up.
    pub fn read(&self, branch: &Branch, after: u64, max_bytes: usize) -> Result<Conversation> {
        // The task's state must be no older than its last entry.
        let newest_before = self.store.newest_entry()?;
        let mut task = self.on(branch)?;
        let newest = self.store.newest_entry()?;
        if newest != newest_before {
            task = self.on(branch)?;
        }
        // A cursor from the future comes from a store that has been lost.
        let after = if after > newest { 0 } else { after };
        let (mut entries, has_more) = match task.record.id {
            Some(id) => self.store.entries(id, after + 1..=newest, max_bytes)?,
            None => (Vec::new(), false),
        };
        self.move_to_newest_work(&task, &mut entries)?;
        let cursor = entries.last().map_or(after, |entry| entry.id);
        Ok(Conversation { task, entries, cursor, has_more })
    }

    /// Moves each comment on lines to where those are in the task's newest work. Removed lines have no place there.
    pub(super) fn move_to_newest_work(&self, task: &Task, entries: &mut [TaskEntry]) -> Result<()> {
        let Some(target) = task.newest_work() else { return Ok(()) };
        let on_kept_lines = entries.iter_mut().filter(|entry| !entry.is_on_removed_lines());
        anchor::follow(&self.objects, on_kept_lines, target)
    }

    /// Records that the owner has been shown the entries up to `cursor`.
    pub fn mark_read(&self, task: &Task, cursor: u64) -> Result<()> {
        if task.unread == 0 {
            return Ok(());
        }
        self.store.write(|| {
            self.store.change(&task.branch, |_, record| {
                record.read_up_to = record.read_up_to.max(cursor);
                Ok(())
            })
        })
    }

    /// Returns the comments of others that no push has shown to `agent` yet. The next push won't show them again.
    pub fn take_for_push(&self, branch: &Branch, agent: &str) -> Result<Vec<TaskEntry>> {
        // A pruned task's conversation is not that of the branch which has just been made in its place.
        let Some(TaskRecord { id: Some(id), is_pruned: false, .. }) = self.store.record(branch)?
        else {
            return Ok(Vec::new());
        };
        // Its next prompt will have them.
        if self.is_run_live(id) {
            return Ok(Vec::new());
        }
        let mut comments = self.store.not_shown_in_pushes(id, agent)?;
        if let Some(last) = comments.last().map(|comment| comment.id) {
            self.move_to_newest_work(&self.on(branch)?, &mut comments)?;
            self.store.note_shown_in_push(id, agent, last)?;
        }
        Ok(comments)
    }

    /// Keeps pushes from showing `agent` the comments that it has just read.
    pub fn note_read_by_agent(&self, read: &Conversation, agent: &str) -> Result<()> {
        let is_for_agent = |entry: &&TaskEntry| {
            entry.kind == TaskEntryKind::Comment && entry.author.agent() != Some(agent)
        };
        let (Some(id), Some(last)) = (read.task.record.id, read.entries.iter().rfind(is_for_agent))
        else {
            return Ok(());
        };
        self.store.write_unsynced(|| self.store.note_shown_in_push(id, agent, last.id))
    }

    /// Makes the whole update, durably, or none of it. Returns the entries that it added, which are none if an agent
    /// only repeats itself.
    pub fn update(
        &self,
        branch: &Branch,
        author: &Author,
        update: &Update,
    ) -> Result<(Task, Vec<TaskEntry>)> {
        self.update_and(branch, author, update, || Ok(()))
    }

    /// `also` is part of the update's write.
    pub(super) fn update_and(
        &self,
        branch: &Branch,
        author: &Author,
        update: &Update,
        also: impl FnOnce() -> Result<()>,
    ) -> Result<(Task, Vec<TaskEntry>)> {
        let text = update.checked_comment()?;
        let task = self.on(branch)?;
        let mut entries = Vec::new();
        if let Some(text) = text {
            entries.push(self.compose(&task, author, text, update)?);
        }
        if update.ready && task.state() == TaskState::Closed {
            let hint = "nothing was saved; stop working on it, or ask about it in a comment";
            return Err(Code::Refused
                .problem(format!("the owner has closed the task on {branch}"), hint)
                .into());
        }
        let asks_for_review = update.ready && task.state() != TaskState::Merged;

        let added = self.store.write(|| {
            also()?;
            self.store.change(branch, |id, record| {
                if asks_for_review
                    && let Some(work) = task.newest_work()
                    && record.ready != Some(work)
                {
                    record.ready = Some(work);
                    let mut entry = TaskEntry::new(author.clone(), TaskEntryKind::Ready, "");
                    entry.commit = Some(work);
                    entries.push(entry);
                }
                self.add_entries(id, record, entries)
            })
        })?;
        Ok((self.on(branch)?, added))
    }

    /// Makes the comment, with a quote of any lines that it is on.
    pub(super) fn compose(
        &self,
        task: &Task,
        author: &Author,
        text: String,
        update: &Update,
    ) -> Result<TaskEntry> {
        if *author == Author::Owner {
            task.require_listener()?;
        }
        let mut comment = TaskEntry::new(author.clone(), TaskEntryKind::Comment, text);
        comment.reply_to = update.reply_to;
        if let Some(at) = update.at.clone() {
            let commits = match at.commit {
                Some(commit) => vec![commit],
                None => self.commits_meant(task, author)?,
            };
            let (commit, place) = anchor::quote(&self.objects, &commits, at)?;
            comment.commit = Some(commit);
            comment.place = Some(place);
        }
        Ok(comment)
    }

    /// Lists the commits in which to count the lines that `author` names, the likeliest first. The owner means what
    /// they last read.
    fn commits_meant(&self, task: &Task, author: &Author) -> Result<Vec<Id>> {
        if *author == Author::Owner {
            let read = self.commits_last_shown(task)?;
            if !read.is_empty() {
                return Ok(read);
            }
        }
        Ok(task.newest_work().into_iter().chain(task.tip).collect())
    }

    /// Stores the entries that are news, and returns them with their ids. Call it within a write.
    pub(super) fn add_entries(
        &self,
        task: i64,
        record: &mut TaskRecord,
        entries: Vec<TaskEntry>,
    ) -> Result<Vec<TaskEntry>> {
        let mut added = Vec::new();
        for mut entry in entries {
            if entry.kind == TaskEntryKind::Comment && !self.is_news(task, &entry)? {
                continue;
            }
            if entry.author == Author::Owner {
                record.ready = None;
                record.read_up_to = record.read_up_to.max(entry.reply_to.unwrap_or_default());
            }
            entry.id = self.store.add(task, &entry)?.unwrap_or_default();
            record.active_at = Some(entry.at);
            added.push(entry);
        }
        Ok(added)
    }

    pub(super) fn require_comment(&self, task: i64, id: u64) -> Result<()> {
        if self.store.has_comment(task, id)? {
            return Ok(());
        }
        let hint = "nothing was saved; reply to the id of a comment that the task shows";
        Err(Code::NotFound.problem(format!("the task has no comment {id}"), hint).into())
    }

    /// Whether a comment is more than a repeat, as from an agent whose reply was lost. Fails if it may not be added.
    fn is_news(&self, task: i64, comment: &TaskEntry) -> Result<bool> {
        if let Some(earlier) = comment.reply_to {
            self.require_comment(task, earlier)?;
        }
        if comment.author != Author::Owner
            && let Some(last) = self.store.last_comment(task)?
            && last.author == comment.author
            && last.text == comment.text
            && last.reply_to == comment.reply_to
        {
            return Ok(false);
        }
        if self.store.count_comments(task, &comment.author)? >= MAX_COMMENTS {
            let message =
                format!("the task has {MAX_COMMENTS} comments from your side, which is the limit");
            return Err(Code::TooLarge
                .problem(message, "nothing was saved; go on in a new task")
                .into());
        }
        Ok(true)
    }
}
