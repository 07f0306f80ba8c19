//! Opening the database: its settings, its version, and telling when an open file is no longer the one in its place.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, ffi};
use rusqlite_migration::{M, Migrations};

use crate::error::{Error, InFile, Result};
use crate::files;
use crate::watcher::Fingerprint;

/// Each version of the schema is a file, which never changes once it has been released.
const SCHEMA: &[M] = &[M::up(include_str!("schema/1.sql")), M::up(include_str!("schema/2.sql"))];
pub const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
const READERS_TIMEOUT: Duration = Duration::from_secs(2);
/// A process that finds the database closed reads the whole log first, so the log is kept short.
const MAX_LOG_BYTES: u64 = 256 * 1024;
const MAX_CACHED_STATEMENTS: usize = 64;

pub struct OpenConnection {
    pub sqlite: Connection,
    /// The file as it was just before it was opened.
    pub fingerprint: Fingerprint,
}

/// Opens a database that exists, and brings it to the newest version.
pub fn open(file: &Path, fingerprint: Fingerprint) -> Result<OpenConnection> {
    let mut sqlite = open_unchecked(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let version = version_of(&sqlite).in_file(file)?;
    if version > SCHEMA.len() {
        return Err(Error::Newer { file: file.to_owned() });
    }
    // A new database takes its place only once it is whole.
    if version == 0 {
        return Err(Error::Damaged { file: file.to_owned(), detail: "it is empty".to_owned() });
    }
    // On macOS, only `fullfsync` gets past the drive's own cache.
    let settings = "PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 0";
    sqlite.execute_batch(settings).in_file(file)?;
    sqlite.set_prepared_statement_cache_capacity(MAX_CACHED_STATEMENTS);
    if version < SCHEMA.len() {
        // The first try fails if another process migrates at the same moment.
        if migrate(&mut sqlite, file).is_err() {
            migrate(&mut sqlite, file)?;
        }
        // That changes the file itself, so that any older Postern opens it again, and refuses it.
        empty_log(&sqlite, BUSY_TIMEOUT).in_file(file)?;
    }
    Ok(OpenConnection { sqlite, fingerprint })
}

/// Opens a file that exists, whatever it holds.
pub fn open_unchecked(file: &Path, access: OpenFlags) -> Result<Connection> {
    let flags = access | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let sqlite = Connection::open_with_flags(file, flags).in_file(file)?;
    // Emptying the log at each close would cost every command two syncs, and would change a file that is refused.
    sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).in_file(file)?;
    sqlite.busy_timeout(BUSY_TIMEOUT).in_file(file)?;
    Ok(sqlite)
}

/// Whether opening the file would leave its version as it is. It is only read.
pub fn is_up_to_date(file: &Path) -> Result<bool> {
    let sqlite = open_unchecked(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    Ok(version_of(&sqlite).in_file(file)? == SCHEMA.len())
}

pub fn version_of(sqlite: &Connection) -> rusqlite::Result<usize> {
    sqlite.pragma_query_value(None, "user_version", |row| row.get(0))
}

pub fn migrate(sqlite: &mut Connection, file: &Path) -> Result<()> {
    match Migrations::from_slice(SCHEMA).to_latest(sqlite) {
        Ok(()) => Ok(()),
        Err(rusqlite_migration::Error::RusqliteError { err, .. }) => {
            Err(Error::from_sqlite(err, file))
        }
        Err(error) => Err(Error::Damaged { file: file.to_owned(), detail: error.to_string() }),
    }
}

/// Moves the log's commits into the file itself, if the log has grown long. It waits for nobody, since the next commit
/// tries again.
pub fn shorten_log(sqlite: &Connection, file: &Path) -> rusqlite::Result<()> {
    let is_long = files::log_of(file).metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES);
    if !is_long {
        return Ok(());
    }
    empty_log(sqlite, Duration::ZERO)
}

/// Moves the log's commits into the file itself. It keeps writers out while it waits for readers, so it soon gives up.
pub fn empty_log_soon(sqlite: &Connection) -> rusqlite::Result<()> {
    empty_log(sqlite, READERS_TIMEOUT)
}

fn empty_log(sqlite: &Connection, timeout: Duration) -> rusqlite::Result<()> {
    sqlite.busy_timeout(timeout)?;
    let was_busy = sqlite.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
    sqlite.busy_timeout(BUSY_TIMEOUT)?;
    if was_busy? {
        return Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None));
    }
    Ok(())
}
