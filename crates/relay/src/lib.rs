//! The relay: the gate between the owner's repository and agents.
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
//! A [`Relay`] is what agents reach, and an [`Owner`] is what the owner's commands use. All of it blocks, and none of
//! it prints. The modules stand on the four floors listed below, and none imports from a floor above its own. All of a
//! type's methods are in one folder. docs/architecture.md has the invariants that comments cite by number.

// The two handles.
mod owner;
mod relay;

// What they do.
mod checkout;
mod intake;
mod review;
mod serving;

// What that is done with.
mod landing;
mod mirror;
mod policy;
mod tags;

// The repository, the journal with its lock, and the plain types.
mod bases;
mod branches;
mod columns;
mod consent;
mod error;
mod finding;
mod fold;
mod fsck;
mod hint;
mod journal;
mod lfs;
mod lock;
mod loss;
mod merged;
mod pattern;
mod quarantine;
mod repository;
mod running;
mod secret;
mod share;
mod slug;
mod standing;
mod state;
mod submission;
mod tips;
mod tokens;

pub use bases::{BasesTable, TaskBases};
pub use branches::Branches;
pub use checkout::{CheckoutPurpose, CheckoutRequest, CheckoutSource, MissingContent};
pub use consent::{Consent, WorkVersion, consent};
pub use error::{Code, ConflictHunk, Error, Problem, Result, conflict};
pub use finding::{Cause, Finding, Rule};
pub use hint::{Hint, OwnerHint};
pub use intake::{
    CatchUp, Edit, FileChange, FileCommit, LineEnds, Outcome, Receiving, Resolution, ResolvedAs,
    ResolvedFile, Series,
};
pub use journal::Position;
pub use landing::{ConflictingWork, Disturbance, Disturbed};
pub use lock::{Lease, Lock, Scratch};
pub use merged::{Squash, SquashQuery, squashed_into};
pub use owner::{LockedBranches, Owner};
pub use pattern::Pattern;
pub use policy::secrets::redact;
pub use policy::{NewCommit, PathPatterns, Policy, read_commits};
pub use postern_git::{Branch, Id, LogEntry, ReadingConfig};
pub use postern_store::{Fingerprint, Watch, Watched};
pub use quarantine::{Quarantine, Replay};
pub use relay::{Event, Options, Relay};
pub use repository::{LfsUse, OLDEST_GIT, Repository};
pub use review::{BranchStatus, Extent, Status, SubmissionContext, is_mostly_text, write_net_diff};
pub use running::{Address, Reach, Running, Weakening};
pub use secret::{Paused, PausedBranch, UnsharedSecret};
pub use serving::{
    Compression, Cursor, Download, FileKind, FileListing, FileText, Match, Page, Query, ReadTarget,
    Serving, Snapshot, Survey,
};
pub use share::{Agent, Depth, Limits, Share};
pub use slug::slug;
pub use standing::{Standing, StandingOf};
pub use state::{digest, random_hex};
pub use submission::{State, Submission, Target, Via, now};
pub use tips::{Tips, readable_tips};
pub use tokens::{LiveTokens, Secret, StandIn, Token, Tokens};
