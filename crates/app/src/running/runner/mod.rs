//! The state machine of a run. All of its methods are in this folder.

mod beginning;
mod delivering;
mod following;
mod opening;
mod pushing;
mod reloading;
mod turn;
mod waiting;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use postern_driver::Conversation;
use postern_relay::{Branch, Fingerprint, Id, Watch, Watched, random_hex};
use postern_sandbox::model::{ModelReport, ModelRoute};
use postern_tasks::{RunActionKind, RunPlan, RunState, Task, Tasks};
use postern_text::quote;
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

use self::reloading::settings_files;
use super::halt::{Halt, RunEnd};
use super::inbox::Inbox;
use super::ledger::Ledger;
use super::memory::Landing;
use super::site::Site;
use crate::agents::ChosenAgent;
use crate::connecting::task_gate::TaskGate;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::signals;
use crate::workspace::Workspace;

/// An agent that is lost this often in a row is not started again.
const MAX_LOSSES: u32 = 3;
/// Before each new start, once for each loss so far. By then a link that has dropped is known to have.
const RESTART_PAUSE: Duration = Duration::from_millis(500);
/// However long the model's server asks for.
const MAX_RESTART_PAUSE: Duration = Duration::from_secs(600);
/// An idle agent that has lasted this long was not failing to start.
const STEADY_AFTER: Duration = Duration::from_secs(60);

pub struct Runner<'a> {
    workspace: &'a Workspace,
    branch: Branch,
    task_name: String,
    plan: RunPlan,
    agent: ChosenAgent,
    model: Option<Arc<ModelRoute>>,
    /// What has become of the requests to the model in this turn.
    model_report: ModelReport,
    settings: Settings,
    settings_as_read: Vec<Fingerprint>,
    ledger: Ledger,
    inbox: Inbox,
    /// The task or the settings may have changed since they were last read.
    has_news: Arc<AtomicBool>,
    /// How often the agent has been lost since a turn last ended.
    losses: u32,
    runtime: Handle,
    /// It is called, at least once, when the start can no longer fail for a simple mistake.
    on_started: &'a dyn Fn(),
    _watch: Watch,
}

/// The agent's side, until the settings of Postern's own sandbox change.
struct OpenSite {
    site: Box<dyn Site>,
    gate: TaskGate,
    /// The one that the gate lets the agent follow.
    base: Option<Branch>,
    /// The owner's tip, and the newest landing, when the clone was last known to be in step with the branch.
    in_step_with: Option<(Id, Option<Landing>)>,
    has_filled_mirror: bool,
    /// The settings have changed, and it is to be opened again before the next turn.
    is_outdated: bool,
    upkeep: AbortOnDropHandle<Result<()>>,
}

/// An agent that is running, and ready for a prompt.
struct OpenAgent {
    conversation: Conversation,
    session: String,
}

impl<'a> Runner<'a> {
    pub fn new(
        workspace: &'a Workspace,
        task: &Task,
        plan: RunPlan,
        agent: ChosenAgent,
        ledger: Ledger,
        runtime: Handle,
        on_started: &'a dyn Fn(),
    ) -> Result<Self> {
        let inbox = Inbox::new();
        let has_news = Arc::new(AtomicBool::new(false));
        let repository = workspace.repository();
        let watched =
            [repository.watched_state(), repository.watched_branches(), settings_files(workspace)];
        let on_change = {
            let has_news = Arc::clone(&has_news);
            let bell = inbox.bell();
            move || {
                if !has_news.swap(true, Ordering::SeqCst) {
                    bell.ring();
                }
            }
        };
        let watch = Watch::start(watched.concat(), on_change);
        let bell = inbox.bell();
        runtime.spawn(async move {
            signals::interrupted().await;
            bell.ring();
        });
        let mut model = None;
        if let Some(key) = &agent.key {
            let bell = inbox.bell();
            let stand_in = format!("postern-stand-in-{}", random_hex(16)?);
            model = Some(ModelRoute::new(Arc::clone(&key.upstream), stand_in, move || bell.ring()));
        }
        Ok(Self {
            workspace,
            branch: task.branch.clone(),
            task_name: task.name().to_owned(),
            plan,
            agent,
            model,
            model_report: ModelReport::default(),
            settings_as_read: settings_files(workspace).iter().map(Watched::fingerprint).collect(),
            settings: workspace.settings()?.with_whole_sandbox()?,
            ledger,
            inbox,
            has_news,
            losses: 0,
            runtime,
            on_started,
            _watch: watch,
        })
    }

