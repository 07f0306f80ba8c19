//! Which commits the owner has looked at (invariant 10), and which files they have marked as viewed.

use std::collections::HashSet;

use postern_git::Id;
use rusqlite::{Row, params};

use super::{Store, required};
use crate::error::Result;

/// How many looks of each kind are kept for a task.
const MOST_KEPT: usize = 20;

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
}

impl Look {
    fn name(self) -> &'static str {
        match self {
            Self::Whole => "whole",
            Self::Held => "held",
            Self::Summary => "summary",
            Self::Submission => "submission",
        }
    }
}

impl Store {
    /// Returns an id by which to take it back.
    pub fn add_look(&self, task: i64, kind: Look, commit: Id) -> Result<i64> {
        self.run(
            "DELETE FROM looks WHERE id IN
                (SELECT id FROM looks WHERE task = ? AND kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            params![task, kind.name(), MOST_KEPT],
        )?;
        let insert = "INSERT INTO looks (task, kind, commit_id) VALUES (?, ?, ?) RETURNING id";
        self.value(insert, params![task, kind.name(), commit.to_string()])
    }

    pub fn remove_look(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM looks WHERE id = ?", [id]).map(drop)
    }

    pub fn viewed(&self, task: i64) -> Result<HashSet<String>> {
        self.rows("SELECT change FROM viewed_files WHERE task = ?", [task], |row| row.get(0))
    }

    pub fn set_viewed(&self, task: i64, change: &str, is_viewed: bool) -> Result<()> {
        let statement = match is_viewed {
            true => "REPLACE INTO viewed_files VALUES (?, ?)",
            false => "DELETE FROM viewed_files WHERE task = ? AND change = ?",
        };
        self.run(statement, params![task, change]).map(drop)
    }

    /// Newest first.
    pub fn looks(&self, task: i64) -> Result<Vec<(Look, Id)>> {
        let read = |row: &Row| {
            let name: String = row.get(0)?;
            let kind = [Look::Whole, Look::Held, Look::Submission]
                .into_iter()
                .find(|it| it.name() == name);
            Ok((kind.unwrap_or(Look::Summary), required(row, 1)?))
        };
        self.rows("SELECT kind, commit_id FROM looks WHERE task = ? ORDER BY id DESC", [task], read)
    }
}
