//! Starting and stopping a task's agent. Its run has a process of its own, and outlives the page.

use std::sync::Arc;

use postern_app::running::RunRequest;
use postern_git::Branch;
use serde::Deserialize;

use super::{NextStep, TaskFields, typed_text};
use crate::failure::Result;
use crate::site::Site;

/// What is left blank is as it was last time.
#[derive(Deserialize)]
pub struct StartForm {
    branch: Branch,
    #[serde(default)]
    agent: String,
    #[serde(default)]
    model: String,
}

pub(super) fn request_for(agent: &str, model: &str) -> RunRequest {
    RunRequest { agent: typed_text(agent), model: typed_text(model), ..RunRequest::default() }
}

pub fn start(site: &Arc<Site>, StartForm { branch, agent, model }: StartForm) -> Result<NextStep> {
    let choice = site.workspace.choose_run(Some(&branch), request_for(&agent, &model))?;
    site.workspace.start_run(&branch, choice)?;
    Ok(NextStep::Update)
}

pub fn stop(site: &Arc<Site>, task: TaskFields) -> Result<NextStep> {
    site.workspace.stop(&task.branch)?;
    Ok(NextStep::say("Stopped. The agent's work and memory are kept."))
}
