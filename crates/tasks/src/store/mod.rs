//! `tasks.sqlite`. All of the SQL is in this folder.
//!
//! Every use opens the file afresh, so that it can be moved aside while a server runs. It has SQLite's rollback
//! journal and no write-ahead log: opening it is then cheap, and the file's own time shows when it last changed.

mod checks;
mod comparisons;
mod entries;
mod looks;
mod pending;
mod records;

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

pub use checks::{CheckRun, Tested};
pub use looks::{Look, StoredLook};
use postern_git::Branch;
use postern_relay::{Repository, Standing};
use rusqlite::types::Type;
use rusqlite::{Connection, Params, Row, TransactionBehavior};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};

use crate::error::Result;

const VERSIONS: &[M] =
    &[M::up(include_str!("1.sql")), M::up(include_str!("2.sql")), M::up(include_str!("3.sql"))];
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Store(Connection);

pub fn file(repository: &Repository) -> PathBuf {
    repository.state_folder().join("tasks.sqlite")
}

/// What the gate needs to know of a branch. With no tasks, it costs one look for the file.
pub fn standing(repository: &Repository, branch: &Branch) -> postern_relay::Result<Standing> {
    if !file(repository).exists() {
        return Ok(Standing::Usual);
    }
    Ok(Store::open(repository)?.standing(branch)?)
}

impl Store {
    pub fn open(repository: &Repository) -> Result<Self> {
        repository.create_state_folder()?;
        let mut connection = Connection::open(file(repository))?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        // The folder is synced too, so that a comment that was acknowledged survives a power cut.
        connection.pragma_update(None, "synchronous", "EXTRA")?;
        let mut migrate = || Migrations::from_slice(VERSIONS).to_latest(&mut connection);
        // The first try fails if another process migrates at the same moment.
        match migrate().or_else(|_| migrate()) {
            Ok(()) => Ok(Self(connection)),
            Err(rusqlite_migration::Error::RusqliteError { err, .. }) => Err(err.into()),
            Err(error) => {
                let newer = rusqlite_migration::Error::MigrationDefinition(
                    MigrationDefinitionError::DatabaseTooFarAhead,
                );
                let (fault, hint) = match error == newer {
                    true => ("was written by a newer Postern".to_owned(), "upgrade Postern"),
                    false => (format!("is damaged: {error}"), "mend it or move it aside"),
                };
                Err(postern_relay::Error::setup(
                    format!("{} {fault}", file(repository).display()),
                    hint,
                )
                .into())
            }
        }
    }

    /// Makes all of `change`, durably, or none of it. No other process writes meanwhile.
    pub fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.0.unchecked_transaction()?;
        let answer = change()?;
        transaction.commit()?;
        Ok(answer)
    }

    fn run(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(parameters)?)
    }

    fn rows<T, All: FromIterator<T>>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<All> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_map(parameters, read)?
            .collect::<rusqlite::Result<_>>()?)
    }

    /// The one value that an aggregate gives.
    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, parameters: impl Params) -> Result<T> {
        Ok(self.0.prepare_cached(sql)?.query_one(parameters, |row| row.get(0))?)
    }
}

/// A column that holds a value as text, or null.
fn optional<T>(row: &Row, index: usize) -> rusqlite::Result<Option<T>>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let unreadable =
        |error| rusqlite::Error::FromSqlConversionFailure(index, Type::Text, Box::new(error));
    row.get::<_, Option<String>>(index)?.map(|text| text.parse().map_err(unreadable)).transpose()
}

fn required<T>(row: &Row, index: usize) -> rusqlite::Result<T>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    optional(row, index)?.ok_or(rusqlite::Error::InvalidColumnIndex(index))
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}
