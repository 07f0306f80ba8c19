//! The agent programs that a run can start: which there are, whether one is ready, and how it is started.

mod choice;
mod kind;
mod launch;

pub use choice::{ChosenAgent, Venue, only_installed};
pub use kind::{AgentKind, agent_names};
pub use launch::{Launch, Placement};
