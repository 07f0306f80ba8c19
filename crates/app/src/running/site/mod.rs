//! Where an agent runs. Either kind of site has a clone, one loopback port that leads to the gate and the model, and a way
//! to run commands.

mod own;
mod remote;

use std::any::Any;
use std::io::{self, Read};

pub use own::{OwnSite, clone_files};
use postern_driver::{AgentStreams, McpServer};
use postern_sandbox::Lack;
pub use remote::RemoteSite;

use crate::agents::ChosenAgent;
use crate::error::{Error, Result};

pub struct StartedAgent {
    pub streams: AgentStreams,
    /// The clone's path there.
    pub folder: String,
    pub mcp_server: McpServer,
}

/// Dropping it ends a command.
pub type CommandGuard = Box<dyn Any>;

pub trait Site {
    /// Whether an agent can be started just now. It fails if none ever can.
    fn is_reachable(&self) -> Result<bool>;

    /// Whether it was the way to the site that failed, and not the agent.
    fn has_lost_link(&self) -> bool {
        false
    }

    /// Starts the agent, in place of any earlier one. `stand_in` is its key for the model.
    fn start_agent(&mut self, agent: &ChosenAgent, stand_in: Option<&str>) -> Result<StartedAgent>;

    /// Ends the agent, and all that it has started.
    fn end_agent(&mut self);

    /// Starts `sh -c` with these words in the clone, beside the agent. Returns its output too.
    fn start_command(&self, words: Vec<String>)
    -> io::Result<(CommandGuard, Box<dyn Read + Send>)>;

    /// Returns what has gone wrong there since the last call. It fails if the run can't go on.
    fn take_warnings(&mut self) -> Result<Vec<Error>>;

    /// The hosts that the agent has been refused.
    fn refused_hosts(&self) -> Vec<String> {
        Vec::new()
    }

    /// What the site lacks that could be why the agent died.
    fn lacks(&self, _last_words: &str) -> Vec<Lack> {
        Vec::new()
    }
}
