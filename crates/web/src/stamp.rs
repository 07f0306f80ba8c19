//! Stamps, by which an open page knows that it is out of date.

use std::hash::{DefaultHasher, Hash, Hasher};

use postern_relay::{Repository, now};
use postern_tasks::Tasks;

use crate::checks::Runs;

/// Returns a value that changes whenever a page might. Take it before reading what the page shows.
pub fn of(repository: &Repository, runs: &Runs) -> String {
    let mut hasher = DefaultHasher::new();
    Tasks::changed_at(repository).hash(&mut hasher);
    repository.branches().ok().map(|branches| branches.tips).hash(&mut hasher);
    for name in ["config.toml", "tokens.json"] {
        let file = repository.state_folder().join(name);
        file.metadata().and_then(|metadata| metadata.modified()).ok().hash(&mut hasher);
    }
    runs.changes().hash(&mut hasher);
    // Ages move on, and a check that was killed leaves no other trace.
    (now().as_second() / 60).hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

pub fn combined(stamps: impl Iterator<Item = String>) -> String {
    let mut hasher = DefaultHasher::new();
    for stamp in stamps {
        stamp.hash(&mut hasher);
    }
    format!("{:x}", hasher.finish())
}
