//! Signs that a Git command of the owner's has read a branch without locking it, and has yet to act on what it read.
//!
//! - `git switch` fills the index under `index.lock`, and only afterwards makes HEAD name the branch.
//! - `git worktree add`, `git stash` and `git reset` end by writing back the value that they read.
//! - `git branch -m` does the same if it fails, as it does when the branch moves under it.
//!
//! Postern takes no lock to see these signs. A crash can leave one behind, so each counts only while it is new.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use postern_git::files;

use super::worktree;
use crate::error::Result;
use crate::repository::Repository;

/// The longest that a landing waits for a checkout.
const CHECKOUT_TIME: Duration = Duration::from_secs(10);
/// How long a command is given to go from writing the index to writing HEAD or the branch.
pub const FINISHING_TIME: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
enum Sign {
    /// The worktree is being made.
    Adding,
    IndexLocked,
    /// The index has just been written, and HEAD hasn't been since.
    IndexWritten,
    HeadLocked,
    Renaming,
}

impl Sign {
    /// In the order in which one command shows them, so that waiting for each in turn outlasts it.
    const ALL: [Self; 5] =
        [Self::Adding, Self::IndexLocked, Self::IndexWritten, Self::HeadLocked, Self::Renaming];

    fn shows_in(self, git_folder: &Path) -> bool {
        let is_newer =
            |name, limit| files::age(&git_folder.join(name)).is_some_and(|age| age < limit);
        let metadata = |name| git_folder.join(name).metadata().ok();
        match self {
            // The owner can lock a worktree too. Git's own reason is recognised only in English.
            Self::Adding => {
                let is_gits = || {
                    std::fs::read(git_folder.join("locked"))
                        .is_ok_and(|reason| reason == b"initializing\n")
                };
                is_newer("locked", CHECKOUT_TIME) && (metadata("index").is_none() || is_gits())
            }
            // A checkout writes into its lock last of all. `git commit` does so first, then waits for the editor.
            Self::IndexLocked => match metadata("index.lock").is_some_and(|lock| lock.len() == 0) {
                true => is_newer("index.lock", CHECKOUT_TIME),
                false => is_newer("index.lock", FINISHING_TIME),
            },
            Self::IndexWritten => {
                let modified = |name| metadata(name)?.modified().ok();
                let head = ["HEAD", "logs/HEAD", "reftable/tables.list"].map(modified);
                is_newer("index", FINISHING_TIME)
                    && head.iter().all(|head| *head < modified("index"))
            }
            Self::HeadLocked => is_newer("HEAD.lock", FINISHING_TIME),
            // The reflog is moved there, and keeps its own time.
            Self::Renaming => {
                metadata("logs/refs/.tmp-renamed-log").is_some()
                    && is_newer("logs/refs", CHECKOUT_TIME)
            }
        }
    }

    fn await_end(self, git_folder: &Path, started: Instant) {
        while self.shows_in(git_folder) && started.elapsed() < CHECKOUT_TIME {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

/// Waits for the commands that are running now. One that starts later reads the branch as it is by then.
pub fn await_running_commands(repository: &Repository) -> Result<()> {
    let started = Instant::now();
    for folder in worktree::git_folders(repository)? {
        Sign::ALL.into_iter().for_each(|sign| sign.await_end(&folder, started));
    }
    Ok(())
}

/// Waits for the command that had the index's lock just before Postern, and may be leaving the branch.
pub fn await_previous_command(git_folder: &Path) {
    Sign::IndexWritten.await_end(git_folder, Instant::now());
}

/// Whether a checkout or a rename is under way. `except` is a worktree whose index Postern has locked.
pub fn is_under_way(repository: &Repository, except: Option<&PathBuf>) -> Result<bool> {
    let folders = worktree::git_folders(repository)?;
    let is_checking_out = |folder: &PathBuf| {
        Some(folder) != except
            && [Sign::Adding, Sign::IndexLocked].iter().any(|sign| sign.shows_in(folder))
    };
    Ok(folders.iter().any(is_checking_out) || Sign::Renaming.shows_in(&repository.common))
}
