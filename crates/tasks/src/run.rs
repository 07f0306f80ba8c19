//! A task's run: an agent that Postern starts, and wakes until the task is over. These are the parts that are stored.

use std::ffi::OsString;

use jiff::Timestamp;
use postern_sandbox::model::Tokens;
use serde::{Deserialize, Serialize};

/// What the owner has asked for. The next run of the task starts from it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RunPlan {
    pub agent: String,
    pub model: Option<String>,
    /// The host and port of the model's server, unless that is its provider's own.
    pub model_server: Option<String>,
    /// With none, the agent runs in Postern's own sandbox.
    pub way_in: Option<SavedWayIn>,
}

/// A command that reaches a shell in a sandbox of the owner's.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedWayIn {
    pub words: Vec<OsString>,
    /// Where the command was given, since its words may be relative paths.
    pub given_in: OsString,
    /// The clone's folder in the sandbox, if the owner has named one.
    pub clone_folder: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// The agent is starting or has a turn, or its work is being pushed or checked.
    Working,
    /// For the owner.
    Waiting,
    #[default]
    Stopped,
    Failed,
}

/// How a run stands, as its process has last said.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStatus {
    pub state: RunState,
    /// Why it can't go on without the owner.
    pub problem: Option<RunProblem>,
    pub turns: u64,
    pub tokens: Tokens,
    /// The hosts that its agent was refused, each as the entry of `allow` that would permit it.
    pub blocked: Vec<String>,
    /// The clone in Postern's own sandbox may have work of which the owner knows nothing, since not all of a turn's has arrived.
    pub has_unsent_work: bool,
    /// Its last turn passed its deadline. Taken up unasked, it would only spend that time again.
    pub has_overrun: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RunProblem {
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Clone)]
pub struct Run {
    pub plan: RunPlan,
    /// Its state is `Stopped` if its process has gone without a word.
    pub status: RunStatus,
    /// It has ended on purpose, or has been asked to.
    pub is_stopped: bool,
    /// A process is carrying it out.
    pub is_live: bool,
    pub last_action: Option<RunAction>,
}

impl Run {
    /// Whether its process has gone although nobody stopped it, as at a restart.
    pub fn was_interrupted(&self) -> bool {
        self.status.state == RunState::Stopped && !self.is_live && !self.is_stopped
    }
}

/// One line of a run's record.
#[derive(Clone, Serialize)]
pub struct RunAction {
    /// It counts from 1.
    pub number: u64,
    pub turn: u64,
    pub at: Timestamp,
    pub kind: RunActionKind,
    pub text: String,
}

/// The names of the variants are stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunActionKind {
    /// A turn has begun, for the reasons in the text.
    Turn,
    Said,
    Ran,
    Plan,
    /// Something that Postern has done.
    Note,
    /// A host that was refused, or a fault that the run goes on after.
    Warning,
}
