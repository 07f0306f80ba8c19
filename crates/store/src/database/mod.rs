//! The handle on a repository's database: statements, transactions, and the connections that they borrow.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Params, Row};

use crate::connection::{self, OpenConnection};
use crate::error::{Error, InFile, Result};
use crate::watcher::{Fingerprint, Watched};
use crate::{creation, files, news, upgrade};

const MAX_IDLE_CONNECTIONS: usize = 4;

/// A repository's database. Threads share it, and it opens nothing until it is used.
///
/// A transaction belongs to the thread that began it, and all that the thread does meanwhile is part of it. So the relay
/// and tasks can change their tables together, although neither knows the other's.
pub struct Database {
    folder: PathBuf,
    file: PathBuf,
    connections: Mutex<Connections>,
}

#[derive(Default)]
struct Connections {
    idle: Vec<OpenConnection>,
    in_transaction: HashMap<ThreadId, OpenConnection>,
    /// The threads whose transaction has been marked as a guard.
    with_guard: HashSet<ThreadId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Durability {
    Synced,
    Unsynced,
}

impl Database {
    /// `folder` is the repository's state folder. While that doesn't exist, a query finds no rows, and a change fails.
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { file: folder.join(files::DATABASE), folder, connections: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether its file is there. If only its folder is, the first query makes it.
    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    /// Whether its file is there, and needs no upgrade.
    pub fn is_up_to_date(&self) -> Result<bool> {
        Ok(self.exists() && connection::is_up_to_date(&self.file)?)
    }

    /// The file that changes after each [`Self::write`] that has changed a row.
    pub fn news(&self) -> Watched {
        Watched::File(self.folder.join(news::FILE))
    }

    /// Makes all of `change`, durably, or none of it, and then wakes whoever waits. No other writer runs meanwhile.
    pub fn write<T, E: From<Error>>(&self, change: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.transact(Durability::Synced, change)
    }

    /// As [`Self::write`], for what can be worked out again. A power cut may take it back, with any write that is made
    /// within it, until the next durable write. It wakes nobody.
    pub fn write_unsynced<T, E: From<Error>>(
        &self,
        change: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.transact(Durability::Unsynced, change)
    }

    /// Runs a statement, and returns how many rows it changed. Outside a transaction, it is a [`Self::write`] of its own.
    pub fn execute(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        let run = || self.with_connection(|sqlite| sqlite.prepare_cached(sql)?.execute(parameters));
        if self.is_in_transaction() { run() } else { self.write(run) }
    }

    /// Collects what `read` makes of each row.
    pub fn rows<T, All: FromIterator<T>>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<All> {
        let mut values = Vec::new();
        self.visit_rows(sql, parameters, |row| {
            values.push(read(row)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(values.into_iter().collect())
    }

    /// Returns what `read` makes of the first row, if there is one.
    pub fn first_row<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.visit_rows(sql, parameters, |row| {
            first = Some(read(row)?);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(first)
    }

    /// Gives `visit` each row, until it breaks. It must not use the database itself.
    pub fn visit_rows(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row) -> rusqlite::Result<ControlFlow<()>>,
    ) -> Result<()> {
        let visited = self.with_connection(|sqlite| {
            let mut statement = sqlite.prepare_cached(sql)?;
            let mut rows = statement.query(parameters)?;
            while let Some(row) = rows.next()? {
                if visit(row)?.is_break() {
                    break;
                }
            }
            Ok(())
        });
        match visited {
            Err(Error::Inaccessible { .. }) if matches!(self.folder.try_exists(), Ok(false)) => {
                Ok(())
            }
            visited => visited,
        }
    }

    /// Returns the one value that an aggregate or a `RETURNING` gives.
    pub fn value<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<T> {
        self.with_connection(|sqlite| {
            sqlite.prepare_cached(sql)?.query_one(parameters, |row| row.get(0))
        })
    }

    /// Returns one value from the database in another state folder, which it neither makes nor changes.
    pub fn value_in<T: FromSql>(folder: &Path, sql: &str) -> Result<T> {
        let file = folder.join(files::DATABASE);
        let sqlite = connection::open_unchecked(&file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        sqlite.query_one(sql, [], |row| row.get(0)).in_file(&file)
    }

    /// Marks the thread's [`Self::write`] as a guard against agents, such as a revocation. Its commit is then moved from
    /// the log into the file itself, since SQLite passes over a log that is damaged or lost without a word.
    pub fn mark_as_guard(&self) {
        self.connections().with_guard.insert(thread::current().id());
    }

    /// Gives back the memory and the files of the connections that aren't in use.
    pub fn close_idle_connections(&self) {
        let idle = std::mem::take(&mut self.connections().idle);
        drop(idle);
    }

    fn transact<T, E: From<Error>>(
        &self,
        durability: Durability,
        change: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if self.is_in_transaction() {
            return self.nest(change);
        }
        let begin = match durability {
            Durability::Synced => "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
            Durability::Unsynced => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        };
        let connection = self.borrow()?;
        connection.sqlite.execute_batch(begin).in_file(&self.file)?;
        let changes_before = connection.sqlite.total_changes();
        self.connections().in_transaction.insert(thread::current().id(), connection);
        let _transaction = Transaction(self);

        let answer = change()?;
        let has_changed = self.with_connection(|sqlite| {
            sqlite.execute_batch("COMMIT")?;
            Ok(sqlite.total_changes() != changes_before)
        })?;
        if has_changed {
            self.follow_commit(durability);
        }
        Ok(answer)
    }

    /// Runs `change` within the thread's transaction, and takes back only that if it fails.
    fn nest<T, E: From<Error>>(&self, change: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.with_connection(|sqlite| sqlite.execute_batch("SAVEPOINT nested"))?;
        let outcome = change();
        let end = match outcome {
            Ok(_) => "RELEASE nested",
            Err(_) => "ROLLBACK TO nested; RELEASE nested",
        };
        let ended = self.with_connection(|sqlite| sqlite.execute_batch(end));
        let answer = outcome?;
        ended?;
        Ok(answer)
    }

    /// The commit stands whatever happens here.
    fn follow_commit(&self, durability: Durability) {
        if durability == Durability::Synced
            && let Err(error) = news::announce(&self.folder)
        {
            tracing::warn!(%error, "other processes can't be told of a change");
        }
        let is_guard = self.connections().with_guard.contains(&thread::current().id());
        if is_guard {
            if let Err(error) = self.with_connection(connection::empty_log_soon) {
                tracing::warn!(%error, "the database's log can't be emptied");
            }
            return;
        }
        let shortened = self.with_connection(|sqlite| connection::shorten_log(sqlite, &self.file));
        if let Err(error) = shortened {
            tracing::debug!(%error, "the database's log can't be shortened just now");
        }
    }

    fn is_in_transaction(&self) -> bool {
        self.connections().in_transaction.contains_key(&thread::current().id())
    }

    fn with_connection<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let thread = thread::current().id();
        let own = self.connections().in_transaction.remove(&thread);
        if let Some(connection) = own {
            let outcome = work(&connection.sqlite);
            self.connections().in_transaction.insert(thread, connection);
            return outcome.in_file(&self.file);
        }
        let connection = self.borrow()?;
        let answer = work(&connection.sqlite).in_file(&self.file)?;
        self.give_back(connection);
        Ok(answer)
    }

    /// A connection is used again only while the file is as it was. So a server stops honouring the tokens of a database
    /// that has been deleted, replaced or written over.
    fn borrow(&self) -> Result<OpenConnection> {
        let mut fingerprint = Fingerprint::of_file(&self.file);
        if fingerprint.is_missing() {
            creation::create(&self.folder)?;
            fingerprint = Fingerprint::of_file(&self.file);
        }
        let mut connections = self.connections();
        connections.idle.retain(|connection| connection.fingerprint == fingerprint);
        if let Some(connection) = connections.idle.pop() {
            return Ok(connection);
        }
        drop(connections);
        let connection = connection::open(&self.file, fingerprint)?;
        upgrade::clear_away(&self.folder)?;
        Ok(connection)
    }

    fn give_back(&self, connection: OpenConnection) {
        let mut connections = self.connections();
        if connections.idle.len() < MAX_IDLE_CONNECTIONS {
            connections.idle.push(connection);
        }
    }

    fn connections(&self) -> MutexGuard<'_, Connections> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ends the thread's transaction when it is dropped.
struct Transaction<'a>(&'a Database);

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let thread = thread::current().id();
        self.0.connections().with_guard.remove(&thread);
        let connection = self.0.connections().in_transaction.remove(&thread);
        // One that has not committed is closed, which takes its changes back.
        if let Some(connection) = connection
            && connection.sqlite.is_autocommit()
        {
            self.0.give_back(connection);
        }
    }
}

#[cfg(test)]
mod tests;
