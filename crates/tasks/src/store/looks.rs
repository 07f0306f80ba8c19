//! Which versions of a task the owner has looked at (invariant 10), and which files they have marked as viewed.

use std::collections::HashSet;

use postern_relay::WorkVersion;
use rusqlite::{Row, params};

use super::{TaskTables, optional, required, text};
use crate::error::Result;

/// How many looks of each kind are kept for a task.
const MAX_KEPT: usize = 20;

/// What the owner was shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    /// The task's change, or all that was new in it.
    Whole,
    /// Held work, shown after the whole of the rest.
    Held,
    /// Only the list of its files.
    Summary,
    /// One submission.
    Submission,
    /// One submission, with unread work before it. It counts only for the line numbers of comments.
    Part,
}

pub struct StoredLook {
    pub kind: Look,
    pub version: WorkVersion,
}

impl Look {
    fn name(self) -> &'static str {
        match self {
            Self::Whole => "whole",
            Self::Held => "held",
            Self::Summary => "summary",
            Self::Submission => "submission",
            Self::Part => "part",
        }
    }
}

impl TaskTables<'_> {
    /// Returns an id by which to take it back.
    pub fn add_look(&self, task: i64, kind: Look, shown: &WorkVersion) -> Result<i64> {
        self.run(
            "DELETE FROM looks WHERE id IN
                (SELECT id FROM looks WHERE task = ? AND kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            params![task, kind.name(), MAX_KEPT],
        )?;
        let WorkVersion { tip, forks, base } = shown;
        self.value(
            "INSERT INTO looks (task, kind, commit_id, forks, base) VALUES (?, ?, ?, ?, ?) RETURNING id",
            params![task, kind.name(), tip.to_string(), forks.to_string(), text(base.as_ref())],
        )
    }

    pub fn remove_look(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM looks WHERE id = ?", [id])
    }

    pub fn viewed(&self, task: i64) -> Result<HashSet<String>> {
        self.rows("SELECT change FROM viewed_files WHERE task = ?", [task], |row| row.get(0))
    }

    pub fn set_viewed(&self, task: i64, change: &str, is_viewed: bool) -> Result<()> {
        let statement = if is_viewed {
            "REPLACE INTO viewed_files VALUES (?, ?)"
        } else {
            "DELETE FROM viewed_files WHERE task = ? AND change = ?"
        };
        self.run(statement, params![task, change])
    }

    /// Newest first.
    pub fn looks(&self, task: i64) -> Result<Vec<StoredLook>> {
        let read = |row: &Row| {
            let name: String = row.get(0)?;
            let kind = [Look::Whole, Look::Held, Look::Submission, Look::Part]
                .into_iter()
                .find(|kind| kind.name() == name);
            let version = WorkVersion {
                tip: required(row, 1)?,
                forks: required(row, 2)?,
                base: optional(row, 3)?,
            };
            Ok(StoredLook { kind: kind.unwrap_or(Look::Summary), version })
        };
        self.rows(
            "SELECT kind, commit_id, forks, base FROM looks WHERE task = ? ORDER BY id DESC",
            [task],
            read,
        )
    }
}
