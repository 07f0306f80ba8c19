//! Edits to files that people also write. They keep every byte that they have no reason to change.

pub mod list;
mod toml;

pub use toml::{remove, set};
