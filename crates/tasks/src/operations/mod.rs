//! The handle on a repository's tasks. All of its methods are in this folder.

mod assessing;
mod assigning;
mod checking;
mod clones;
mod closing;
mod comparing;
mod conversation;
mod editing;
mod final_changes;
mod finding;
mod journal;
mod looks;
mod merging;
mod merging_later;
mod messages;
mod owners_commits;
mod parents;
mod pruning;
mod reading;
mod remarks;
mod replaying;
mod resolving;
mod retargeting;
mod reverting;
mod reviewing;
mod runs;
mod sandboxes;
mod stacks;
mod tallying;

pub use assigning::{MAX_BODY_SIZE, NewTask, TaskStart};
pub use clones::CLONE_SETTINGS;
pub use conversation::{Conversation, MAX_COMMENT_SIZE, Update};
pub use editing::TaskEdit;
pub use finding::SubmissionsTask;
pub use merging::{MergeMethod, MergeRequest, Merged, UnsandboxedChecks};
pub use merging_later::ConversationMark;
use postern_git::{Branch, Objects};
use postern_relay::{Owner, PathPatterns, Pattern, Repository};
use postern_sandbox::SandboxSettings;
pub use reading::Rewrite;
pub use resolving::LeftConflict;
pub use reverting::Reverted;
pub use reviewing::{DiffSides, Review};
pub use runs::{RunClaim, RunProgress};
pub use stacks::MergeQueue;
pub use tallying::Tally;

use crate::check::Check;
use crate::error::Result;
use crate::store::TaskTables;

/// What tasks need of the owner's settings.
#[derive(Clone, Default)]
pub struct Settings {
    /// The branches that a share would let agents write and read, for as long as none has been started.
    pub write: Vec<Pattern>,
    pub read: Vec<Branch>,
    pub checks: Vec<Check>,
    pub sandbox: SandboxSettings,
    /// The files whose secrets agents may have.
    pub exempt_paths: PathPatterns,
}

/// A repository's tasks. Open one for each piece of work.
pub struct Tasks<'a> {
    repository: &'a Repository,
    settings: Settings,
    store: TaskTables<'a>,
    /// One reader serves all of the work, so that no pack is opened and no commit is parsed twice.
    objects: Objects,
}

impl<'a> Tasks<'a> {
    pub fn open(repository: &'a Repository, settings: Settings) -> Result<Self> {
        repository.create_state_folder()?;
        Ok(Self {
            repository,
            settings,
            store: TaskTables::of(repository),
            objects: repository.objects(),
        })
    }

    fn owner(&self) -> Owner<'a> {
        Owner::of(self.repository)
    }
}
