//! The owner's comments that have not been sent. They have a table of their own, which nothing for agents reads.

use rusqlite::params;

use super::{Store, entries, text};
use crate::entry::TaskEntry;
use crate::error::Result;

impl Store {
    /// Oldest first.
    pub fn pending(&self, task: i64) -> Result<Vec<TaskEntry>> {
        let query = "SELECT id, at, NULL, 'comment', text, reply_to, NULL, commit_id, path, first_line, last_line,
            quote, is_removed, 0 FROM pending_comments WHERE task = ? ORDER BY id";
        self.rows(query, [task], entries::read)
    }

    pub fn add_pending(&self, task: i64, it: &TaskEntry) -> Result<()> {
        let (lines, quote) = it.place.as_ref().map(|place| (&place.lines, &place.quote)).unzip();
        let (first, last) = lines.map(|it| it.range.clone().into_inner()).unzip();
        self.run(
            "INSERT INTO pending_comments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                task,
                it.at.to_string(),
                it.text,
                it.reply_to,
                text(it.commit),
                lines.map(|it| &it.path),
                first,
                last,
                quote,
                it.is_on_removed_lines()
            ],
        )
        .map(drop)
    }

    /// With no text, it is removed. Says whether there was one.
    pub fn change_pending(&self, task: i64, id: u64, text: Option<&str>) -> Result<bool> {
        let changed = match text {
            Some(text) => self.run(
                "UPDATE pending_comments SET text = ? WHERE task = ? AND id = ?",
                params![text, task, id],
            ),
            None => self
                .run("DELETE FROM pending_comments WHERE task = ? AND id = ?", params![task, id]),
        };
        Ok(changed? > 0)
    }
}
