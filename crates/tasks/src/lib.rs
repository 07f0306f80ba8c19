//! Tasks: a branch that agents may write, with a title, a base and a conversation.
//!
//! Git is the truth about commits, so whether a task is merged, conflicts or has passed its checks is worked out from
//! the branches whenever it is asked. What Git can't say is in `tasks.sqlite`. Like the relay, all of this blocks, and
//! none of it prints.

// The handle, with all that can be done to a task.
mod tasks;

// What that is done with.
mod anchor;
mod compare;
mod runner;
mod span;
mod store;

// The plain types.
mod check;
mod comparison;
mod entry;
mod error;
mod moment;
mod record;
mod task;

pub use check::{Check, CheckResult, CheckState};
pub use comparison::Comparison;
pub use entry::{Anchor, Author, Entry, Kind, Lines, Place};
pub use error::{Error, Result};
pub use record::Issue;
pub use runner::Watcher;
pub use span::{Baseline, NetChange, Span};
pub use store::{Look, standing};
pub use task::{Kept, State, Task};
pub use tasks::{
    Conversation, LARGEST_BODY, MergeRequest, Merged, Method, NewTask, Review, Rewrite, Settings,
    Sides, Tasks, Update,
};
