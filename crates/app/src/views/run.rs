//! How a task's run stands.

use std::ops::RangeInclusive;

use postern_sandbox::model::Tokens;
use postern_tasks::{Run, RunAction, RunProblem, RunState};
use serde::Serialize;

/// What a run records when it has nothing left to do.
pub const WAITING_NOTE: &str = "Waiting for you.";

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub agent: String,
    pub model: Option<String>,
    pub state: RunState,
    pub turns: u64,
    pub tokens: Tokens,
    /// The hosts that its agent was refused.
    pub blocked: Vec<String>,
    /// Why it can't go on without the owner.
    pub problem: Option<RunProblem>,
    pub last_action: Option<RunAction>,
    /// Its process has gone although nobody stopped it, as at a restart.
    pub interrupted: bool,
    #[serde(skip)]
    pub standing: RunStanding,
    #[serde(skip)]
    pub is_live: bool,
    #[serde(skip)]
    pub has_unsent_work: bool,
}

/// What a run comes to for its owner.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStanding {
    Working,
    /// It waits for the task that it comes after.
    NotBegun,
    Waiting,
    Stuck,
    CutOff,
    Stopped,
}

/// The outline of a run's record. Its size doesn't grow with the record's.
pub struct RunRecord {
    /// The newest first.
    pub turns: Vec<TurnView>,
    /// The number of the last action before these turns, if the outline leaves any out.
    pub earlier: Option<u64>,
    /// The agent's newest plan.
    pub plan: Option<RunAction>,
    pub max_tokens: u64,
    /// The refused hosts that the settings still don't allow, and the line of settings that would.
    pub refused_hosts: Vec<String>,
    pub line_to_allow: String,
}

/// A turn, with all that Postern did before the next.
pub struct TurnView {
    /// `None` for what came before the first turn, or for a turn whose start is no longer kept.
    pub start: Option<RunAction>,
    pub actions: RangeInclusive<u64>,
}

impl RunView {
    pub(crate) fn of(run: &Run) -> Self {
        Self {
            agent: run.plan.agent.clone(),
            model: run.plan.model.clone(),
            state: run.status.state,
            turns: run.status.turns,
            tokens: run.status.tokens,
            blocked: run.status.blocked.clone(),
            problem: run.status.problem.clone(),
            last_action: run.last_action.clone(),
            interrupted: run.was_interrupted(),
            standing: RunStanding::of(run),
            is_live: run.is_live,
            has_unsent_work: run.status.has_unsent_work,
        }
    }
}

impl RunStanding {
    fn of(run: &Run) -> Self {
        match run.status.state {
            _ if run.status.problem.is_some() && !run.is_stopped => Self::Stuck,
            RunState::Working => Self::Working,
            RunState::Waiting if run.status.turns == 0 => Self::NotBegun,
            RunState::Waiting => Self::Waiting,
            _ if run.was_interrupted() => Self::CutOff,
            RunState::Stopped | RunState::Failed => Self::Stopped,
        }
    }
}
