//! Taking over what the releases before this database stored: `tasks.sqlite`, and five JSON files.
//!
//! The files are first moved into `upgrading/`, where an older Postern that is still running can neither read nor change
//! them. They stay there until the database is in place, so after a kill the next command starts again from them.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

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

/// An older Postern reads one of these for each request with a token, and the other for each submission. Where it finds
/// [`STOP_SIGN`], it fails, and tells the owner to upgrade.
const STOPPED_FILES: [&str; 2] = ["tokens.json", "served.json"];
const STOP_SIGN: &str = "{\"version\":2,\"moved_to\":\"state.sqlite\"}\n";

pub fn is_needed(folder: &Path) -> Result<bool> {
    if folder.join(FOLDER).exists() {
        return Ok(true);
    }
    // The upgrade was finished once, so any other file is one that an older Postern has made since.
    if is_stop_sign(&folder.join(STOPPED_FILES[0]))? {
        return Ok(false);
    }
    let has_json_file = JSON_FILES.iter().any(|(name, _)| folder.join(name).exists());
    Ok(has_json_file || folder.join(TASKS).exists())
}

/// Copies the earlier state into a database that is still empty.
pub fn import(sqlite: &Connection, folder: &Path) -> Result<()> {
    set_aside(folder)?;
    let aside = folder.join(FOLDER);
    if aside.join(TASKS).exists() {
        import_tasks(sqlite, &aside.join(TASKS))?;
    }
    for (name, statements) in JSON_FILES {
        import_json(sqlite, &aside.join(name), statements)?;
    }
    Ok(())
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
    let tasks_writer = lock_tasks(&folder.join(TASKS))?;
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
    move_once(&folder.join(TASKS), &aside.join(TASKS))?;
    files::sync_folder(&aside)?;
    for name in STOPPED_FILES {
        put_up_stop_sign(&folder.join(name))?;
    }
    files::sync_folder(folder)
}

/// Waits for any older Postern that is writing the tasks, and keeps it from doing so until the result is dropped.
fn lock_tasks(file: &Path) -> Result<Option<Connection>> {
    if !file.exists() {
        return Ok(None);
    }
    let sqlite = connection::open_unchecked(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    if connection::version_of(&sqlite).in_file(file)? > NEWEST_TASKS_VERSION {
        return Err(Error::Newer { file: file.to_owned() });
    }
    sqlite.execute_batch("BEGIN EXCLUSIVE").in_file(file)?;
    Ok(Some(sqlite))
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
    written.sync_data().in_file(&draft)?;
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
    let Some(json) = files::if_exists(fs::read_to_string(file), file)? else {
        return Ok(());
    };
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
