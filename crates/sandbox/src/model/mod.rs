//! An agent's way out to its model: a reverse proxy that swaps a stand-in for the real key (invariant 16).
//!
//! It passes on only the calls that ask a model, since the same key may also upload files or manage an account. Replies
//! stream through as they come, and their tokens are counted on the way.

mod api;
mod route;
mod usage;

pub use api::{Api, Upstream, UpstreamError};
pub use route::{MODEL_PATH, ModelReport, ModelRoute};
pub use usage::Tokens;
