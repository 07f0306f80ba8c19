//! Making the database, where there is none: for the first time, from an earlier release's files, or after it was lost.
//!
//! It is built under another name and then renamed, so a kill leaves either all of it or none.

use std::fs::{self, File};
use std::path::Path;

use postern_system::disk;
use rusqlite::Connection;

use crate::error::{InFile, Result};
use crate::{connection, files, upgrade};

const LOCK: &str = "setup-lock";
const DRAFT: &str = "state.new";
/// Neither of these is made before the database is.
const SIGNS_OF_USE: [&str; 2] = ["journal.jsonl", "mirrors"];

pub fn create(folder: &Path) -> Result<()> {
    let _lock = files::lock(&folder.join(LOCK))?;
    let file = folder.join(files::DATABASE);
    if file.exists() {
        return Ok(());
    }
    let draft = folder.join(DRAFT);
    files::remove(&draft)?;
    build(&draft, folder)?;
    let built = File::options().write(true).open(&draft).in_file(&draft)?;
    disk::sync_all(&built).in_file(&draft)?;
    drop(built);

    // SQLite would apply the log of a lost database to this one.
    if files::log_of(&file).exists() || files::log_index_of(&file).exists() {
        files::remove(&files::log_of(&file))?;
        files::remove(&files::log_index_of(&file))?;
        files::sync_folder(folder)?;
    }
    fs::rename(&draft, &file).in_file(&file)?;
    files::sync_folder(folder)
}

fn build(draft: &Path, folder: &Path) -> Result<()> {
    let mut sqlite = Connection::open(draft).in_file(draft)?;
    sqlite.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF").in_file(draft)?;
    connection::migrate(&mut sqlite, draft)?;

    let is_whole = if upgrade::is_needed(folder)? {
        tracing::info!(folder = %folder.display(), "upgrading an earlier release's state");
        upgrade::import(&sqlite, folder)?
    } else {
        !SIGNS_OF_USE.iter().any(|name| folder.join(name).exists())
    };
    if !is_whole {
        tracing::info!(folder = %folder.display(), "stored state is missing");
        sqlite.execute("UPDATE repository SET needs_recovery = 1", []).in_file(draft)?;
    }
    sqlite.execute_batch("PRAGMA main.journal_mode = WAL").in_file(draft)?;
    sqlite.close().map_err(|(_, error)| error).in_file(draft)
}
