//! An MCP client for any server, on stdio or HTTP and in either protocol era.
//!
//! It speaks JSON-RPC itself. An SDK's client hides what a workbench has to show: it drops lines that aren't
//! messages, refuses a tool list with a bad schema, and can't send a malformed line.
//!
//! ```no_run
//! # use postern_probe::{Connection, Options, Program, Result, Target, find_tool};
//! # async fn example(one: serde_json::Map<String, serde_json::Value>) -> Result<()> {
//! # let other = one.clone();
//! let target = Target::Program(Program::new("postern", ["serve", "starter"]));
//! let mut connection = Connection::start(&target, Options::default())?;
//! connection.handshake().await?;
//! let tools = connection.tools().await?;
//! let add = find_tool(&tools, "add")?;
//! let (first, second) = tokio::try_join!(connection.call(add, one), connection.call(add, other))?;
//! let stderr = connection.close().await.stderr;
//! # Ok(())
//! # }
//! ```

mod arguments;
mod catalog;
pub mod check;
mod connection;
mod content;
mod error;
mod events;
mod faults;
mod feature;
mod inbox;
mod json;
mod options;
mod output;
mod parameters;
mod protocol;
mod questions;
mod schema;
pub mod script;
mod skills;
mod transport;
mod validation;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use catalog::{Catalog, Prompt, Resource, Server, Tool, find_prompt, find_tool};
pub use connection::Connection;
pub use content::{PromptResult, ReadResult, ToolResult};
pub use error::{Error, Result};
pub use events::{Event, LogLevel, Progress};
pub use feature::Feature;
pub use json::Object;
pub use options::{Endpoint, Options, Program, Target, parse_time_limit};
pub use output::Output;
pub use parameters::Parameter;
pub use protocol::Protocol;
pub use questions::{Answer, Form, Question, Responder, Root, Sampling};
pub use skills::Skill;

const MAX_EXCERPT_CHARS: usize = 300;

/// Returns the start of a text that may be very long, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(MAX_EXCERPT_CHARS) {
        Some((end, _)) => format!("{}... ({} bytes)", &text[..end], text.len()),
        None => text.to_owned(),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
