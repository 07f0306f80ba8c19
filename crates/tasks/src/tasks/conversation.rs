//! Reading a task's conversation, and adding to it.

use bytesize::ByteSize;
use postern_git::Branch;
use postern_relay::{Code, Problem};

use super::Tasks;
use crate::anchor::{self, Follower};
use crate::entry::{Author, Entry, Kind, Lines, tidy};
use crate::error::Result;
use crate::task::{State, Task};

const LARGEST_COMMENT: ByteSize = ByteSize::kib(16);
/// For one task. The owner and the agents each have this many, so that neither can silence the other.
const MOST_COMMENTS: usize = 500;

/// A task, with some of its entries.
pub struct Conversation {
    pub task: Task,
    pub entries: Vec<Entry>,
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
    pub at: Option<Lines>,
    /// Ask for review of the newest work.
    pub ready: bool,
}

impl Update {
    /// The comment as it is stored, if there is one.
    fn checked_comment(&self) -> std::result::Result<Option<String>, Problem> {
        let text = self.comment.as_deref().unwrap_or_default();
        if text.len() as u64 > LARGEST_COMMENT.0 {
            let message = format!("the comment is over the limit of {LARGEST_COMMENT}");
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

    /// Moves each comment on lines to where those are in the task's newest work.
    fn place(&self, task: &Task, entries: &mut [Entry]) -> Result<()> {
        let Some(target) = task.newest_work() else { return Ok(()) };
        let mut places: Vec<_> =
            entries.iter_mut().filter_map(|it| it.commit.zip(it.place.as_mut())).collect();
        places.sort_by_cached_key(|(commit, place)| (*commit, place.lines.path.clone()));
        let objects = self.repository.objects();
        let mut follower = Follower::new(&objects, target);
        places.into_iter().try_for_each(|(commit, place)| follower.follow(commit, place))
    }

    /// Records that the owner has been shown these entries.
    pub fn mark_read(&self, Conversation { task, cursor, .. }: &Conversation) -> Result<()> {
        if task.unread == 0 {
            return Ok(());
        }
        self.store.write(|| {
            self.store.change(&task.branch, |_, record| {
                record.read_up_to = record.read_up_to.max(*cursor);
                Ok(())
            })
        })
    }

    /// The comments of others that no push has shown to `agent` yet. The next push won't show them again.
    pub fn take_for_push(&self, branch: &Branch, agent: &str) -> Result<Vec<Entry>> {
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
    ) -> Result<(Task, Vec<Entry>)> {
        let (text, task) = (update.checked_comment()?, self.on(branch)?);
        let mut comment = text.map(|text| Entry {
            reply_to: update.reply_to,
            ..Entry::new(author.clone(), Kind::Comment, text)
        });
        if let Some((comment, lines)) = comment.as_mut().zip(update.at.clone()) {
            let commits: Vec<_> = task.newest_work().into_iter().chain(task.tip).collect();
            let (commit, place) = anchor::quote(&self.repository.objects(), &commits, lines)?;
            (comment.commit, comment.place) = (Some(commit), Some(place));
        }
        if update.ready && task.state() == State::Closed {
            let hint = "nothing was saved; stop working on it, or ask about it in a comment";
            return Err(Code::Refused
                .problem(format!("the owner has closed the task on {branch}"), hint)
                .into());
        }
        let ready = task.newest_work().filter(|_| update.ready && task.state() != State::Merged);

        let added = self.store.write(|| {
            self.store.change(branch, |id, record| {
                let mut added = Vec::from_iter(
                    comment.map(|it| self.unless_repeated(id, it)).transpose()?.flatten(),
                );
                if *author == Author::Owner {
                    record.ready = None;
                    record.read_up_to = record.read_up_to.max(update.reply_to.unwrap_or_default());
                } else if ready.is_some() && std::mem::replace(&mut record.ready, ready) != ready {
                    added.push(Entry {
                        commit: ready,
                        ..Entry::new(author.clone(), Kind::Ready, "")
                    });
                }
                for entry in &mut added {
                    entry.id = self.store.add(id, entry)?.unwrap_or_default();
                    record.active_at = Some(entry.at);
                }
                Ok(added)
            })
        })?;
        Ok((self.on(branch)?, added))
    }

    /// Fails if the comment may not be added. An agent whose reply was lost may send the same one again.
    fn unless_repeated(&self, task: i64, comment: Entry) -> Result<Option<Entry>> {
        if let Some(id) = comment.reply_to
            && !self.store.has_comment(task, id)?
        {
            let hint = "nothing was saved; reply to the id of a comment that the task shows";
            return Err(Code::NotFound
                .problem(format!("the task has no comment {id}"), hint)
                .into());
        }
        let is_same = |last: Entry| {
            (&last.author, &last.text, last.reply_to)
                == (&comment.author, &comment.text, comment.reply_to)
        };
        if comment.author != Author::Owner && self.store.last_comment(task)?.is_some_and(is_same) {
            return Ok(None);
        }
        if self.store.count_comments(task, &comment.author)? >= MOST_COMMENTS {
            let message =
                format!("the task has {MOST_COMMENTS} comments from your side, which is the limit");
            return Err(Code::TooLarge
                .problem(message, "nothing was saved; go on in a new task")
                .into());
        }
        Ok(Some(comment))
    }
}
