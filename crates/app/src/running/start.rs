//! All that comes before a run: choosing its agent, and making sure that no other process is carrying it out.

use std::ffi::OsString;
use std::path::Path;
use std::thread;
use std::time::Duration;

use postern_relay::Branch;
use postern_sandbox::{Bubblewrap, Purpose};
use postern_tasks::{RunClaim, RunPlan, RunState, SavedWayIn, Task};
use postern_text::quote;

use super::halt::RunEnd;
use super::ledger::Ledger;
use super::runner::Runner;
use crate::agents::{AgentKind, ChosenAgent, Venue, only_installed};
use crate::background::{self, Starting};
use crate::connecting::saved_way_in;
use crate::connecting::task_gate::find_workable_task;
use crate::error::{Context, Error, Result};
use crate::settings::{Settings, in_use};
use crate::signals;
use crate::workspace::Workspace;

/// The agent's requests are few, and mostly wait.
const RUNTIME_THREADS: usize = 2;
const START_INTERVAL: Duration = Duration::from_millis(10);

/// What the owner has typed. Whatever they have left out is as it was last time.
#[derive(Default)]
pub struct RunRequest {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub way_in: Vec<OsString>,
    /// The clone's folder, beyond the way in.
    pub folder: Option<String>,
    /// Forget last time's way in.
    pub wants_own_sandbox: bool,
}

/// An agent that is ready to be run.
pub struct RunChoice {
    plan: RunPlan,
    agent: ChosenAgent,
}

/// An agent that the owner has, and could choose.
pub struct AgentOffer {
    pub name: String,
    /// Which model it would reach and how, or else what it lacks.
    pub readiness: Result<String>,
    /// The settings name it.
    pub is_usual: bool,
}

/// A run that this process may carry out.
pub struct ClaimedRun<'a> {
    workspace: &'a Workspace,
    task: Task,
    choice: RunChoice,
    ledger: Ledger,
}

impl RunRequest {
    fn into_plan(
        self,
        last: Option<RunPlan>,
        settings: &Settings,
        workspace: &Workspace,
    ) -> Result<RunPlan> {
        if let Some(word) = self.way_in.first()
            && word.as_encoded_bytes().starts_with(b"-")
        {
            return Err(Error::usage(format!("`{}` is no program, so it can't be a way in", word.display()))
                .hint("Postern's own flags come before the --, and an agent's go in its `command` in the settings"));
        }
        let last_way_in = last.as_ref().and_then(|last| last.way_in.clone());
        let way_in = match last_way_in {
            _ if !self.way_in.is_empty() => Some(saved_way_in(self.way_in, self.folder.clone())),
            Some(last) if !self.wants_own_sandbox => {
                Some(SavedWayIn { clone_folder: self.folder.clone().or(last.clone_folder), ..last })
            }
            _ => None,
        };
        if way_in.is_none() && self.folder.is_some() {
            return Err(Error::usage("--dir is for a sandbox beyond a way in")
                .hint("leave it out, or give a way in such as `-- ssh box`"));
        }
        // Before the agent is chosen, since one that is installed here would be of no use.
        if way_in.is_none() {
            workspace.require_sandbox_for_agent()?;
        }
        let named = self
            .agent
            .or(last.as_ref().map(|last| last.agent.clone()))
            .or(settings.run.agent.clone());
        let agent = match named {
            Some(name) => AgentKind::named(&name, settings)?.name,
            None => only_installed(settings, venue(way_in.as_ref(), workspace))?,
        };
        let last_model = match last {
            Some(last) if last.agent == agent => last.model,
            _ => None,
        };
        Ok(RunPlan { agent, model: self.model.or(last_model), model_server: None, way_in })
    }
}

fn venue<'a>(way_in: Option<&SavedWayIn>, workspace: &'a Workspace) -> Venue<'a> {
    match way_in {
        Some(_) => Venue::BeyondWayIn,
        None => Venue::OwnSandbox(Some(workspace.repository())),
    }
}

impl Workspace {
    /// Fails, with how to go on, if there is no program to make an agent's sandbox. It changes nothing.
    pub fn require_sandbox_for_agent(&self) -> Result<()> {
        self.require_sandbox(Purpose::Agent).map_err(Error::at_start_up)
    }

    pub(super) fn require_sandbox(&self, purpose: Purpose) -> Result<()> {
        match Bubblewrap::find(&self.repository().private_folders()) {
            Ok(_) => Ok(()),
            Err(error) => Err(Error::failed(&error).hint(error.cure(purpose))),
        }
    }

    /// Lists the agents that are installed or in the settings. The one to suggest comes first.
    pub fn agent_offers(&self) -> Result<Vec<AgentOffer>> {
        let settings = self.settings()?;
        let usual =
            settings.run.agent.as_ref().and_then(|name| AgentKind::named(name, &settings).ok());
        let mut offers = Vec::new();
        for (name, kind) in AgentKind::all(&settings)? {
            let is_usual = usual.as_ref().is_some_and(|usual| usual.name == name);
            if is_usual || kind.is_installed() || settings.agents.contains_key(&name) {
                let ready = ChosenAgent::ready(kind, None, venue(None, self));
                offers.push(AgentOffer {
                    name,
                    readiness: ready.map(|agent| agent.describe()),
                    is_usual,
                });
            }
        }
        offers.sort_by_key(|offer| (!offer.is_usual, offer.readiness.is_err()));
        Ok(offers)
    }

