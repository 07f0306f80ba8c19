//! A repository's database, as another program would reach it.

use rusqlite::Connection;

use super::Repo;

pub const DATABASE: &str = ".git/postern/state.sqlite";

impl Repo {
    pub fn database(&self) -> Connection {
        Connection::open(self.path.join(DATABASE)).unwrap()
    }

    /// Returns the bytes of the database and of its log.
    pub fn database_bytes(&self) -> Vec<u8> {
        let read = |suffix| std::fs::read(self.path.join(format!("{DATABASE}{suffix}")));
        [read("").unwrap(), read("-wal").unwrap_or_default()].concat()
    }

    /// Writes over the database, and leaves no log that could make up for that.
    pub fn damage_database(&self) {
        self.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        self.write(DATABASE, [b'x'; 8192]);
    }

    pub fn lose_database(&self) {
        std::fs::remove_file(self.path.join(DATABASE)).unwrap();
    }
}
