//! The handle on a repository's tasks. All of its methods are in this folder.

mod assessing;
mod assigning;
mod checking;
mod conversation;
mod finding;
mod journal;
mod looks;
mod merging;
mod messages;
mod pruning;
mod reading;
mod remarks;
mod replaying;
mod reviewing;

use std::time::SystemTime;

pub use assigning::{MAX_BODY_SIZE, NewTask};
pub use conversation::{Conversation, Update};
pub use merging::{MergeMethod, MergeRequest, Merged};
use postern_git::Branch;
use postern_relay::{Owner, PathPatterns, Pattern, Repository};
pub use reading::Rewrite;
pub use reviewing::{DiffSides, Review};

use crate::check::Check;
use crate::error::Result;
use crate::store::{self, Store};

/// What tasks need of the owner's settings.
#[derive(Clone, Default)]
pub struct Settings {
    /// The branches that a share would let agents write and read, for as long as none has been started.
    pub write: Vec<Pattern>,
    pub read: Vec<Branch>,
    pub checks: Vec<Check>,
    /// The files whose secrets agents may have.
    pub exempt_paths: PathPatterns,
}

/// Open one for each piece of work.
pub struct Tasks<'a> {
    repository: &'a Repository,
    settings: Settings,
    store: Store,
}

impl<'a> Tasks<'a> {
    pub fn open(repository: &'a Repository, settings: Settings) -> Result<Self> {
        let store = Store::open(repository)?;
        if !repository.bases_file().exists() {
            let named = store.named_bases()?;
            if !named.is_empty() {
                repository.bases_file().fill_in(named)?;
            }
        }
        Ok(Self { repository, settings, store })
    }

    /// Makes sure that the gate knows each task's base. Call it before any agent is let in (invariant 15).
    pub fn prepare_for_sharing(repository: &Repository) -> Result<()> {
        if Self::are_stored(repository) && !repository.bases_file().exists() {
            Tasks::open(repository, Settings::default())?;
        }
        Ok(())
    }

    /// Whether anything is stored yet. Until then, no task has a comment.
    pub fn are_stored(repository: &Repository) -> bool {
        store::file(repository).exists()
    }

    /// When a conversation or the journal last changed. It costs two looks at a file's time.
    pub fn changed_at(repository: &Repository) -> Option<SystemTime> {
        let stored = store::file(repository).metadata().and_then(|it| it.modified()).ok();
        stored.max(Owner::of(repository).journal_changed_at())
    }

    fn owner(&self) -> Owner<'a> {
        Owner::of(self.repository)
    }
}
