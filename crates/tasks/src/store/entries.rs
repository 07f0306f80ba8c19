//! The conversations.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::{ControlFlow, RangeInclusive};

use postern_git::Id;
use rusqlite::{Row, params};

use super::{TaskTables, optional, required, text};
use crate::entry::{Author, CommentLocation, FileLines, TaskEntry};
use crate::error::Result;
use crate::record::Landing;

const SELECT: &str = "SELECT id, at, agent, kind, text, reply_to, submission, commit_id, path, first_line, last_line,
    quote, is_removed, is_resolved FROM entries WHERE task = ?1";
/// What an entry is taken to cost in a reply, beyond its text and its quote.
const OVERHEAD: usize = 200;

pub(super) fn read(row: &Row) -> rusqlite::Result<TaskEntry> {
    let place = |path| -> rusqlite::Result<CommentLocation> {
        let lines = FileLines { path, range: row.get(9)?..=row.get(10)? };
        Ok(CommentLocation {
            lines,
            is_outdated: false,
            quote: row.get(11)?,
            is_removed: row.get(12)?,
        })
    };
    Ok(TaskEntry {
        id: row.get(0)?,
        at: required(row, 1)?,
        author: row.get::<_, Option<String>>(2)?.map_or(Author::Owner, Author::Agent),
        kind: required(row, 3)?,
        text: row.get(4)?,
        reply_to: row.get(5)?,
        submission: row.get(6)?,
        commit: optional(row, 7)?,
        place: row.get::<_, Option<String>>(8)?.map(place).transpose()?,
        is_resolved: row.get(13)?,
    })
}

/// The comments of agents that the owner has not been shown.
#[derive(Clone, Copy, Default)]
pub struct Unread {
    pub count: usize,
    /// One of them didn't come with a request for review.
    pub has_question: bool,
}

