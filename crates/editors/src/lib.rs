//! The editors and agents that host MCP servers, and the files in which they list them.
//!
//! [`HOSTS`] holds all that differs between them. [`find_server`] reads an entry as its host would, and an
//! [`InstallRequest`] adds one. People write these files too, so an edit keeps their comments and layout.

mod config;
mod entry;
mod error;
mod fault;
mod find;
mod host;
mod hosts;
mod install;
mod location;
mod syntax;
mod variables;
mod warning;

pub use config::ConfigFile;
pub use error::{Error, Input, MisplacedServers, Result};
pub use fault::{EntryFault, SyntaxFault};
pub use find::{FoundServer, find_server};
pub use host::{Forwarding, Host};
pub use hosts::HOSTS;
pub use install::{BuiltinServer, HttpServer, InstallRequest, Installation, Server};
pub use location::ConfigLocation;
pub use syntax::update_toml_table;
pub use warning::Warning;
