//! The relay: Postern's Git side.
//!
//! ```text
//! owner's repository --follow--> mirror --> serving (fetch, snapshot, bundle, browse)
//!         ^                        |
//!         |                        v
//!      landing <-- policy <-- quarantine <-- intake (push, patches, bundle, files)
//!         |
//!      journal, held refs
//! ```
//!
//! A [`Relay`] is what agents reach; a [`Repository`] is what the owner's commands work on. All of it blocks, and none
//! of it prints. The invariants that comments cite by number are in docs/architecture.md.

mod branches;
mod error;
#[cfg(fuzzing)]
pub mod fuzz;
mod git;
mod intake;
mod journal;
mod landing;
mod lock;
mod mirror;
mod names;
mod pack;
mod patch;
mod pkt;
mod policy;
mod primary;
mod quarantine;
mod relay;
mod repository;
mod review;
mod running;
mod serving;
mod share;
mod state;
mod submission;
mod tokens;
mod wording;

pub use error::{Code, Error, Problem, Result};
pub use intake::{Edit, FileChange, FileCommit, Receipt, Series};
pub use landing::{Disturbance, Disturbed};
pub use names::{Branch, Id, Pattern};
pub use policy::{Finding, Policy, Survey};
pub use relay::{Event, Limits, Options, Relay};
pub use repository::Repository;
pub use review::BranchStatus;
pub use running::{Running, Weakening};
pub use serving::{
    Compression, Cursor, FileKind, FileListing, FileText, LogEntry, Match, Page, Place, Query,
    Snapshot,
};
pub use share::{Agent, Depth, Share};
pub use submission::{State, Submission, Via};
pub use tokens::{LiveTokens, Token, Tokens};
pub use wording::{count, list, some_of};
