//! Git, for the rest of Postern. This crate knows nothing of shares, submissions or agents.
//!
//! [`Objects`] and [`Refs`] read a repository in this process, with gitoxide, since starting a program costs more than
//! most reads. [`Git`] runs the program for the rest: whatever writes to a repository or a work tree, the strict check
//! of a pack, and what gitoxide can't read. It has one method for each operation and its command constructor is
//! private, so no other crate can spell an argument (invariant 9).
//!
//! The program also reads reftable, the configuration, any object that takes over 4 MiB to unpack, and any that seems to
//! be missing from the owner's repository. Nothing starts one process for each branch, merge or file.

mod attributes;
pub mod bundle;
pub mod checkout;
mod entry;
mod error;
pub mod files;
#[cfg(fuzzing)]
pub mod fuzz;
pub mod lfs;
mod location;
mod names;
mod objects;
mod pack;
pub mod patch;
mod program;
pub mod protocol;
mod refs;

pub use attributes::{Attributes, Conversion};
pub use entry::{Change, Entry, TreeFile};
pub use error::{Error, Result};
pub use gix_hash::Kind as HashKind;
pub use gix_object::Kind as ObjectKind;
pub use gix_object::tree::EntryKind;
pub use location::Location;
pub use names::{BadName, Branch, CommitSet, Id, RefName, is_safe_path};
pub use objects::{
    AncestryOrder, Commit, CommitIdentity, Differ, MessageParts, Node, ObjectStore, Objects,
    Speller, base_commits,
};
pub use pack::{PackFault, ids_in_pack};
pub use program::{
    Author, Committer, ConfiguredPaths, DiffSize, DiffStyle, FastForward, Git, IndexEntry,
    LogEntry, LogStyle, Merge, MergePreferences, PackRefusal, PartialClone, Process, Progress,
    Range, ReadingConfig, ReadingPaths, RefMove, RenamedFolders, Revisions, RunningDiff,
    ShownAsText, Transaction, TreeDiff, minimal_config,
};
pub use refs::{RefTarget, Refs};
