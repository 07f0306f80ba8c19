//! The owner's comments that have not been sent. They have a table of their own, which nothing for agents reads.

use std::collections::HashMap;

use rusqlite::params;

use super::{TaskTables, entries, text};
use crate::entry::TaskEntry;
use crate::error::Result;

impl TaskTables<'_> {
    /// Oldest first.
    pub fn pending(&self, task: i64) -> Result<Vec<TaskEntry>> {
        let query = "SELECT id, at, NULL, 'comment', text, reply_to, NULL, commit_id, path, first_line, last_line,
            quote, is_removed, 0 FROM pending_comments WHERE task = ? ORDER BY id";
        self.rows(query, [task], entries::read)
    }

    /// How many pending comments each task has, if it has any.
    pub fn count_pending(&self) -> Result<HashMap<i64, usize>> {
        let query = "SELECT task, count(*) FROM pending_comments GROUP BY task";
        self.rows(query, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn add_pending(&self, task: i64, comment: &TaskEntry) -> Result<()> {
        let place = comment.place.as_ref();
        self.run(
            "INSERT INTO pending_comments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                task,
                comment.at.to_string(),
                comment.text,
                comment.reply_to,
                text(comment.commit),
                place.map(|place| &place.lines.path),
                place.map(|place| place.lines.range.start()),
                place.map(|place| place.lines.range.end()),
                place.map(|place| &place.quote),
                comment.is_on_removed_lines(),
            ],
        )
    }

    /// Changes a pending comment's text or, with none, removes it. Says whether there was such a comment.
    pub fn change_pending(&self, task: i64, id: u64, text: Option<&str>) -> Result<bool> {
        let Some(text) = text else {
            let statement = "DELETE FROM pending_comments WHERE task = ? AND id = ?";
            return self.changes_any(statement, params![task, id]);
        };
        let statement = "UPDATE pending_comments SET text = ? WHERE task = ? AND id = ?";
        self.changes_any(statement, params![text, task, id])
    }
}
