//! The conversations of all tasks at once, for summing them up.

use std::ops::ControlFlow;

use super::{TaskTables, entries};
use crate::entry::TaskEntry;
use crate::error::Result;

impl TaskTables<'_> {
    /// Calls `visit` with each entry and its task's id, oldest first. Comments come without their words and their
    /// lines, which are most of a conversation's size.
    pub fn visit_all_entries(&self, mut visit: impl FnMut(i64, TaskEntry)) -> Result<()> {
        let query = "SELECT id, at, agent, kind, iif(kind = 'comment', '', text), reply_to, submission, commit_id,
            NULL, NULL, NULL, NULL, is_removed, is_resolved, task FROM entries ORDER BY id";
        self.0.visit_rows(query, [], |row| {
            visit(row.get("task")?, entries::read(row)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(())
    }
}
