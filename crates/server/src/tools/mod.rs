//! MCP tools. Each is thin: it decodes the arguments, calls a crate, and encodes the result.
//!
//! A tool is a function from one type to another, and the doc comments of those types become its schemas.

mod arguments;
mod catch_up;
mod commit;
mod context;
mod error;
mod files;
pub mod relay;
mod schema;
mod server;
pub mod starter;
mod submit;
mod tasks;
mod tool;
pub mod tracker;

pub(crate) use context::parse;
pub use server::McpServer;
pub use tool::Tool;