impl TaskTables<'_> {
    /// Returns the entry's id, or `None` if it comes from a part of the journal that has been read before. Call it within
    /// a write.
    pub fn add(&self, task: i64, entry: &TaskEntry) -> Result<Option<u64>> {
        let place = entry.place.as_ref();
        self.first_row(
            "INSERT OR IGNORE INTO entries (task, at, agent, kind, text, reply_to, submission, commit_id, path,
                first_line, last_line, quote, is_removed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            params![
                task,
                entry.at.to_string(),
                entry.author.agent(),
                entry.kind.to_string(),
                entry.text,
                entry.reply_to,
                entry.submission,
                text(entry.commit),
                place.map(|place| &place.lines.path),
                place.map(|place| place.lines.range.start()),
                place.map(|place| place.lines.range.end()),
                place.map(|place| &place.quote),
                entry.is_on_removed_lines(),
            ],
            |row| row.get(0),
        )
    }

    /// The id of the newest entry of any task.
    pub fn newest_entry(&self) -> Result<u64> {
        self.value("SELECT coalesce(max(id), 0) FROM entries", [])
    }

    /// The entries with these ids, until they come to `max_bytes`, and whether any were left out.
    pub fn entries(
        &self,
        task: i64,
        ids: RangeInclusive<u64>,
        max_bytes: usize,
    ) -> Result<(Vec<TaskEntry>, bool)> {
        let mut entries = Vec::new();
        let mut bytes = 0;
        let mut has_more = false;
        let query = format!("{SELECT} AND id BETWEEN ?2 AND ?3 ORDER BY id");
        self.0.visit_rows(&query, params![task, ids.start(), ids.end()], |row| {
            if bytes >= max_bytes {
                has_more = true;
                return Ok(ControlFlow::Break(()));
            }
            let entry = read(row)?;
            let quote_bytes = entry.place.as_ref().map_or(0, |place| place.quote.len());
            bytes += OVERHEAD + entry.text.len() + quote_bytes;
            entries.push(entry);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok((entries, has_more))
    }

    pub fn last_comment(&self, task: i64) -> Result<Option<TaskEntry>> {
        let query = format!("{SELECT} AND kind = 'comment' ORDER BY id DESC LIMIT 1");
        self.first_row(&query, [task], read)
    }

    pub fn has_comment(&self, task: i64, id: u64) -> Result<bool> {
        let query =
            "SELECT count(*) > 0 FROM entries WHERE task = ? AND kind = 'comment' AND id = ?";
        i64::try_from(id).map_or(Ok(false), |id| self.value(query, [task, id]))
    }

    /// For the first of these comments, and those of the others that answer it or each other on no lines of their own.
    pub fn set_resolved(
        &self,
        task: i64,
        ids: RangeInclusive<u64>,
        is_resolved: bool,
    ) -> Result<()> {
        let statement = "WITH RECURSIVE thread (id) AS (VALUES (?2) UNION SELECT entries.id FROM entries, thread
                WHERE task = ?1 AND reply_to = thread.id AND path IS NULL AND entries.id <= ?3)
            UPDATE entries SET is_resolved = ?4 WHERE id IN thread";
        self.run(statement, params![task, ids.start(), ids.end(), is_resolved])
    }

    /// The owner's, or else those of all agents together.
    pub fn count_comments(&self, task: i64, side: &Author) -> Result<usize> {
        let query = "SELECT count(*) FROM entries WHERE task = ? AND kind = 'comment' AND (agent IS NULL) = ?";
        self.value(query, params![task, *side == Author::Owner])
    }

    pub fn count_merges(&self, task: i64) -> Result<usize> {
        self.value("SELECT count(*) FROM entries WHERE task = ? AND kind = 'merged'", [task])
    }

    /// For each of these tasks that has any, how many of agents' comments the owner has not been shown.
    pub fn count_unread(&self, tasks: RangeInclusive<i64>) -> Result<HashMap<i64, Unread>> {
        self.rows(
            "SELECT task, count(*), max(NOT EXISTS (
                    SELECT 1 FROM entries AS next WHERE next.id = entries.id + 1 AND next.task = entries.task AND next.kind = 'ready'
                )) FROM tasks JOIN entries ON task = tasks.id WHERE tasks.id BETWEEN ? AND ?
                AND kind = 'comment' AND entries.id > read_up_to AND entries.agent IS NOT NULL AND NOT is_resolved
                GROUP BY task",
            [tasks.start(), tasks.end()],
            |row| Ok((row.get(0)?, Unread { count: row.get(1)?, has_question: row.get(2)? })),
        )
    }

    /// Those of these tasks in which an agent's comment waits for an answer. A later comment in its thread answers it, and so
    /// does whatever the owner or the agent has since said of the task as a whole.
    pub fn with_open_questions(&self, tasks: RangeInclusive<i64>) -> Result<HashSet<i64>> {
        let query = "WITH living AS MATERIALIZED (
                SELECT id AS task, coalesce((
                    SELECT id FROM entries WHERE task = tasks.id AND (kind IN ('ready', 'merged', 'closed')
                        OR (kind = 'comment' AND agent IS NULL AND reply_to IS NULL AND path IS NULL))
                    ORDER BY id DESC LIMIT 1
                ), 0) AS settled_up_to
                FROM tasks WHERE id BETWEEN ? AND ? AND is_current AND NOT is_pruned
                    AND EXISTS (SELECT 1 FROM entries WHERE task = tasks.id AND kind = 'comment' AND agent IS NOT NULL)
            )
            SELECT task FROM living WHERE EXISTS (
                SELECT 1 FROM entries AS asked WHERE asked.task = living.task AND asked.id > settled_up_to
                    AND asked.kind = 'comment' AND asked.agent IS NOT NULL AND NOT asked.is_resolved
                    AND NOT EXISTS (
                        SELECT 1 FROM entries AS later WHERE later.task = asked.task AND later.id > asked.id
                            AND later.kind = 'comment' AND later.reply_to IN (asked.id, asked.reply_to)
                    )
            )";
        self.rows(query, [tasks.start(), tasks.end()], |row| row.get(0))
    }

    /// Whether the owner has commented since the submission was held.
    pub fn has_owner_commented_since(&self, task: i64, submission: u64) -> Result<bool> {
        let query = "SELECT count(*) > 0 FROM entries WHERE task = ?1 AND kind = 'comment' AND agent IS NULL
            AND id > (SELECT max(id) FROM entries WHERE submission = ?2 AND kind = 'held')";
        self.value(query, params![task, submission])
    }

    /// The task in whose conversation the submission is.
    pub fn task_of_submission(&self, submission: u64) -> Result<Option<i64>> {
        let query = "SELECT task FROM entries WHERE submission = ? ORDER BY id DESC LIMIT 1";
        self.first_row(query, [submission], |row| row.get(0))
    }

    pub fn set_base_tip(&self, entry: u64, base_tip: Option<Id>) -> Result<()> {
        self.run("UPDATE entries SET base_tip = ? WHERE id = ?", params![text(base_tip), entry])
    }

    /// The submissions that are on the task's branch, or have been, newest first: all of them, or the last few.
    pub fn landings(&self, task: i64, limit: Option<usize>) -> Result<Vec<Landing>> {
        let query = "SELECT submission, commit_id, base_tip, kind = 'accepted' FROM entries
            WHERE task = ? AND kind IN ('landed', 'accepted') ORDER BY id DESC LIMIT coalesce(?, -1)";
        self.rows(query, params![task, limit], |row| {
            Ok(Landing {
                submission: row.get(0)?,
                tip: required(row, 1)?,
                base_tip: optional(row, 2)?,
                was_accepted: row.get(3)?,
            })
        })
    }

    /// The numbers of the task's submissions, whatever became of them.
    pub fn submissions(&self, task: i64) -> Result<BTreeSet<u64>> {
        let query = "SELECT submission FROM entries WHERE task = ? AND submission IS NOT NULL";
        self.rows(query, [task], |row| row.get(0))
    }

    /// The comments of others that no push has shown to `agent`, oldest first.
    pub fn not_shown_in_pushes(&self, task: i64, agent: &str) -> Result<Vec<TaskEntry>> {
        let query = format!(
            "{SELECT} AND kind = 'comment' AND agent IS NOT ?2
                AND id > coalesce((SELECT entry FROM shown_in_pushes WHERE task = ?1 AND agent = ?2), 0) ORDER BY id"
        );
        self.rows(&query, params![task, agent], read)
    }

    pub fn note_shown_in_push(&self, task: i64, agent: &str, entry: u64) -> Result<()> {
        self.run(
            "INSERT INTO shown_in_pushes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET entry = ?3 WHERE entry < ?3",
            params![task, agent, entry],
        )
    }
}
