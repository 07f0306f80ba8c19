//! Following the settings as the owner edits them.

use std::path::{Path, PathBuf};

use postern_relay::Watched;
use postern_text::quote;

use super::{OpenSite, Runner};
use crate::agents::{AgentKind, ChosenAgent};
use crate::error::{Error, Result};
use crate::settings::{Settings, user};
use crate::workspace::Workspace;

/// A file whose folder is missing is left out, since only constant polling could watch it. It is still read before any
/// turn or push.
pub(super) fn settings_files(workspace: &Workspace) -> Vec<Watched> {
    let files = [Ok(Settings::path(workspace.repository())), user::path()];
    let has_folder = |file: &PathBuf| file.parent().is_some_and(Path::exists);
    files.into_iter().flatten().filter(has_folder).map(Watched::File).collect()
}

impl Runner<'_> {
    /// The policy and the limits hold at once. The rest holds from the next turn, for which Postern's own sandbox is made
    /// again. A way in is kept, since it may lead to a container that would be lost.
    pub(super) fn reload_settings(&mut self, open: &mut OpenSite) -> Result<()> {
        let now: Vec<_> = settings_files(self.workspace).iter().map(Watched::fingerprint).collect();
        if now == self.settings_as_read {
            return Ok(());
        }
        self.apply_settings(open)
            .map_err(|problem| problem.prefixed("the run waits until the settings are mended"))?;
        self.settings_as_read = now;
        Ok(())
    }

    fn apply_settings(&mut self, open: &mut OpenSite) -> Result<()> {
        let settings = self.workspace.settings()?.with_whole_sandbox()?;
        let kind = AgentKind::named(&self.plan.agent, &settings)?;
        let agent = ChosenAgent::as_it_is(kind, self.plan.model.clone())?;
        // The route to the model was made for the first one's API.
        let api_of = |agent: &ChosenAgent| agent.key.as_ref().map(|key| key.setup.api);
        if api_of(&agent) != api_of(&self.agent) {
            let name = quote(&self.task_name);
            return Err(Error::usage("an agent's `api` can't change while it runs").hint(format!(
                "change it back, or run `postern stop {name}` and `postern run {name}`"
            )));
        }
        self.agent = agent;
        self.settings = settings;
        self.renew_gate(open, &self.tasks()?.on(&self.branch)?)?;
        self.ledger.memory.checked_tip = None;
        open.is_outdated = self.is_in_own_sandbox();
        Ok(())
    }
}
