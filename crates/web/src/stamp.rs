//! Stamps, by which an open page knows that it is out of date.

use std::hash::{DefaultHasher, Hash, Hasher};

use postern_app::Workspace;
use postern_relay::{Repository, Watched, now};

use crate::jobs::Jobs;

/// Returns a value that changes whenever a page might. Take it before reading what the page shows.
pub fn of(workspace: &Workspace, jobs: &Jobs) -> String {
    let repository = workspace.repository();
    let mut hasher = DefaultHasher::new();
    for file in watched_files(repository) {
        file.fingerprint().hash(&mut hasher);
    }
    repository.branches().ok().map(|branches| branches.tips).hash(&mut hasher);
    jobs.changes().hash(&mut hasher);
    // A share or a run that is killed changes no file.
    for share in workspace.running_shares().unwrap_or_default() {
        (share.git_url, share.connected, share.read, share.review).hash(&mut hasher);
    }
    // Ages move on, and a check that was killed leaves no other trace.
    (now().as_second() / 60).hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// Returns what must be watched, to hear when another process changes a repository's stamp.
pub fn watched(repository: &Repository) -> Vec<Watched> {
    [watched_files(repository), repository.watched_branches()].concat()
}

fn watched_files(repository: &Repository) -> Vec<Watched> {
    let mut files = repository.watched_state();
    files.push(Watched::File(repository.state_folder().join("config.toml")));
    files
}

pub fn combined(stamps: impl Iterator<Item = String>) -> String {
    let mut hasher = DefaultHasher::new();
    for stamp in stamps {
        stamp.hash(&mut hasher);
    }
    format!("{:x}", hasher.finish())
}
