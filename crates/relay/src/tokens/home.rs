//! Where the tokens were last used. A copy of a repository has a copy of its tokens, which must open nothing, while a
//! repository that has only been moved keeps them.

use std::path::Path;

use postern_store::Database;

use crate::error::Result;
use crate::state;

struct Home {
    folder: String,
    /// Random, so that a new repository in the old place isn't taken for the original.
    id: String,
}

/// Whether the database is where its tokens were last used.
pub fn is_at_home(database: &Database) -> Result<bool> {
    let here = database.folder().to_string_lossy();
    Ok(read(database)?.is_some_and(|home| home.folder == here))
}

/// Makes the database's folder its home, and drops the tokens if it is a copy. Call it within a write.
pub fn settle(database: &Database) -> Result<()> {
    if is_at_home(database)? {
        return Ok(());
    }
    let id = match read(database)? {
        Some(home) if home.has_original_apart_from(database.folder()) => {
            database.execute("DELETE FROM tokens", [])?;
            state::random_hex(16)?
        }
        Some(home) => home.id,
        None => state::random_hex(16)?,
    };
    let here = database.folder().to_string_lossy();
    database.execute("UPDATE repository SET home = ?, home_id = ?", [here.as_ref(), &id])?;
    Ok(())
}

fn read(database: &Database) -> Result<Option<Home>> {
    let query = "SELECT home, home_id FROM repository WHERE home IS NOT NULL";
    Ok(database.first_row(query, [], |row| Ok(Home { folder: row.get(0)?, id: row.get(1)? }))?)
}

impl Home {
    /// Whether the database that it was made for is still there, and is in another folder than `here`.
    fn has_original_apart_from(&self, here: &Path) -> bool {
        let there = Path::new(&self.folder);
        if same_file::is_same_file(there, here).unwrap_or(false) {
            return false;
        }
        match Database::value_in::<Option<String>>(there, "SELECT home_id FROM repository") {
            Ok(id_there) => id_there.as_ref() == Some(&self.id),
            // A database that is damaged, busy or lost may be the original's.
            Err(_) => there.exists(),
        }
    }
}
