//! Opening and closing the site, and starting the agent there.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use postern_driver::{Conversation, Event, Opening};
use postern_sandbox::model::MODEL_PATH;
use postern_sandbox::{Lack, Purpose};
use postern_server::transport::http::SideRoute;
use postern_tasks::{CheckReport, CheckWatcher, RunActionKind, RunState, Task};
use postern_text::{quote, set_apart};

use super::{OpenAgent, OpenSite, Runner};
use crate::connecting::Link;
use crate::connecting::task_gate::TaskGate;
use crate::error::{Context, Error, Result};
use crate::running::halt::Halt;
use crate::running::site::{OwnSite, RemoteSite, Site};
use crate::sharing::assembly::ToolSet;
use crate::sharing::{Access, serving};
use crate::signals;

/// Some programs first unpack themselves, and a long session takes a while to load.
const OPENING_TIMEOUT: Duration = Duration::from_secs(300);
const TICK: Duration = Duration::from_secs(1);
const MAX_SETUP_LINES: usize = 20;

impl Runner<'_> {
    pub(super) fn open_site(&mut self) -> Result<OpenSite, Halt> {
        let task = self.read_task(None)?;
        self.ledger.set_state(RunState::Working, None);
        self.ledger.status.blocked.clear();
        let venue = match &self.plan.way_in {
            Some(way_in) => format!("through `{}`", way_in.words[0].display()),
            None => "in a sandbox".to_owned(),
        };
        self.ledger.note(&format!("Starting {}, {venue}.", self.agent.describe()));
        if self.ledger.status.has_unsent_work && !self.is_in_own_sandbox() {
            let warning = Error::failed(
                "Postern's own sandbox may have work that never arrived, and it stays there",
            )
            .hint(format!("`postern shell {}` shows it", quote(&self.task_name)));
            self.ledger.warn(&warning);
        }
        self.ledger.save()?;

        let gate = self.open_gate(&task)?;
        let site: Box<dyn Site> = match &self.plan.way_in {
            Some(way_in) => {
                let relay = &gate.shared().tasks.relay;
                self.workspace
                    .asking_about_secrets(|| Ok(relay.check_for_secrets(&gate.agent)?))?;
                let link = Link::new(self.workspace, &task, gate.clone(), way_in, None)?;
                Box::new(RemoteSite::new(link, self.inbox.bell(), self.runtime.clone()))
            }
            None => Box::new(self.open_own_site(&task, gate.clone())?),
        };
        let upkeep = serving::start_upkeep(&gate.shared().tasks.relay, &self.runtime);
        Ok(OpenSite {
            site,
            gate,
            base: task.base,
            in_step_with: None,
            has_filled_mirror: false,
            is_outdated: false,
            upkeep,
        })
    }

    /// The agent can follow the task's base, and has the tags in its history.
    fn open_gate(&self, task: &Task) -> Result<TaskGate> {
        let mut read = self.settings.share.read.clone();
        read.extend(task.base.clone().filter(|base| !self.settings.share.read.contains(base)));
        let settings =
            Access { read, tags: true, ..Access::default() }.applied_to(self.workspace.settings()?);
        let mut gate = self.runtime.block_on(TaskGate::open(
            self.workspace,
            task,
            settings,
            None,
            ToolSet::ForRun,
        ))?;
        gate.model =
            self.model.as_ref().map(|model| SideRoute { path: MODEL_PATH, router: model.router() });
        Ok(gate)
    }

    /// Serves the agent under the settings and the base as they are now, on the same port.
    pub(super) fn renew_gate(&self, open: &mut OpenSite, task: &Task) -> Result<()> {
        let shared = self.open_gate(task)?.shared();
        open.upkeep = serving::start_upkeep(&shared.tasks.relay, &self.runtime);
        let _context = self.runtime.enter();
        let outdated = open.gate.replace(shared);
        // Dropping it waits for any check that is marked `auto`.
        thread::spawn(|| drop(outdated));
        open.base.clone_from(&task.base);
        open.has_filled_mirror = false;
        Ok(())
    }

    fn open_own_site(&mut self, task: &Task, gate: TaskGate) -> Result<OwnSite, Halt> {
        let tasks = self.tasks()?;
        let workspace = self.workspace;
        let opened = workspace.asking_about_secrets(|| {
            Ok(tasks.open_agents_clone(task, Purpose::Agent, &mut PreparationWatcher(self))?)
        });
        if opened.is_err() {
            self.read_task(None)?;
        }
        let clone = opened?;
        if let Some(report) = &clone.failed_setup {
            return Err(Halt::Failed(self.describe_failed_setup(report)));
        }
        for lack in &clone.lacks {
            self.ledger.record(RunActionKind::Warning, &format!("the clone lacks {}", lack.what));
        }
        Ok(OwnSite::new(clone, gate, &self.branch, self.runtime.clone())?)
    }

    fn describe_failed_setup(&self, report: &CheckReport) -> Error {
        let lines: Vec<&str> = report.log.lines().collect();
        let end = lines[lines.len().saturating_sub(MAX_SETUP_LINES)..].join("\n");
        let failure = report.failure.as_deref().unwrap_or_default();
        let hint = advice_on(&report.lacks)
            .unwrap_or_else(|| "mend `setup` under [sandbox] in the settings".to_owned());
        Error::failed(format!("the agent was not started: {failure}\n{}", set_apart('|', &end)))
            .hint(format!("{hint}\n{}", self.how_to_go_on()))
    }

    pub(super) fn close_site(&mut self, open: OpenSite, halt: &Halt) {
        let OpenSite { site, gate, .. } = open;
        drop(site);
        // Dropping the gate waits for any check that is marked `auto`, unless the whole process is ending.
        if matches!(halt, Halt::Outdated) {
            thread::spawn(|| drop(gate));
        } else {
            signals::wind_up();
        }
    }

    /// The first push would otherwise wait for this. It is done while the agent thinks.
    pub(super) fn fill_mirror_once(&self, open: &mut OpenSite) {
        if std::mem::replace(&mut open.has_filled_mirror, true) {
            return;
        }
        let relay = Arc::clone(&open.gate.shared().tasks.relay);
        let agent = open.gate.agent.clone();
        thread::spawn(move || {
            if let Err(error) = relay.fill(&agent, Arc::new(|_, _, _| {})) {
                tracing::info!(%error, "cannot fill the mirror ahead of time");
            }
        });
    }

    pub(super) fn start_agent(&mut self, open: &mut OpenSite) -> Result<OpenAgent, Halt> {
        // Events of the last agent are dropped from here on.
        let on_event = self.inbox.open_to_new_agent();
        while !open.site.is_reachable()? {
            self.next_event(open, TICK)?;
        }
        let stand_in = self.model.as_ref().map(|model| model.stand_in());
        let started = match open.site.start_agent(&self.agent, stand_in) {
            Ok(started) => started,
            Err(error) if open.site.is_reachable()? => return Err(Halt::Failed(error)),
            Err(error) => return Err(Halt::AgentLost(error)),
        };
        let opening = Opening {
            folder: started.folder,
            earlier_session: self.ledger.memory.session.clone(),
            mcp_server: self.settings.share.tracker.then_some(started.mcp_server),
        };
        let conversation = Conversation::start(started.streams, opening, on_event)
            .context("cannot talk to the agent")?;

        let started_at = Instant::now();
        while started_at.elapsed() < OPENING_TIMEOUT {
            if let Some(Event::Opened { session, is_resumed }) = self.next_event(open, TICK)? {
                self.note_session(&session, is_resumed);
                (self.on_started)();
                return Ok(OpenAgent { conversation, session });
            }
        }
        let error = Error::failed(format!("{} has not answered for five minutes", self.plan.agent));
        Err(Halt::Failed(
            error.hint("see that its command speaks the Agent Client Protocol on stdio"),
        ))
    }

    fn note_session(&mut self, session: &str, is_resumed: bool) {
        if self.ledger.memory.is_briefed && !is_resumed {
            self.ledger.note(
                "The agent has lost its memory of the task, and will be given all of it again.",
            );
        }
        self.ledger.memory.session = Some(session.to_owned());
        self.ledger.memory.is_briefed &= is_resumed;
    }
}

