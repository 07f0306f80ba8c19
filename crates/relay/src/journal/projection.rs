//! The journal's projection in the database, from which a command gets what it needs without reading a long journal.
//!
//! A landing never writes it. Whoever reads it first brings it up to date, and nothing is synced for that, since it can
//! always be made again.

use std::collections::{BTreeMap, BTreeSet};

use postern_git::Branch;
use postern_store::{Database, required};
use rusqlite::{Params, Row, params};

use super::entry::JournalEntry;
use super::file::{JournalFile, Position};
use super::stored::StoredSubmission;
use crate::columns::{from_json, to_json};
use crate::error::Result;
use crate::submission::{State, Submission};

/// The projection, level with the journal as it was a moment ago.
pub struct Projection<'a> {
    database: &'a Database,
    /// How much of the journal it covers.
    pub position: Position,
    pub ends_in_intent: bool,
}

impl<'a> Projection<'a> {
    /// Brings the projection up to date. With nothing new in the journal, it writes nothing.
    pub fn of(file: &JournalFile, database: &'a Database) -> Result<Self> {
        let stored = Self::load(database)?;
        if file.length()? == stored.position.length && file.still_has(&stored.position) {
            return Ok(stored);
        }
        database.write_unsynced(|| {
            // Another process may have got there first.
            let mut projection = Self::load(database)?;
            projection.follow(file)?;
            Ok(projection)
        })
    }

    fn load(database: &'a Database) -> Result<Self> {
        let query = "SELECT length, ending, ends_in_intent FROM projected_journal";
        let stored = database.first_row(query, [], |row| {
            let position = Position { length: row.get(0)?, ending: row.get(1)? };
            Ok(Self { database, position, ends_in_intent: row.get(2)? })
        })?;
        Ok(stored.unwrap_or_else(|| Self::empty(database)))
    }

    fn empty(database: &'a Database) -> Self {
        Self { database, position: Position::default(), ends_in_intent: false }
    }

    fn follow(&mut self, file: &JournalFile) -> Result<()> {
        if !file.still_has(&self.position) {
            self.database.execute("DELETE FROM submission_states", [])?;
            self.database.execute("DELETE FROM written_branches", [])?;
            *self = Self::empty(self.database);
        }
        let mut length = self.position.length;
        file.read_from(length, |entry, line_end| {
            length = line_end;
            self.ends_in_intent = matches!(entry, JournalEntry::Intent(_));
            if let JournalEntry::Outcome(changed) = entry {
                for submission in changed {
                    self.add_state(submission, line_end)?;
                }
            }
            Ok(())
        })?;
        self.position = file.position(length)?;
        self.database.execute(
            "UPDATE projected_journal SET length = ?, ending = ?, ends_in_intent = ?",
            params![length, self.position.ending, self.ends_in_intent],
        )?;
        Ok(())
    }

    fn add_state(&self, submission: Submission, line_end: u64) -> Result<()> {
        if submission.state == State::Landed
            && let Some(branch) = submission.target.branch()
        {
            let statement = "INSERT OR IGNORE INTO written_branches VALUES (?)";
            self.database.execute(statement, [branch.as_str()])?;
        }
        let number = submission.number;
        let is_waiting = submission.is_waiting();
        let json = to_json(&StoredSubmission::from(submission))?;
        self.database.execute(
            "UPDATE submission_states SET is_latest = 0, is_waiting = 0 WHERE is_latest AND number = ?",
            [number],
        )?;
        self.database.execute(
            "INSERT INTO submission_states (line_end, number, is_latest, is_waiting, json) VALUES (?, ?, 1, ?, ?)",
            params![line_end, number, is_waiting, json],
        )?;
        Ok(())
    }

    pub fn waiting(&self) -> Result<Vec<Submission>> {
        self.submissions("SELECT json FROM submission_states WHERE is_waiting ORDER BY number", [])
    }

    pub fn written_branches(&self) -> Result<BTreeSet<Branch>> {
        Ok(self.database.rows("SELECT branch FROM written_branches", [], |row| required(row, 0))?)
    }

    pub fn newest(&self, count: usize) -> Result<Vec<Submission>> {
        let query =
            "SELECT json FROM submission_states WHERE is_latest ORDER BY number DESC LIMIT ?";
        self.submissions(query, [i64::try_from(count).unwrap_or(i64::MAX)])
    }

    pub fn changed_since(&self, numbers: &[u64]) -> Result<BTreeMap<u64, Submission>> {
        // The plus keeps SQLite from going through the index of all the latest states.
        let query = "SELECT json FROM submission_states WHERE +is_latest AND id >= (SELECT min(states.id)
            FROM json_each(?) CROSS JOIN submission_states AS states ON number = value AND states.is_latest)";
        let changed = self.submissions(query, [to_json(&numbers)?])?;
        Ok(changed.into_iter().map(|submission| (submission.number, submission)).collect())
    }

    /// Returns each state that was entered in the lines after `offset`, in order.
    pub fn states_after(&self, offset: u64) -> Result<Vec<Submission>> {
        let query = "SELECT json FROM submission_states WHERE line_end > ? AND line_end <= ? ORDER BY line_end, id";
        self.submissions(query, [offset, self.position.length])
    }

    fn submissions(&self, query: &str, parameters: impl Params) -> Result<Vec<Submission>> {
        let read = |row: &Row| from_json::<StoredSubmission>(row, 0).map(Submission::from);
        Ok(self.database.rows(query, parameters, read)?)
    }
}
