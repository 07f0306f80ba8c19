//! The gate as one task's agent meets it, on a port in its sandbox.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use postern_relay::{Agent, Branch, Reach, Secret, StandIn};
use postern_server::transport::http::{HttpServer, Roster, SharedRepository, SideRoute};
use postern_tasks::{Task, TaskState};
use postern_text::{list, quote};

use crate::error::{Error, Result};
use crate::news::News;
use crate::settings::{Settings, saved};
use crate::sharing::assembly::{self, SharePlan, ToolSet};
use crate::workspace::Workspace;

#[derive(Clone)]
pub struct TaskGate {
    serving: Arc<Mutex<Serving>>,
    pub agent: Agent,
    /// The route to the agent's model, which shares the port.
    pub model: Option<SideRoute>,
}

struct Serving {
    shared: SharedRepository,
    /// That of the latest server.
    roster: Option<Roster>,
}

impl TaskGate {
    pub async fn open(
        workspace: &Workspace,
        task: &Task,
        settings: Settings,
        review_flag: Option<bool>,
        tools: ToolSet,
    ) -> Result<Self> {
        let name = saved::name_of(workspace.repository());
        let reach = Reach { address: None, tunnel_for: Some(task.branch.clone()) };
        let plan = SharePlan { name, settings, review_flag, reach, tools };
        let shared = assembly::open(workspace, plan).await.map_err(Error::at_start_up)?;
        let serving = Arc::new(Mutex::new(Serving { shared, roster: None }));
        Ok(Self { serving, agent: agent_for(workspace, task)?, model: None })
    }

    fn serving(&self) -> MutexGuard<'_, Serving> {
        self.serving.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn shared(&self) -> SharedRepository {
        self.serving().shared.clone()
    }

    /// Has this gate and its clones serve `shared` from now on, and returns what they served. Call it within a Tokio runtime.
    pub fn replace(&self, shared: SharedRepository) -> SharedRepository {
        let mut serving = self.serving();
        if let Some(roster) = &serving.roster {
            roster.add(shared.clone());
        }
        std::mem::replace(&mut serving.shared, shared)
    }

    /// Returns a server that takes `secret` for the agent's token. Call it within a Tokio runtime.
    pub fn server(&self, secret: Secret) -> HttpServer {
        let stand_in = StandIn { agent: self.agent.clone(), secret };
        let server = HttpServer::for_tunnel(stand_in, self.model.clone());
        let mut serving = self.serving();
        server.roster().add(serving.shared.clone());
        serving.roster = Some(server.roster());
        server
    }

    /// A repository that has moved seems to have no tokens, and may come back.
    pub fn is_revoked(&self) -> bool {
        let shared = self.shared();
        let repository = shared.tasks.relay.repository();
        let is_missing = repository.tokens().live().is_ok_and(|live| !live.admits(&self.agent));
        is_missing && repository.check_in_place().is_ok()
    }
}

/// Returns the task, if an agent could work on it under these settings.
pub fn find_workable_task(
    workspace: &Workspace,
    settings: &Settings,
    branch: &Branch,
) -> Result<Task> {
    let task = workspace.tasks_under(settings)?.on(branch)?;
    if task.state() == TaskState::Closed {
        let hint = format!("`postern task reopen {}` opens it again", quote(task.name()));
        return Err(Error::failed(format!("{} is closed", task.name())).hint(hint));
    }
    if task.tip.is_none() && task.state() == TaskState::Merged {
        return Err(Error::failed(format!("{} was merged, and its branch is gone", task.name()))
            .hint("`postern task add` hands out a new task"));
    }
    if task.tip.is_none() {
        let hint = "make it again with `git branch`, accept its held work if it has any, or hand out a new task with `postern task add`";
        return Err(Error::failed(format!("there is no branch {branch} to clone")).hint(hint));
    }
    let share = settings.share.scope();
    if !share.is_writable(branch, &workspace.repository().branches()?) {
        let allowed =
            if share.write.is_empty() { "nothing".to_owned() } else { list(&share.write) };
        return Err(Error::usage(format!("agents may write {allowed}, and not {branch}")).hint(
            format!(
                "add {} to `write` under [share] in the settings; `connect` also takes --write",
                quote(branch.as_str())
            ),
        ));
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