/// Returns how to bring what a sandbox lacked, if it lacked anything.
pub(super) fn advice_on(lacks: &[Lack]) -> Option<String> {
    let mut lines = Vec::new();
    for Lack { what, setting } in lacks {
        lines.push(match setting {
            Some(setting) => format!("its sandbox lacked {what}; to bring that, put under [sandbox] in the settings: {setting}"),
            None => format!("its sandbox lacked {what}"),
        });
    }
    if lines.is_empty() { None } else { Some(lines.join("\n")) }
}

/// Follows the making of the clone, and its set-up.
struct PreparationWatcher<'r, 'a>(&'r mut Runner<'a>);

impl PreparationWatcher<'_, '_> {
    /// For what may take long.
    fn announce(&mut self, text: &str) {
        self.0.ledger.note(text);
        if let Err(error) = self.0.ledger.save() {
            tracing::warn!(%error, "cannot store a run's record");
        }
    }
}

impl CheckWatcher for PreparationWatcher<'_, '_> {
    fn waiting(&mut self) {
        self.announce("Waiting for a shell in the agent's sandbox to end.");
    }

    fn setting_up(&mut self, command: &str) {
        self.announce(&format!("Setting up the sandbox: {}", command.trim()));
    }

    fn wants_to_stop(&self) -> bool {
        self.0.require_wanted().is_err()
    }
}
