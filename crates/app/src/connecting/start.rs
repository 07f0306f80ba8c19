//! `postern connect`: a link for an agent that someone else starts, which is remembered for next time.

use std::cell::Cell;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use postern_relay::{Branch, Share};
use postern_tasks::{SavedWayIn, Task, Tasks};
use postern_text::quote;
use serde::{Deserialize, Serialize};

use super::progress::LinkProgress;
use super::session::Link;
use super::task_gate::{TaskGate, find_workable_task};
use super::way_in::saved_way_in;
use crate::background::Starting;
use crate::error::{Error, Result};
use crate::news::News;
use crate::settings::in_use;
use crate::sharing::assembly::ToolSet;
use crate::sharing::{Access, serving, survey};
use crate::signals;
use crate::views::TaskView;
use crate::workspace::Workspace;

const STOP_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub struct ConnectRequest {
    /// As the owner typed it.
    pub task_name: String,
    /// With none, last time's is used, and so are its flags.
    pub way_in: Vec<OsString>,
    pub access: Access,
    /// The clone's folder in the sandbox.
    pub folder: Option<String>,
    /// The port on the sandbox's loopback.
    pub port: Option<u16>,
    pub lists_all_tools: bool,
}

/// How a task is connected, as that is stored.
#[derive(Serialize, Deserialize)]
pub struct ConnectPlan {
    way_in: SavedWayIn,
    access: Access,
    port: Option<u16>,
    lists_all_tools: bool,
}

/// What a connection lets its agent do.
pub struct ConnectionScope {
    pub task: TaskView,
    pub share: Share,
    pub holds_everything: bool,
}

pub struct Connection {
    workspace: Workspace,
    task: Task,
    plan: ConnectPlan,
    gate: TaskGate,
}

impl ConnectionScope {
    /// Returns the task's base, if the agent can't follow it.
    pub fn unshared_base(&self) -> Option<&Branch> {
        self.task.base.as_ref().filter(|base| !self.share.read.contains(base))
    }
}

impl ConnectRequest {
    fn into_plan(self, workspace: &Workspace, branch: &Branch) -> Result<ConnectPlan> {
        let Self { task_name, way_in, access, folder, port, lists_all_tools } = self;
        if !way_in.is_empty() {
            return Ok(ConnectPlan {
                way_in: saved_way_in(way_in, folder),
                access,
                port,
                lists_all_tools,
            });
        }
        let Some((last, _)) = workspace.tasks()?.saved_connection::<ConnectPlan>(branch)? else {
            return Err(Error::usage(format!(
                "{task_name} has never been connected, so it needs a command that enters your sandbox"
            ))
            .hint(format!("give one, as in: postern connect {} -- ssh box", quote(&task_name))));
        };
        Ok(ConnectPlan {
            way_in: SavedWayIn { clone_folder: folder.or(last.way_in.clone_folder), ..last.way_in },
            access: access.or(last.access),
            port: port.or(last.port),
            lists_all_tools: lists_all_tools || last.lists_all_tools,
        })
    }
}

impl Connection {
    /// Does all that comes before the sandbox is first reached.
    pub async fn prepare(
        workspace: &Workspace,
        request: ConnectRequest,
    ) -> Result<(Self, ConnectionScope)> {
        let branch = workspace.branch_of_task(&request.task_name)?;
        let plan = request.into_plan(workspace, &branch)?;
        let settings = plan.access.applied_to(workspace.settings()?);
        let task = find_workable_task(workspace, &settings, &branch)?;
        let tools = if plan.lists_all_tools { ToolSet::All } else { ToolSet::ForClone };
        let gate = TaskGate::open(workspace, &task, settings, plan.access.review, tools).await?;
        let relay = &gate.shared().tasks.relay;
        survey::run(workspace, relay, &gate.agent)?;

        let scope = ConnectionScope {
            task: TaskView::of(&task),
            share: relay.scope().clone(),
            holds_everything: relay.holds_everything(),
        };
        signals::listen()?;
        Ok((Self { workspace: workspace.clone(), task, plan, gate }, scope))
    }

    /// Leaves the connection to a process in the background, which is given these arguments.
    pub fn detach(
        workspace: &Workspace,
        task_name: &str,
        arguments: Vec<OsString>,
    ) -> Result<Starting> {
        let tasks = workspace.tasks()?;
        let task = tasks.on(&tasks.branch_named(task_name)?)?;
        Starting::spawn(arguments, tasks.background_log(&task, "connect")?)
    }

    /// Serves the task until the owner stops it or revokes its token.
    pub async fn run(self, on_progress: &dyn Fn(LinkProgress)) -> Result<()> {
        let Self { workspace, task, plan, gate } = &self;
        let link = Link::new(workspace, task, gate.clone(), &plan.way_in, plan.port)?;
        let is_saved = Cell::new(false);
        let on_progress = |progress: LinkProgress| {
            // Only now, so that a way in that fails never takes the place of one that works.
            if matches!(progress, LinkProgress::Ready(_)) {
                is_saved.set(self.remember(|tasks| Ok(tasks.save_connection(task, plan)?)));
                self.remember(|_| in_use::add(workspace.repository()));
            }
            on_progress(progress);
        };
        let linked = link.keep_up(self.until_stopped(&is_saved), &on_progress);
        serving::with_upkeep(Arc::clone(&gate.shared().tasks.relay), linked).await?;
        if is_saved.get() && (signals::was_ctrl_c() || gate.is_revoked()) {
            self.remember(|tasks| Ok(tasks.mark_connection_stopped(&task.branch)?));
        }
        Ok(())
    }

    /// The connection goes on even if it can't be stored. Returns whether it could.
    fn remember(&self, store: impl FnOnce(&Tasks) -> Result<()>) -> bool {
        let Err(error) = self.workspace.tasks().and_then(|tasks| store(&tasks)) else {
            return true;
        };
        self.workspace.reporter().warn(error.prefixed("this connection can't be remembered"));
        false
    }

    async fn until_stopped(&self, is_saved: &Cell<bool>) {
        let reporter = self.workspace.reporter();
        while tokio::time::timeout(STOP_CHECK_INTERVAL, signals::interrupted()).await.is_err() {
            if self.gate.is_revoked() {
                return reporter.tell(News::TokenEnded(&self.gate.agent.name));
            }
            if is_saved.get() && self.is_asked_to_stop() {
                break;
            }
        }
        reporter.tell(News::Stopping);
    }

    fn is_asked_to_stop(&self) -> bool {
        let Ok(tasks) = self.workspace.tasks_for_records() else {
            return false;
        };
        matches!(tasks.saved_connection::<ConnectPlan>(&self.task.branch), Ok(Some((_, true))))
    }
}
