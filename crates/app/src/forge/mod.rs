//! The user's trackers: which one a repository is on, signing in to it, and what to say when it fails.

mod advice;
mod remote;
mod site;

pub use advice::{advice, failure};
pub use remote::{HOW_TO_NAME_A_HOST, named, not_hosted, of_origin, origin};
pub use site::{OnProgress, Site};
