//! The repositories that have had a run or a connection, so that one command can take them all up after a restart.
//!
//! It is apart from the saved list, since being on that one shares a repository. Each has a small file of its own, so no
//! lock is needed.

use std::fs;
use std::path::PathBuf;

use postern_relay::Repository;
use postern_system::folders;
use postern_system::text_file::{self, path_as_text};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    path: String,
}

fn folder() -> Result<PathBuf> {
    Ok(folders::postern_state()?.join("repositories"))
}

pub fn add(repository: &Repository) -> Result<()> {
    let folder = folder()?;
    let file = folder.join(format!("{}.json", repository.name_in_user_folders()));
    let entry = Entry { version: VERSION, path: path_as_text(repository.root())? };
    let text = serde_json::json!(entry).to_string();
    if fs::read_to_string(&file).is_ok_and(|stored| stored == text) {
        return Ok(());
    }
    folders::create_private(&folder).context(format!("cannot make {}", folder.display()))?;
    Ok(text_file::write(&file, &text)?)
}

/// Leaves out any that has gone, which may be on a disk that comes back.
pub fn list() -> Result<Vec<PathBuf>> {
    let mut roots = Vec::new();
    for file in fs::read_dir(folder()?).into_iter().flatten().flatten() {
        if let Ok(json) = fs::read(file.path())
            && let Ok(Entry { version: VERSION, path }) = serde_json::from_slice(&json)
        {
            roots.push(PathBuf::from(path));
        }
    }
    roots.retain(|root| root.join(".git").exists());
    roots.sort();
    Ok(roots)
}
