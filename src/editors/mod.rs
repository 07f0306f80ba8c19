//! The editors and agents that host MCP servers, and the files in which they list them.

mod client;
mod config;
mod edit;
mod entry;
mod env_file;
mod find;
mod new_entry;
mod place;
mod variables;

pub use client::Client;
pub use config::Config;
pub use find::find;
pub use new_entry::NewEntry;
pub use place::Place;
pub use variables::{is_variable_name, references};
