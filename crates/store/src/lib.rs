//! A repository's database, its migrations, and the watcher that notices change.
//!
//! This crate owns the file, its schema and its transactions. The queries are beside the types that they fill, in the
//! relay and in tasks.
//!
//! The database has a write-ahead log. A commit then costs one sync, a cache costs none and still can't damage the file,
//! and no reader waits for a writer. In return, all processes that use it at one time must be on one machine.

mod columns;
mod connection;
mod creation;
mod database;
mod error;
mod files;
mod news;
mod upgrade;
mod watcher;

pub use columns::{optional, required, text};
pub use database::Database;
pub use error::{Error, Result};
pub use watcher::{Fingerprint, Watch, Watched};
