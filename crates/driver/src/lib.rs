//! One conversation with an agent program, over version 1 of the Agent Client Protocol. This crate knows nothing of tasks
//! or Git, nor of where the program runs.
//!
//! The program is untrusted. It is offered no capability, since a client carries out `fs/*` and `terminal/*` on its own
//! machine, and all that it sends is bounded. Agents stray from the protocol's schema, so only the few fields that are
//! needed are read, and whatever else comes is ignored.

mod conversation;
mod event;
mod last_words;
mod listening;
mod outbox;
mod updates;

#[cfg(test)]
mod tests;

pub use conversation::{AgentStreams, Conversation};
pub use event::{Event, PlanStep};
pub use listening::{McpServer, Opening};
