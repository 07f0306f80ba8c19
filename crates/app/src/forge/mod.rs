//! The user's trackers: which one a repository is on, signing in to it, and the next step when it fails.

mod advice;
mod remote;
mod site;

pub use advice::{advice, failure};
pub(crate) use remote::{HOW_TO_NAME_A_HOST, named, not_hosted};
pub use remote::{HostedRepository, of_origin, origin};
pub use site::{OnProgress, TrackerSite};
