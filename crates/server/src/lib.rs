//! All that agents reach: the MCP tools, and the transports that carry them and Git.
//!
//! This crate knows nothing of the terminal, signals or settings. Its caller passes plain options, says when to stop,
//! and words the errors.

mod blocking;
mod messages;
pub mod tasks;
pub mod tools;
pub mod transport;
mod turns;
mod waiting;
