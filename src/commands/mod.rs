//! One file a command: its arguments, and a `run` that calls the crates and prints the result.

pub mod serve;

use crate::error::{Context, Result};

/// Runs a command's async part, then waits for any blocking work that it started, such as a landing.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    // An error means that a provider is in place already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    tokio::runtime::Runtime::new().context("cannot start the async runtime")?.block_on(work)
}
