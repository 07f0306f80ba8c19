//! The queries on the tasks' tables in the repository's database. All of this crate's SQL is in this folder.

mod checks;
mod comparisons;
mod entries;
mod json;
mod looks;
mod pending;
mod records;
mod runs;
mod tallies;

pub use checks::{CheckRun, Tested};
pub use looks::{Look, StoredLook};
use postern_git::Branch;
use postern_relay::{Repository, Standing};
use postern_store::{Database, optional, required, text};
use rusqlite::types::FromSql;
use rusqlite::{Params, Row};

use crate::error::Result;

pub struct TaskTables<'a>(&'a Database);

/// Returns what the gate needs to know of a branch.
pub fn standing(repository: &Repository, branch: &Branch) -> postern_relay::Result<Standing> {
    Ok(TaskTables::of(repository).standing(branch)?)
}

impl<'a> TaskTables<'a> {
    pub fn of(repository: &'a Repository) -> Self {
        Self(repository.database())
    }

    /// Makes all of `change`, durably, or none of it. That includes what it changes of tokens and bases.
    pub fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.write(change)
    }

    /// As [`Self::write`], for what the next command would work out again if a power cut took it back.
    pub fn write_unsynced<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.write_unsynced(change)
    }

    fn run(&self, sql: &str, parameters: impl Params) -> Result<()> {
        self.0.execute(sql, parameters)?;
        Ok(())
    }

    /// Runs a statement, and says whether it changed any row.
    fn changes_any(&self, sql: &str, parameters: impl Params) -> Result<bool> {
        Ok(self.0.execute(sql, parameters)? > 0)
    }

    fn rows<T, All: FromIterator<T>>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<All> {
        Ok(self.0.rows(sql, parameters, read)?)
    }

    fn first_row<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.0.first_row(sql, parameters, read)?)
    }

    fn value<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<T> {
        Ok(self.0.value(sql, parameters)?)
    }
}
