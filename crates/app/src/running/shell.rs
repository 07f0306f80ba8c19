//! The owner's shell in a sandbox: an agent's, a check's, or an empty one in which to sign in.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};

use postern_relay::{Branch, Scratch};
use postern_sandbox::{Keeping, Purpose, SandboxFolder, Streams};
use postern_system::folders;
use postern_tasks::{CheckReport, CheckWatcher, RunPlan, Task, Tasks, open_sandbox};
use postern_text::list;

use super::site::clone_files;
use crate::agents::{AgentKind, ChosenAgent, Launch};
use crate::error::{Error, Result};
use crate::settings::{Settings, saved};
use crate::workspace::Workspace;

pub enum ShellRequest {
    /// Where the task's agent works, if that is Postern's own sandbox, and otherwise where its checks run.
    OfTask(Branch),
    OfChecks(Branch),
    /// With the repository's login for this agent, and no task's code.
    SignIn {
        agent: String,
    },
}

impl Workspace {
    /// Runs `command`, or else the owner's shell. It is joined to Postern's own streams.
    pub fn run_shell(
        &self,
        request: ShellRequest,
        command: Vec<OsString>,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<CheckReport> {
        let settings = self.settings()?.with_whole_sandbox()?;
        self.require_sandbox(Purpose::Shell)?;
        let tasks = self.tasks_under(&settings)?;
        let mut words: Vec<OsString> = vec![r#"exec "$@""#.into(), "sh".into()];
        if command.is_empty() {
            let shell = env::var_os("SHELL").unwrap_or_default();
            words = vec![r#"test -x "$0" && exec "$0"; exec /bin/sh"#.into(), shell];
        }
        words.extend(command);
        let is_on_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        let streams = if is_on_terminal { Streams::Terminal } else { Streams::Piped };
        let shell = Shell { workspace: self, settings: &settings, tasks: &tasks, words, streams };

        match request {
            ShellRequest::SignIn { agent } => shell.for_signing_in(&agent, watcher),
            ShellRequest::OfChecks(branch) => shell.of_checks(&tasks.at_rest(&branch)?, watcher),
            ShellRequest::OfTask(branch) => {
                let task = tasks.at_rest(&branch)?;
                match &task.run {
                    Some(run) if run.plan.way_in.is_some() && !run.status.has_unsent_work => {
                        shell.of_checks(&task, watcher)
                    }
                    Some(run) if run.is_live && run.plan.way_in.is_none() => Ok(tasks.join_agent(
                        &tasks.door_to_agent(&task)?,
                        &shell.words,
                        streams,
                        watcher,
                    )?),
                    Some(run) => shell.in_place_of_agent(&task, &run.plan, watcher),
                    None => shell.of_checks(&task, watcher),
                }
            }
        }
    }
}

struct Shell<'a> {
    workspace: &'a Workspace,
    settings: &'a Settings,
    tasks: &'a Tasks<'a>,
    /// What follows `sh -c`.
    words: Vec<OsString>,
    streams: Streams,
}

impl Shell<'_> {
    fn of_checks(self, task: &Task, watcher: &mut dyn CheckWatcher) -> Result<CheckReport> {
        Ok(self.tasks.run_shell(task, self.words, self.streams, watcher)?)
    }

    fn in_place_of_agent(
        self,
        task: &Task,
        plan: &RunPlan,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<CheckReport> {
        let repository = self.workspace.repository();
        let agent = ChosenAgent::as_it_is(AgentKind::named(&plan.agent, self.settings)?, None)?;
        let mut clone = self.tasks.open_agents_clone(task, Purpose::Shell, watcher)?;
        let mut launch = agent.in_own_sandbox(Launch::default(), repository)?;
        launch.words = self.words;
        let agent_name = task.agent().unwrap_or("agent");
        launch.files =
            clone_files(&clone, &saved::name_of(repository), &task.branch, agent_name, None);
        let report =
            self.tasks.stand_in_for_agent(&mut clone.sandbox, launch, self.streams, watcher)?;
        clone.sandbox.measure()?;
        Ok(report)
    }

    fn for_signing_in(self, name: &str, watcher: &mut dyn CheckWatcher) -> Result<CheckReport> {
        let repository = self.workspace.repository();
        let kind = AgentKind::named(name, self.settings)?;
        if kind.sign_in.is_none() {
            let all = AgentKind::all(self.settings)?;
            let known = all.values().filter(|kind| kind.sign_in.is_some()).map(|kind| &kind.name);
            return Err(Error::usage(format!("Postern keeps no login for {name}")).hint(format!(
                "it does for {}; give any other agent its `api` in the settings",
                list(known)
            )));
        }
        let agent = ChosenAgent { kind, model: None, key: None };
        let mut launch = agent.in_own_sandbox(Launch::default(), repository)?;
        launch.words = self.words;
        launch.variables.push(("NO_BROWSER".to_owned(), "true".to_owned()));

        let scratch =
            Scratch::new(&folders::postern_cache().unwrap_or_else(env::temp_dir).join("checks"))?;
        let folder = SandboxFolder::try_lock(&scratch.path().join("sandbox"), Keeping::Cache)?;
        let folder = folder.ok_or_else(|| Error::failed("a new sandbox is in use already"))?;
        let mut sandbox = open_sandbox(repository, folder, &self.settings.sandbox, Purpose::Shell)?;
        let report = self.tasks.stand_in_for_agent(&mut sandbox, launch, self.streams, watcher);
        sandbox.into_folder().remove()?;
        Ok(report?)
    }
}
