//! End to end, through the real binary and real Git.

#![expect(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    reason = "test helpers start programs and may panic"
)]

mod stdio;
mod support;
