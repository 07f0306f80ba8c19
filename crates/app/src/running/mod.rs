//! `postern run`: starting a task's agent, and waking it until the task is over.
//!
//! ```text
//!            ┌──────────────── feedback: comments, holds, failures, conflicts ◄──────────────┐
//!            ▼                                                                               │
//! start ► prompt ► the agent's turn ► push through the gate ► comment and mark ready ► checks, then wait
//! ```
//!
//! One thread does all of that, and blocks on one queue. Each step is stored before the next begins, so another process can
//! take a run up wherever it was cut off. The agent's side is a `site`, which is Postern's own sandbox or one beyond a way in.

// What the owner does with runs.
mod all;
mod control;
mod record;
mod shell;
mod start;

// The state machine, and what it is made of.
mod checks;
mod clone_commands;
mod feedback;
mod prompt;
mod runner;
mod site;

// Its plain parts.
mod halt;
mod inbox;
mod ledger;
mod memory;

pub use all::{TakenUp, take_up_all};
pub use control::Stopped;
pub use halt::RunEnd;
pub use shell::ShellRequest;
pub use start::{AgentOffer, ClaimedRun, RunChoice, RunRequest};
