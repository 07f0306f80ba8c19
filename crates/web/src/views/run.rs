//! A task's run, and the agents that could be started.

use postern_app::Workspace;
use postern_app::views::{RunStanding, RunView};
use postern_tasks::{RunAction, RunActionKind};
use serde::Serialize;

use crate::failure::Failure;

const MAX_EXCERPT_CHARS: usize = 200;

#[derive(Serialize)]
pub struct RunSummary {
    agent: String,
    model: Option<String>,
    standing: RunStanding,
    is_live: bool,
    turns: u64,
    input_tokens: u64,
    output_tokens: u64,
    /// Why it can't go on without the owner.
    problem: Option<Failure>,
    /// The start of what it is doing, if it is at work.
    doing: Option<Excerpt>,
    has_been_refused: bool,
}

#[derive(Serialize)]
struct Excerpt {
    kind: RunActionKind,
    text: String,
}

impl RunSummary {
    pub fn of(run: &RunView) -> Self {
        let is_working = run.standing == RunStanding::Working;
        Self {
            agent: run.agent.clone(),
            model: run.model.clone(),
            standing: run.standing,
            is_live: run.is_live,
            turns: run.turns,
            input_tokens: run.tokens.input,
            output_tokens: run.tokens.output,
            problem: run.problem.as_ref().map(|problem| {
                Failure::new(
                    &problem.message,
                    problem.hint.as_deref().or(Some("see to that, and start it again")),
                )
            }),
            doing: if is_working { run.last_action.as_ref().map(Excerpt::of) } else { None },
            has_been_refused: !run.blocked.is_empty(),
        }
    }
}

impl Excerpt {
    fn of(action: &RunAction) -> Self {
        let first_line = action.text.lines().next().unwrap_or_default();
        let text = match action.kind {
            RunActionKind::Turn => format!("Turn {}, for {first_line}", action.turn),
            RunActionKind::Plan => "It has changed its plan.".to_owned(),
            _ => first_line.to_owned(),
        };
        Self { kind: action.kind, text: format!("{text:.MAX_EXCERPT_CHARS$}") }
    }
}

/// An agent in a form's menu.
#[derive(Serialize)]
pub struct AgentOption {
    name: String,
    label: String,
    is_suggested: bool,
}

impl AgentOption {
    /// The settings' agent is suggested, or else the one that was `last_used`, or else any that is ready.
    pub fn all(workspace: &Workspace, last_used: Option<&str>) -> Vec<Self> {
        // The layout says what is wrong with the settings.
        let offers = workspace.agent_offers().unwrap_or_default();
        let ready = || offers.iter().filter(|offer| offer.readiness.is_ok());
        let suggested = ready()
            .find(|offer| offer.is_usual)
            .or(ready().find(|offer| Some(offer.name.as_str()) == last_used))
            .or(ready().next());
        let mut options = Vec::new();
        for offer in &offers {
            options.push(Self {
                name: offer.name.clone(),
                label: match &offer.readiness {
                    Ok(description) => description.clone(),
                    Err(lack) => lack.headline().to_owned(),
                },
                is_suggested: suggested.is_some_and(|suggested| suggested.name == offer.name),
            });
        }
        options
    }
}
