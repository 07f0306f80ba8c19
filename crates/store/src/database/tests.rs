use std::fs;

use tempfile::TempDir;

use super::*;

fn open(folder: &TempDir) -> Database {
    Database::in_folder(folder.path().to_owned())
}

fn add_relay(database: &Database, branch: &str) -> Result<usize> {
    database.execute("INSERT INTO installed_relays VALUES (?)", [branch])
}

fn relays(database: &Database) -> Result<Vec<String>> {
    database.rows("SELECT branch FROM installed_relays", [], |row| row.get(0))
}

#[test]
fn query_finds_nothing_and_makes_nothing_without_a_state_folder() {
    let parent = TempDir::new().unwrap();
    let database = Database::in_folder(parent.path().join("postern"));
    assert!(relays(&database).unwrap().is_empty());
    assert!(!database.folder().exists());
}

#[test]
fn failed_write_takes_back_the_writes_within_it() {
    let folder = TempDir::new().unwrap();
    let database = open(&folder);
    let outcome = database.write(|| {
        database.write(|| add_relay(&database, "a"))?;
        add_relay(&database, "a")
    });
    assert!(outcome.is_err());
    assert!(relays(&database).unwrap().is_empty());
}

#[test]
fn other_threads_read_on_and_see_nothing_of_an_open_transaction() {
    let folder = TempDir::new().unwrap();
    let database = open(&folder);
    let seen_meanwhile = database.write(|| {
        add_relay(&database, "a")?;
        thread::scope(|scope| scope.spawn(|| relays(&database)).join().unwrap())
    });
    assert!(seen_meanwhile.unwrap().is_empty());
    assert_eq!(relays(&database).unwrap(), ["a"]);
}

#[test]
fn only_a_durable_change_is_news() {
    let folder = TempDir::new().unwrap();
    let database = open(&folder);
    let before = database.news().fingerprint();
    database.write_unsynced(|| add_relay(&database, "a")).unwrap();
    database.execute("DELETE FROM tokens", []).unwrap();
    assert_eq!(database.news().fingerprint(), before);
    add_relay(&database, "b").unwrap();
    assert_ne!(database.news().fingerprint(), before);
}

#[test]
fn open_handle_forgets_a_database_that_has_been_deleted() {
    let folder = TempDir::new().unwrap();
    let database = open(&folder);
    add_relay(&database, "a").unwrap();
    fs::remove_file(&database.file).unwrap();

    add_relay(&open(&folder), "b").unwrap();
    assert_eq!(relays(&database).unwrap(), ["b"]);
}

#[test]
fn emptied_file_is_damaged_and_not_new() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(files::DATABASE), "").unwrap();
    assert!(matches!(relays(&open(&folder)), Err(Error::Damaged { .. })));
}

#[test]
fn log_stays_short_although_each_write_is_another_process() {
    let folder = TempDir::new().unwrap();
    for number in 0..300 {
        let database = open(&folder);
        database.write_unsynced(|| add_relay(&database, &number.to_string())).unwrap();
    }
    let log = files::log_of(&folder.path().join(files::DATABASE));
    assert!(log.metadata().unwrap().len() < 300 * 1024);
    assert_eq!(relays(&open(&folder)).unwrap().len(), 300);
}
