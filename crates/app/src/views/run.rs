//! How a task's run stands.

use postern_sandbox::model::Tokens;
use postern_tasks::{Run, RunAction, RunProblem, RunState};
use serde::Serialize;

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
    pub is_live: bool,
    #[serde(skip)]
    pub has_unsent_work: bool,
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
            is_live: run.is_live,
            has_unsent_work: run.status.has_unsent_work,
        }
    }
}
