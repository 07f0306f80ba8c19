//! Taking over what the releases before this database stored: `tasks.sqlite`, and five JSON files.
//!
//! The files are first moved into `upgrading/`, where an older Postern that is still running can neither read nor change
//! them. They stay there until the database is in place, so after a kill the next command starts again from them.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use postern_system::disk;
use rusqlite::{Connection, OpenFlags};

use crate::error::{Error, InFile, Result};
use crate::{connection, files};

const FOLDER: &str = "upgrading";
const TASKS: &str = "tasks.sqlite";
const NEWEST_TASKS_VERSION: usize = 2;

/// Each file, with the statements that copy it. Their one parameter is its text.
const JSON_FILES: [(&str, &str); 5] = [
    ("tokens.json", include_str!("tokens.sql")),
    ("served.json", include_str!("served.sql")),
    ("started.json", include_str!("started.sql")),
    ("looks.json", include_str!("looks.sql")),
    ("id.json", "UPDATE repository SET id = ?1 ->> 'id'"),
];
/// An older Postern holds one of these while it changes the file of that name.
const LOCKS: [&str; 4] = ["tokens-lock", "started-lock", "looks-lock", "id-lock"];
const OBSOLETE: [&str; 3] = ["overview.json", "distances.json", "lfs/withheld-lock"];

/// An older Postern reads one of these for each request with a token, each submission and each decision. Where it finds
/// [`STOP_SIGN`], it fails, and tells the owner to upgrade.
const STOPPED_FILES: [&str; 3] = ["tokens.json", "served.json", "looks.json"];
const STOP_SIGN: &str = "{\"version\":2,\"moved_to\":\"state.sqlite\"}\n";
/// An empty `tasks.sqlite` of this version does the same. With no file, an older Postern would merge what nobody has read.
const STOP_VERSION: usize = 1000;

pub fn is_needed(folder: &Path) -> Result<bool> {
    if folder.join(FOLDER).exists() {
        return Ok(true);
    }
    // The upgrade was finished once, so any other file is one that an older Postern has made since.
    for name in STOPPED_FILES {
        if is_stop_sign(&folder.join(name))? {
            return Ok(false);
        }
    }
    let has_json_file = JSON_FILES.iter().any(|(name, _)| folder.join(name).exists());
    Ok(has_json_file || folder.join(TASKS).exists())
}

/// Copies the earlier state into a database that is still empty. Returns whether all of it was there.
pub fn import(sqlite: &Connection, folder: &Path) -> Result<bool> {
    set_aside(folder)?;
    let aside = folder.join(FOLDER);
    let mut is_whole = import_file(&aside.join(TASKS), |file| import_tasks(sqlite, file))?;
    for (name, statements) in JSON_FILES {
        is_whole &= import_file(&aside.join(name), |file| import_json(sqlite, file, statements))?;
    }
    Ok(is_whole)
}

/// A file that is missing may never have existed. So a damaged one is marked, and counts as lost once the owner has
/// moved it aside. Returns false then.
fn import_file(file: &Path, import: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
    let mark = file.with_extension("was-damaged");
    if !file.exists() {
        return Ok(!mark.exists());
    }
    let imported = import(file);
    if let Err(Error::Damaged { .. }) = imported {
        File::create(&mark).in_file(&mark)?;
        files::sync_folder(file.parent().unwrap_or(file))?;
    }
    imported?;
    Ok(true)
}

/// Deletes the earlier state, once the database is in place. If it stayed, losing the database would bring back tokens
/// that have been revoked since.
pub fn clear_away(folder: &Path) -> Result<()> {
    let aside = folder.join(FOLDER);
    if !aside.exists() {
        return Ok(());
    }
    for name in LOCKS.into_iter().chain(OBSOLETE) {
        files::remove(&folder.join(name))?;
    }
    files::if_exists(fs::remove_dir_all(&aside), &aside)?;
    files::sync_folder(folder)
}

