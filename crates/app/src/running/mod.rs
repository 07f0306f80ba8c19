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
//!
//! 1. The run takes the task's run lock, and opens its site.
//! 2. It collects feedback into a stored list, and sends that as one prompt.
//! 3. When the turn ends, one transaction empties the list and stores the agent's last message.
//! 4. Inside the site, `catch_up.sh` brings in what the owner did to the branch, and `clone.sh` pushes. A second transaction
//!    adds the comment, marks the task ready and forgets the message.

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
