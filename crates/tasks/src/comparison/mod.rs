//! How a task's branch compares with its base. It is worked out again only when one of the two has moved.
//!
//! Where both sides have changed a file, the trial merges all go through one `git merge-tree`, with the owner's merge
//! drivers turned off. A task that goes on after a squash is merged as though the squash had been a true merge.
//!
//! The *fork* is the commit at which a task and its base diverge. A *start* is a commit of a base that the task was seen
//! to build on, and it is *inherited* if the task's base lacks it now. Work is *lost* if it is in the base's history but
//! its change is not in the base's files.
//!
//! A task that comes after another is compared with the same base as that. Its parent's commits are starts too, so they
//! are inherited for as long as the base lacks them, and for good if the parent is squashed, rewritten or dropped.

mod ancestry;
mod batch;
mod follower;
mod footing;
mod history;
mod loss;
mod outcome;
mod query;
mod squash;
mod stack;
#[cfg(test)]
mod tests;

pub use ancestry::{is_in_any, where_it_leaves};
pub use batch::{compare_commits, compare_files};
pub use follower::Follower;
pub use footing::Footing;
pub use history::{committed_at, subject_of};
pub use outcome::Comparison;
pub use query::{ComparisonQuery, MAX_LANDINGS};
pub use stack::merge_stacks;
