//! Policy: whether a submission lands, is held or is refused, going by the objects of every new commit.

mod authorship;
mod commits;
pub mod content;
mod deletions;
mod guarded;
mod paths;
pub mod secrets;
mod settings;
mod verdict;

pub use authorship::{NewCommit, read_commits};
pub use commits::{LfsMentions, NewPointer, inspect};
pub use paths::PathPatterns;
pub use settings::{Action, Policy};
pub use verdict::{Findings, Verdict, finding};
