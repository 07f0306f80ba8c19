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

const MAX_COMMENT_SIZE: ByteSize = ByteSize::kib(16);
/// For one task. The owner and the agents each have this many, so that neither can silence the other.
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
    /// The comment as it is stored, if there is one.
    pub(super) fn checked_comment(&self) -> std::result::Result<Option<String>, Problem> {
        let text = self.comment.as_deref().unwrap_or_default();
        if text.len() as u64 > MAX_COMMENT_SIZE.0 {
            let message = format!("the comment is over the limit of {MAX_COMMENT_SIZE}");
            return Err(Code::TooLarge
                .problem(message, "nothing was saved; shorten it, or send it in parts"));
        }
        let text = tidy(text);
        if text.is_empty() && !self.ready {
            return Err(Code::InvalidInput
                .problem("there is nothing to add: the comment is empty", "give its text"));
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }
}

impl Tasks<'_> {
    /// The entries after a cursor, until they come to about `most_bytes`. Reading uses nothing up.
    pub fn read(&self, branch: &Branch, after: u64, most_bytes: usize) -> Result<Conversation> {
        // The task's state must be no older than its last entry.
        let (before, mut task) = (self.store.newest_entry()?, self.on(branch)?);
        let newest = self.store.newest_entry()?;
        if newest != before {
            task = self.on(branch)?;
        }
        // A cursor from the future comes from a store that has been lost.
        let after = if after > newest { 0 } else { after };
        let (mut entries, has_more) = match task.record.id {
            Some(id) => self.store.entries(id, after + 1..=newest, most_bytes)?,
            None => (Vec::new(), false),
        };
        self.place(&task, &mut entries)?;
        let cursor = entries.last().map_or(after, |entry| entry.id);
        Ok(Conversation { task, entries, cursor, has_more })
    }

    /// Moves each comment on lines to where those are in the task's newest work. Removed lines have no place there.
    pub(super) fn place(&self, task: &Task, entries: &mut [TaskEntry]) -> Result<()> {
        let Some(target) = task.newest_work() else { return Ok(()) };
        let on_kept_lines = entries.iter_mut().filter(|it| !it.is_on_removed_lines());
        anchor::follow(&self.repository.objects(), on_kept_lines, target)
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

    /// The comments of others that no push has shown to `agent` yet. The next push won't show them again.
    pub fn take_for_push(&self, branch: &Branch, agent: &str) -> Result<Vec<TaskEntry>> {
        // A pruned task's conversation is not that of the branch which has just been made in its place.
        let Some(id) = self.store.record(branch)?.filter(|it| !it.is_pruned).and_then(|it| it.id)
        else {
            return Ok(Vec::new());
        };
        let mut comments = self.store.not_shown_in_pushes(id, agent)?;
        if let Some(last) = comments.last().map(|comment| comment.id) {
            self.place(&self.on(branch)?, &mut comments)?;
            self.store.note_shown_in_push(id, agent, last)?;
        }
        Ok(comments)
    }

    /// Makes the whole update, durably, or none of it. Returns the entries that it added, which are none if an agent
    /// only repeats itself.
    pub fn update(
        &self,
        branch: &Branch,
        author: &Author,
        update: &Update,
    ) -> Result<(Task, Vec<TaskEntry>)> {
        let (text, task) = (update.checked_comment()?, self.on(branch)?);
        let comment = text.map(|text| self.compose(&task, author, text, update)).transpose()?;
        if update.ready && task.state() == TaskState::Closed {
            let hint = "nothing was saved; stop working on it, or ask about it in a comment";
            return Err(Code::Refused
                .problem(format!("the owner has closed the task on {branch}"), hint)
                .into());
        }
        let ready =
            task.newest_work().filter(|_| update.ready && task.state() != TaskState::Merged);

        let added = self.store.write(|| {
            self.store.change(branch, |id, record| {
                let mut entries = Vec::from_iter(comment);
                if ready.is_some() && std::mem::replace(&mut record.ready, ready) != ready {
                    entries.push(TaskEntry {
                        commit: ready,
                        ..TaskEntry::new(author.clone(), TaskEntryKind::Ready, "")
                    });
                }
                self.add_entries(id, record, entries)
            })
        })?;
        Ok((self.on(branch)?, added))
    }

    /// The comment, with a quote of any lines that it is on.
    pub(super) fn compose(
        &self,
        task: &Task,
        author: &Author,
        text: String,
        update: &Update,
    ) -> Result<TaskEntry> {
        let mut comment = TaskEntry {
            reply_to: update.reply_to,
            ..TaskEntry::new(author.clone(), TaskEntryKind::Comment, text)
        };
        if let Some(at) = update.at.clone() {
            let commits = match at.commit {
                Some(commit) => vec![commit],
                None => self.commits_meant(task, author)?,
            };
            let (commit, place) = anchor::quote(&self.repository.objects(), &commits, at)?;
            (comment.commit, comment.place) = (Some(commit), Some(place));
        }
        Ok(comment)
    }

    /// Where to count the lines that `author` names, in order of preference. The owner means what they last read.
    fn commits_meant(&self, task: &Task, author: &Author) -> Result<Vec<Id>> {
        if *author == Author::Owner {
            let read = self.commits_last_shown(task)?;
            if !read.is_empty() {
                return Ok(read);
            }
        }
        Ok(task.newest_work().into_iter().chain(task.tip).collect())
    }

    /// Returns those that were added, with their ids. Call it within a write.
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
            } else if entry.author == Author::Owner {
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

    /// Fails if the comment may not be added. An agent whose reply was lost may send the same one again.
    fn is_news(&self, task: i64, comment: &TaskEntry) -> Result<bool> {
        comment.reply_to.map_or(Ok(()), |id| self.require_comment(task, id))?;
        let is_same = |last: TaskEntry| {
            (&last.author, &last.text, last.reply_to)
                == (&comment.author, &comment.text, comment.reply_to)
        };
        if comment.author != Author::Owner && self.store.last_comment(task)?.is_some_and(is_same) {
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
