//! What is done before agents are let in: filling the mirror, and looking over what they will and won't get.

use std::sync::Arc;

use postern_relay::{Agent, Relay, Survey};

use crate::error::Result;
use crate::news::{MirrorProgress, News, Reporter};
use crate::workspace::Workspace;

/// Covers all that `agent` may read. It stops at a likely secret that agents have never had, unless the owner allows it.
pub fn run(workspace: &Workspace, relay: &Relay, agent: &Agent) -> Result<()> {
    workspace.asking_about_secrets(|| Ok(relay.check_for_secrets(agent)?))?;
    let reporter = workspace.reporter();
    reporter.tell(News::Mirror(MirrorProgress::Started));
    let survey = fill_and_survey(relay, agent, reporter);
    reporter.tell(News::Mirror(MirrorProgress::Ended));
    reporter.tell(News::Surveyed(&survey?));
    Ok(())
}

fn fill_and_survey(relay: &Relay, agent: &Agent, reporter: &Reporter) -> Result<Survey> {
    let progress_reporter = reporter.clone();
    relay.fill(
        agent,
        Arc::new(move |phase, done, total| {
            progress_reporter.tell(News::Mirror(MirrorProgress::Filling { phase, done, total }));
        }),
    )?;
    reporter.tell(News::Mirror(MirrorProgress::Surveying));
    Ok(relay.survey(agent)?)
}
