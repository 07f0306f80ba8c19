//! The sandbox in which a task's agent works, with its clone. Unlike a check's, it may hold the only copy of some work, so
//! it is kept beside the repository's state until the task is pruned.

use std::ffi::OsString;

use postern_relay::{CheckoutPurpose, CheckoutRequest, Quarantine, Tips};
use postern_sandbox::{AgentLaunch, Door, Purpose, Sandbox, SandboxStore, Streams};

use super::Tasks;
use crate::check::CheckReport;
use crate::error::Result;
use crate::running::{self, AgentsClone, CheckWatcher, Supervisor};
use crate::task::Task;

/// Where a clone's `.git` looks for its remote and its identity, which change from run to run.
pub const CLONE_SETTINGS: &str = "/run/postern/gitconfig";

impl Tasks<'_> {
    pub(super) fn clone_store(&self) -> SandboxStore {
        SandboxStore::of_lasting_work(self.repository.state_folder().join("clones"))
    }

    /// Opens the agent's sandbox, once no shell has it. The first time, that makes the clone.
    pub fn open_agents_clone(
        &self,
        task: &Task,
        purpose: Purpose,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<AgentsClone> {
        let id = self.lasting_id_of(task)?;
        let require_task = || self.require_still_there(id, task);
        let mut supervisor = Supervisor::new(watcher, &require_task);
        let folder = self.take_turn_in(&self.clone_store(), id, task, &mut supervisor)?;

        let (base_branch, comparison) = task.against_base()?;
        // The clone is not made through the gate, which would stop at these (invariant 15).
        let tips = [(base_branch.clone(), comparison.base), (task.branch.clone(), comparison.tip)];
        if !running::has_clone(&folder) {
            self.owner().check_for_secrets(Tips::from(tips), &self.settings.exempt_paths)?;
        }
        let quarantine = Quarantine::for_owner(self.repository)?;
        let request = CheckoutRequest {
            repository: self.repository,
            quarantine: &quarantine,
            tree: self.objects.tree_of(comparison.tip)?,
            base_branch,
            base: comparison.base,
            branch: &task.branch,
            tip: Some(comparison.tip),
            purpose: CheckoutPurpose::AgentsClone { settings_file: CLONE_SETTINGS },
        };
        AgentsClone::open(
            purpose,
            folder,
            &request,
            &self.sources(),
            &self.settings.sandbox,
            &mut supervisor,
        )
    }

    /// Returns the way into the agent's sandbox while it is running.
    pub fn door_to_agent(&self, task: &Task) -> Result<Door> {
        Ok(self.clone_store().door_of(&self.sandbox_name(self.lasting_id_of(task)?, &task.branch)?))
    }

    /// Runs a shell beside an agent that is running, joined to Postern's own streams.
    pub fn join_agent(
        &self,
        door: &Door,
        words: &[OsString],
        streams: Streams,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<CheckReport> {
        running::run_as_guest(door, words, streams, &mut Supervisor::new(watcher, &|| Ok(())))
    }

    /// Runs a shell where an agent would be, joined to Postern's own streams.
    pub fn stand_in_for_agent(
        &self,
        sandbox: &mut Sandbox,
        launch: AgentLaunch,
        streams: Streams,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<CheckReport> {
        let mut process = sandbox.start_agent(launch, streams)?;
        // Nobody serves the gate, so a request to it should fail at once.
        drop(process.take_listener());
        running::run_attached(
            sandbox,
            process,
            &mut Supervisor::new(watcher, &|| Ok(())),
            &mut false,
        )
    }
}