    /// Carries the run out, and stores how it has ended.
    pub fn run(mut self) -> Result<RunEnd> {
        self.ledger.set_state(RunState::Working, None);
        self.ledger.status.has_overrun = false;
        let outcome = loop {
            let Err(halt) = self.serve();
            match halt {
                Halt::Outdated => {}
                Halt::Ended(end) => break Ok(end),
                Halt::Failed(error) | Halt::AgentLost(error) => break Err(error),
            }
        };
        self.take_model_report();
        let is_on_purpose = matches!(outcome, Ok(RunEnd::Over(_) | RunEnd::Stopped));
        match &outcome {
            Ok(RunEnd::Over(state)) => {
                self.ledger.note(&format!("The task is {state}, so the run has ended."))
            }
            Ok(RunEnd::Stopped | RunEnd::Interrupted) => {
                self.ledger.note("The run has been stopped.")
            }
            Err(_) => {}
        }
        match &outcome {
            Ok(_) => self.ledger.set_state(RunState::Stopped, None),
            Err(error) => self.ledger.set_state(RunState::Failed, Some(error)),
        }
        let stored = self.store_end(is_on_purpose);
        let end = outcome?;
        stored.map(|()| end)
    }

    fn store_end(&mut self, is_on_purpose: bool) -> Result<()> {
        self.ledger.save()?;
        if is_on_purpose {
            self.tasks()?.mark_run_stopped(self.ledger.task_serial())?;
        }
        Ok(())
    }

    /// Opens the site, and keeps an agent going there.
    fn serve(&mut self) -> Result<Infallible, Halt> {
        self.wait_for_parent()?;
        let mut open = self.open_site()?;
        let halt = loop {
            let started_at = Instant::now();
            let Err(halt) = self.converse(&mut open);
            let Halt::AgentLost(cause) = halt else {
                break halt;
            };
            if !self.ledger.memory.is_in_turn && started_at.elapsed() > STEADY_AFTER {
                self.losses = 0;
            }
            if let Err(halt) = self.recover_from_loss(&mut open, cause) {
                break halt;
            }
        };
        self.close_site(open, &halt);
        Err(halt)
    }

    fn converse(&mut self, open: &mut OpenSite) -> Result<Infallible, Halt> {
        let mut agent = self.start_agent(open)?;
        loop {
            if let Some(ended) = self.ledger.memory.ended_turn.clone() {
                self.deliver(open, &ended)?;
            }
            let task = self.wait_for_feedback(open)?;
            self.take_turn(open, &mut agent, &task)?;
            self.losses = 0;
        }
    }

    fn recover_from_loss(&mut self, open: &mut OpenSite, cause: Error) -> Result<(), Halt> {
        self.ledger.set_state(RunState::Working, None);
        let mut pause = RESTART_PAUSE * (self.losses + 1);
        if let Some(wanted) = self.model_report.retry_after.take() {
            pause = wanted.clamp(pause, MAX_RESTART_PAUSE);
            self.ledger
                .note(&format!("Waiting {} s, as the model's server has asked.", pause.as_secs()));
        }
        self.pause(open, pause)?;
        let has_lost_link = open.site.has_lost_link();
        open.site.end_agent();
        if has_lost_link {
            return Ok(());
        }
        self.losses += 1;
        if self.losses >= MAX_LOSSES {
            let hint =
                cause.hint.clone().unwrap_or_else(|| "mend the cause of that error".to_owned());
            let error = cause
                .prefixed(format!("{} has failed {MAX_LOSSES} times in a row", self.plan.agent));
            return Err(Halt::Failed(error.hint(format!("{hint}\n{}", self.how_to_go_on()))));
        }
        let warning = format!("{} will be started again: {cause}", self.plan.agent);
        self.ledger.record(RunActionKind::Warning, &warning);
        Ok(())
    }

    fn tasks(&self) -> Result<Tasks<'a>> {
        self.workspace.tasks_under(&self.settings)
    }

    fn is_in_own_sandbox(&self) -> bool {
        self.plan.way_in.is_none()
    }

    fn how_to_go_on(&self) -> String {
        format!(
            "then start it again, as with `postern run {}`, and it goes on from here",
            quote(&self.task_name)
        )
    }
}
