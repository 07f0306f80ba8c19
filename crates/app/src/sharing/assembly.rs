//! Putting a repository's relay, tasks and tools together, for every way of serving agents.

use std::sync::Arc;

use postern_relay::{Event, Options, Reach, Relay};
use postern_server::tasks::TaskService;
use postern_server::tools;
use postern_server::transport::http::SharedRepository;
use postern_tasks::{Task, TaskEntry, TaskEntryKind};

use super::auto_checks::AutoChecks;
use super::tracker;
use crate::error::Result;
use crate::news::News;
use crate::notices::Notices;
use crate::settings::{self, Settings, saved};
use crate::views::TaskView;
use crate::workspace::Workspace;

/// How one repository is to be served over HTTP.
pub struct SharePlan {
    /// Git is at `/NAME.git`.
    pub name: String,
    /// With the owner's flags applied.
    pub settings: Settings,
    pub review_flag: Option<bool>,
    pub reach: Reach,
    pub tools: ToolSet,
}

/// Which of the relay's tools agents are offered. Any of the tracker's come with them.
#[derive(Clone, Copy)]
pub enum ToolSet {
    All,
    /// Only those for the task. Every tool's definition costs tokens in each request to the model.
    ForClone,
    /// None, since a run gives its agent all of that in prompts.
    ForRun,
}

/// Returns the repository as an HTTP server takes it.
pub async fn open(workspace: &Workspace, plan: SharePlan) -> Result<SharedRepository> {
    let SharePlan { name, settings, review_flag, reach, tools: tool_set } = plan;
    let repository = workspace.repository();
    let options = Options {
        reach,
        may_start_empty: saved::is_saved(repository),
        ..relay_options(workspace, &settings, review_flag)
    };
    let mut tracker_tools = Vec::new();
    if settings.share.tracker {
        tracker_tools = tracker::tools(workspace).await?;
    }
    let relay = Arc::new(Relay::share(Arc::clone(repository), settings.share.scope(), options)?);
    let tasks = task_service(workspace, &relay, &settings);
    let own_tools = || tools::relay::tools(&tasks, None, settings.limits.reply);
    let mcp = match tool_set {
        ToolSet::All => {
            tools::relay::server(own_tools().into_iter().chain(tracker_tools).collect())
        }
        ToolSet::ForClone => tools::relay::server_for_clone(own_tools(), tracker_tools),
        ToolSet::ForRun => tools::relay::server_for_run(tracker_tools),
    };
    Ok(SharedRepository { name, tasks, mcp, message_limit: settings.limits.message })
}

/// Returns the options of a relay whose events reach the owner's front end and their `on_submission` command.
pub fn relay_options(
    workspace: &Workspace,
    settings: &Settings,
    review_flag: Option<bool>,
) -> Options {
    let reporter = workspace.reporter().clone();
    let notices = Notices::for_submissions(settings, workspace.repository(), &reporter);
    let observer = move |event: Event| {
        if let (Event::Submission(submission), Some(notices)) = (&event, &notices) {
            notices.send_submission(submission);
        }
        reporter.tell(News::Relay(event));
    };
    Options {
        policy: settings.policy.clone(),
        limits: settings.relay_limits(),
        review_flag,
        may_start_empty: false,
        standing_of: postern_tasks::standing,
        exempt_paths_of: settings::exempt_paths,
        reach: Reach::default(),
        observer: Box::new(observer),
    }
}

/// Returns the relay's tasks. What agents write in them reaches the owner's front end and their `on_task` command.
pub fn task_service(
    workspace: &Workspace,
    relay: &Arc<Relay>,
    settings: &Settings,
) -> Arc<TaskService> {
    let reporter = workspace.reporter().clone();
    let notices = Notices::for_tasks(settings, workspace.repository(), &reporter);
    let auto_checks = AutoChecks::start(workspace.clone(), relay.scope().clone());
    let observer = move |task: &Task, entry: &TaskEntry| {
        let task = TaskView::of(task);
        reporter.tell(News::AgentWrote { task: &task, entry });
        if let Some(notices) = &notices {
            notices.send_task_entry(&task, entry);
        }
        if entry.kind == TaskEntryKind::Ready {
            auto_checks.queue(&task.branch);
        }
    };
    let workspace = workspace.clone();
    let current_settings = move || workspace.settings_or_defaults().for_tasks();
    Arc::new(TaskService::new(Arc::clone(relay), current_settings, Box::new(observer)))
}