fn set_aside(folder: &Path) -> Result<()> {
    let mut locks = Vec::new();
    for name in LOCKS {
        locks.push(files::lock(&folder.join(name))?);
    }
    let tasks_file = folder.join(TASKS);
    let are_tasks_stopped = tasks_version(&tasks_file)? == Some(STOP_VERSION);
    let tasks_writer = if are_tasks_stopped { None } else { lock_tasks(&tasks_file)? };
    let aside = folder.join(FOLDER);
    if !aside.exists() {
        fs::create_dir(&aside).in_file(&aside)?;
    }
    for name in JSON_FILES.map(|(name, _)| name) {
        let file = folder.join(name);
        if !is_stop_sign(&file)? {
            move_once(&file, &aside.join(name))?;
        }
    }
    // Windows moves no file that is open, which there keeps other processes out too.
    if cfg!(windows) {
        drop(tasks_writer);
    }
    if !are_tasks_stopped {
        move_once(&tasks_file, &aside.join(TASKS))?;
    }
    files::sync_folder(&aside)?;
    stop_tasks(&tasks_file)?;
    for name in STOPPED_FILES {
        put_up_stop_sign(&folder.join(name))?;
    }
    files::sync_folder(folder)
}

/// Returns `None` if the file is missing or damaged, so that nobody can be using it.
fn tasks_version(file: &Path) -> Result<Option<usize>> {
    if !file.exists() {
        return Ok(None);
    }
    let sqlite = connection::open_unchecked(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    unless_damaged(connection::version_of(&sqlite).in_file(file))
}

/// Waits for any older Postern that is writing the tasks, and keeps it from doing so until the result is dropped.
fn lock_tasks(file: &Path) -> Result<Option<Connection>> {
    match tasks_version(file)? {
        None => Ok(None),
        Some(version) if version > NEWEST_TASKS_VERSION => {
            Err(Error::Newer { file: file.to_owned() })
        }
        Some(_) => {
            let sqlite = connection::open_unchecked(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            unless_damaged(sqlite.execute_batch("BEGIN EXCLUSIVE").in_file(file))?;
            Ok(Some(sqlite))
        }
    }
}

/// Damage must not keep the stop signs from going up. The import reports it.
fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Damaged { .. }) => Ok(None),
        result => result.map(Some),
    }
}

fn stop_tasks(file: &Path) -> Result<()> {
    let draft = file.with_extension("stop");
    files::remove(&draft)?;
    let sqlite = Connection::open(&draft).in_file(&draft)?;
    sqlite
        .execute_batch(&format!("PRAGMA journal_mode = OFF; PRAGMA user_version = {STOP_VERSION}"))
        .in_file(&draft)?;
    drop(sqlite);
    fs::rename(&draft, file).in_file(file)
}

/// If both exist, the upgrade was cut short, and an older Postern has since made `source` anew, from nothing.
fn move_once(source: &Path, target: &Path) -> Result<()> {
    if target.exists() {
        return files::remove(source);
    }
    files::if_exists(fs::rename(source, target), source)?;
    Ok(())
}

fn is_stop_sign(file: &Path) -> Result<bool> {
    let content = files::if_exists(fs::read(file), file)?;
    Ok(content.as_deref() == Some(STOP_SIGN.as_bytes()))
}

fn put_up_stop_sign(file: &Path) -> Result<()> {
    let draft = file.with_extension("stop");
    let mut written = File::create(&draft).in_file(&draft)?;
    written.write_all(STOP_SIGN.as_bytes()).in_file(&draft)?;
    disk::sync_data(&written).in_file(&draft)?;
    fs::rename(&draft, file).in_file(file)
}

fn import_tasks(sqlite: &Connection, file: &Path) -> Result<()> {
    let earlier = connection::open_unchecked(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let version = connection::version_of(&earlier).in_file(file)?;
    // As bytes, since a path need not be UTF-8.
    let path = file.as_os_str().as_encoded_bytes();
    sqlite.execute("ATTACH CAST(? AS TEXT) AS earlier", [path]).in_file(file)?;
    if version >= 1 {
        sqlite.execute_batch(include_str!("tasks-1.sql")).in_file(file)?;
    }
    if version >= 2 {
        sqlite.execute_batch(include_str!("tasks-2.sql")).in_file(file)?;
    }
    sqlite.execute_batch("DETACH earlier").in_file(file)
}

fn import_json(sqlite: &Connection, file: &Path, statements: &str) -> Result<()> {
    let json = String::from_utf8(fs::read(file).in_file(file)?)
        .map_err(|error| Error::Damaged { file: file.to_owned(), detail: error.to_string() })?;
    let version: u32 =
        sqlite.query_one("SELECT ? ->> 'version'", [&json], |row| row.get(0)).in_file(file)?;
    if version > 1 {
        return Err(Error::Newer { file: file.to_owned() });
    }
    for statement in statements.trim_end().split_terminator(';') {
        sqlite.execute(statement, [&json]).in_file(file)?;
    }
    Ok(())
}
