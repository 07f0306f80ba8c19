//! How a task's branch compares with its base. It is worked out again only when one of the two has moved.

mod ancestry;
mod batch;
mod history;
mod loss;
mod outcome;
mod query;
mod squash;
#[cfg(test)]
mod tests;

pub use ancestry::is_in_any;
pub use batch::compare_all;
pub use history::{committed_at, subject_of};
pub use outcome::Comparison;
pub use query::{ComparisonQuery, MAX_LANDINGS};
