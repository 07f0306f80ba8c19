//! The user's trackers: which one a repository is on, signing in to it, and what to say while it works or when it fails.

mod advice;
mod progress;
mod remote;
mod site;

pub use advice::{advice, failure};
pub use progress::Meter;
pub use remote::{HOW_TO_NAME_A_HOST, named, not_hosted, of_origin, origin};
pub use site::{Choice, Site};