    /// Leaves the run to a process in the background, and returns as soon as that has taken it up. It stores any later failure.
    pub fn start_run(&self, branch: &Branch, choice: RunChoice) -> Result<()> {
        let claimed = self.claim_run(branch, choice)?;
        let serial = claimed.ledger.task_serial();
        let starting = claimed.detach()?;
        let waiting = thread::spawn(move || starting.wait());
        let tasks = self.tasks_for_records()?;
        while !waiting.is_finished() {
            let run = tasks.run_of(serial)?;
            if run.is_some_and(|run| run.is_live && run.status.state == RunState::Working) {
                return Ok(());
            }
            thread::sleep(START_INTERVAL);
        }
        let started = waiting
            .join()
            .map_err(|_| Error::failed("cannot tell whether the run has started"))??;
        let has_stored_why = tasks.run_of(serial)?.is_some_and(|run| run.status.problem.is_some());
        if matches!(started.exit_code, Some(1..)) && !has_stored_why {
            return Err(
                Error::failed(started.stderr.trim()).hint("see to that, and start it again")
            );
        }
        Ok(())
    }

    /// Fails with the cure if the agent, its key or a sandbox is missing. It changes nothing. `branch` is `None` for a task
    /// that has yet to be made.
    pub fn choose_run(&self, branch: Option<&Branch>, request: RunRequest) -> Result<RunChoice> {
        let settings = self.settings()?.with_whole_sandbox()?;
        let mut last = None;
        if let Some(branch) = branch {
            last = self.tasks_under(&settings)?.on(branch)?.run.map(|run| run.plan);
        }
        let last_server = last.as_ref().and_then(|last| last.model_server.clone());
        let names_agent = request.agent.is_some();
        let mut plan = request.into_plan(last, &settings, self)?;
        let kind = AgentKind::named(&plan.agent, &settings)?;
        let agent =
            ChosenAgent::ready(kind, plan.model.clone(), venue(plan.way_in.as_ref(), self))?;
        plan.model_server =
            agent.key.as_ref().and_then(|key| key.upstream.unusual_server()).map(str::to_owned);
        // A variable that this shell merely lacks must not send the code to a provider.
        if let Some(server) = last_server
            && plan.model_server.is_none()
            && !names_agent
        {
            let message = format!(
                "the task's model was at {server}, and now it would be {}",
                agent.describe()
            );
            let hint = format!(
                "set the server's address as before, or give --agent {} to go on with this",
                quote(&plan.agent)
            );
            return Err(Error::usage(message).hint(hint));
        }
        Ok(RunChoice { plan, agent })
    }

    /// Stores the choice as the task's run, at the owner's word.
    pub fn claim_run(&self, branch: &Branch, choice: RunChoice) -> Result<ClaimedRun<'_>> {
        let (task, claim) = self.claim(branch)?;
        self.tasks()?.plan_run(&claim, &choice.plan)?;
        let mut ledger = Ledger::open(self, claim)?;
        ledger.memory.unattended_turns = 0;
        let last = task.run.as_ref().map(|run| &run.plan);
        if last.is_some_and(|last| last.agent != choice.plan.agent) {
            ledger.memory.session = None;
            ledger.memory.is_briefed = false;
        }
        if let Err(error) = in_use::add(self.repository()) {
            self.reporter().warn(
                error.prefixed("`postern run --all` will find this run only from this repository"),
            );
        }
        Ok(ClaimedRun { workspace: self, task, choice, ledger })
    }

    /// Takes up the task's run as it was stored. If that can't be done, the run is stored as having failed.
    pub fn claim_stored_run(&self, branch: &Branch) -> Result<ClaimedRun<'_>> {
        let (task, claim) = self.claim(branch)?;
        let mut ledger = Ledger::open(self, claim)?;
        match self.choose_run(Some(branch), RunRequest::default()) {
            Ok(choice) => Ok(ClaimedRun { workspace: self, task, choice, ledger }),
            Err(error) => {
                ledger.set_state(RunState::Failed, Some(&error));
                ledger.save()?;
                Err(error)
            }
        }
    }

    fn claim(&self, branch: &Branch) -> Result<(Task, RunClaim)> {
        let settings = self.settings()?;
        let task = find_workable_task(self, &settings, branch)?;
        let Some(claim) = self.tasks_under(&settings)?.claim_run(&task)? else {
            let name = quote(task.name());
            return Err(Error::failed(format!("{} is running already", task.name())).hint(
                format!("`postern watch {name}` shows it, and `postern stop {name}` ends it"),
            ));
        };
        Ok((task, claim))
    }
}

/// Returns the arguments by which a process in the background takes up what is stored of a task.
pub(super) fn arguments_to_take_up(command: &str, root: &Path, branch: &Branch) -> Vec<OsString> {
    let reference = branch.reference().to_string();
    vec![command.into(), reference.into(), "--repo".into(), root.into(), background::FLAG.into()]
}

impl ClaimedRun<'_> {
    pub fn task_name(&self) -> &str {
        self.task.name()
    }

    /// Runs the agent until its task is over, the run is stopped, or it fails. `on_started` is called once the agent has
    /// answered, and perhaps again.
    pub fn carry_out(self, on_started: &dyn Fn()) -> Result<RunEnd> {
        signals::listen()?;
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(RUNTIME_THREADS).enable_all().build();
        let runtime = runtime.context("cannot start the async runtime")?;
        let RunChoice { plan, agent } = self.choice;
        let handle = runtime.handle().clone();
        Runner::new(self.workspace, &self.task, plan, agent, self.ledger, handle, on_started)?.run()
    }

    /// Leaves the run to a process in the background.
    pub fn detach(mut self) -> Result<Starting> {
        self.ledger.save()?;
        drop(self.ledger);
        let log = self.workspace.tasks()?.background_log(&self.task, "run")?;
        Starting::spawn(
            arguments_to_take_up("run", self.workspace.repository().root(), &self.task.branch),
            log,
        )
    }
}
