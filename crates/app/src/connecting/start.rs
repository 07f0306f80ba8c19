//! All that is done before the sandbox is first reached.

use postern_relay::{Agent, Branch, Reach, Secret, Share, slug};
use postern_server::transport::tunnel::{ClonePurpose, SetupRequest};
use postern_tasks::{Task, TaskState};
use postern_text::{list, quote};

use super::session::Connection;
use super::way_in::WayIn;
use crate::error::{Error, Result};
use crate::news::News;
use crate::settings::{Settings, saved};
use crate::sharing::assembly::{self, SharePlan};
use crate::sharing::{Access, survey};
use crate::signals;
use crate::views::TaskView;
use crate::workspace::Workspace;

pub struct ConnectRequest {
    /// As the owner typed it.
    pub task_name: String,
    pub way_in: WayIn,
    pub access: Access,
    /// The clone's folder in the sandbox.
    pub folder: Option<String>,
    /// The port on the sandbox's loopback.
    pub port: Option<u16>,
}

/// What a connection lets its agent do.
pub struct ConnectionScope {
    pub task: TaskView,
    pub share: Share,
    pub holds_everything: bool,
}

impl ConnectionScope {
    /// Returns the task's base, if the agent can't follow it.
    pub fn unshared_base(&self) -> Option<&Branch> {
        self.task.base.as_ref().filter(|base| !self.share.read.contains(base))
    }
}

impl Connection {
    pub async fn prepare(
        workspace: &Workspace,
        request: ConnectRequest,
    ) -> Result<(Self, ConnectionScope)> {
        let repository = workspace.repository();
        let settings = request.access.applied_to(workspace.settings()?);
        let task = find_workable_task(workspace, &settings, &request.task_name)?;
        let name = saved::name_of(repository);
        let reach = Reach { address: None, tunnel_for: Some(task.branch.clone()) };
        let plan =
            SharePlan { name: name.clone(), settings, review_flag: request.access.review, reach };
        let shared = assembly::open(workspace, plan).await.map_err(Error::at_start_up)?;
        let relay = &shared.tasks.relay;
        let agent = agent_for(workspace, &task)?;
        survey::run(workspace, relay, &agent)?;

        let default_folder = slug(&format!("{}-{}", repository.slug(), task.name()));
        let setup = SetupRequest {
            name,
            purpose: ClonePurpose {
                repository_id: repository.lasting_id()?,
                branch: task.branch.clone(),
                task_serial: task.serial(),
                token_id: agent.token_id(),
            },
            agent: agent.name.clone(),
            folder: request.folder.unwrap_or(default_folder),
            port: request.port,
            is_port_fixed: request.port.is_some(),
            token: Secret::random()?,
            is_resuming: false,
        };
        let scope = ConnectionScope {
            task: TaskView::of(&task),
            share: relay.scope().clone(),
            holds_everything: relay.holds_everything(),
        };
        signals::listen()?;
        let reporter = workspace.reporter().clone();
        Ok((Self { way_in: request.way_in, shared, agent, setup, reporter }, scope))
    }
}

/// Returns the task, if an agent could work on it under these settings.
fn find_workable_task(workspace: &Workspace, settings: &Settings, name: &str) -> Result<Task> {
    let tasks = workspace.tasks_under(settings)?;
    let task = tasks.on(&tasks.branch_named(name)?)?;
    let branch = &task.branch;
    if task.state() == TaskState::Closed {
        let hint = format!("`postern task reopen {}` opens it again", quote(task.name()));
        return Err(Error::failed(format!("{} is closed", task.name())).hint(hint));
    }
    if task.tip.is_none() && task.state() == TaskState::Merged {
        return Err(Error::failed(format!("{} was merged, and its branch is gone", task.name()))
            .hint("`postern task add` hands out a new task"));
    }
    if task.tip.is_none() {
        let hint =
            "accept its held work if it has any, or hand out a new task with `postern task add`";
        return Err(Error::failed(format!("there is no branch {branch} to clone")).hint(hint));
    }
    let share = settings.share.scope();
    if !share.is_writable(branch, &workspace.repository().branches()?) {
        let allowed =
            if share.write.is_empty() { "nothing".to_owned() } else { list(&share.write) };
        return Err(Error::usage(format!("agents may write {allowed}, and not {branch}"))
            .hint(format!("give --write {}, or change the settings", quote(branch.as_str()))));
    }
    Ok(task)
}

/// The agent goes by the task's own token, so that revoking that ends the connection.
fn agent_for(workspace: &Workspace, task: &Task) -> Result<Agent> {
    let tokens = workspace.repository().tokens();
    if let Some(agent) = tokens.agent_confined_to(&task.branch, task.name())? {
        return Ok(agent);
    }
    let agent = tokens.add_confined_to(&task.branch, task.name())?;
    workspace.reporter().tell(News::TokenMade(&agent.name));
    Ok(agent)
}
