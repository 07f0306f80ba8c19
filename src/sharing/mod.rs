//! Putting a repository's relay, tasks and tools together, for every command that serves agents.

pub mod survey;
mod tracker;

use std::sync::Arc;
use std::time::Duration;

use postern_relay::{Branch, Options, Pattern, Reach, Relay, Repository};
use postern_server::tasks::TaskService;
use postern_server::tools;
use postern_server::transport::http::SharedRepository;
use postern_tasks::{Task, TaskEntry, TaskEntryKind, Tasks};
use serde_json::{Value, json};

use crate::auto_checks::AutoChecks;
use crate::error::{Context, Result};
use crate::events;
use crate::label::Label;
use crate::notice::Notices;
use crate::settings::{Settings, saved};

/// How often a relay looks after its landings.
pub const UPKEEP_INTERVAL: Duration = Duration::from_secs(20);

/// What agents may do. Each flag that is given wins over the settings.
#[derive(Default, clap::Args)]
pub struct Access {
    /// Branches that agents may write and create; * stands for any text [default: agent/*]
    #[arg(long, value_name = "PATTERN")]
    pub write: Vec<Pattern>,
    /// A branch that agents may only read, with its history
    #[arg(long, value_name = "BRANCH")]
    read: Vec<Branch>,
    /// Also share the tags that point into shared history, as `git describe` needs
    #[arg(long)]
    tags: bool,
    /// Hold every submission for review, from now until --no-review
    #[arg(long)]
    review: bool,
    /// Stop holding every submission
    #[arg(long, conflicts_with = "review")]
    no_review: bool,
    /// Also let agents read the issues and pull requests of origin, without a token of their own
    #[arg(long)]
    tracker: bool,
}

impl Access {
    pub fn as_settings(&self) -> [(&'static str, Value); 2] {
        let tags = self.tags.then_some(true);
        let tracker = self.tracker.then_some(true);
        [
            (
                "share",
                json!({"write": self.write, "read": self.read, "tags": tags, "tracker": tracker}),
            ),
            ("policy", json!({"review": review_flag(self.review, self.no_review)})),
        ]
    }

    /// As [`Self::settings`], for flags that are about to be saved.
    pub fn settings_once_saved(&self, repository: &Repository) -> Result<Settings> {
        let mut settings = self.settings(repository)?;
        settings.policy.review = settings.review_flag.unwrap_or(settings.policy.review);
        Ok(settings)
    }

    /// The repository's settings, with these flags in the place of those that they win over.
    pub fn settings(&self, repository: &Repository) -> Result<Settings> {
        let mut settings = Settings::load(repository)?;
        if !self.write.is_empty() {
            settings.share.write.clone_from(&self.write);
        }
        if !self.read.is_empty() {
            settings.share.read.clone_from(&self.read);
        }
        settings.share.tags |= self.tags;
        settings.share.tracker |= self.tracker;
        settings.review_flag = review_flag(self.review, self.no_review);
        Ok(settings)
    }
}

/// What `--review` and `--no-review` say, if either was given.
pub fn review_flag(review: bool, no_review: bool) -> Option<bool> {
    (review || no_review).then_some(review)
}

/// The repository as an HTTP server takes it, at `/NAME.git`.
pub async fn open(
    repository: Repository,
    settings: Settings,
    name: String,
    reach: Reach,
    label: &Label,
) -> Result<SharedRepository> {
    Tasks::prepare_for_sharing(&repository)?;
    let may_start_empty = saved::is_saved(&repository);
    let options = Options { reach, may_start_empty, ..settings.relay_options(&repository, label) };
    let tracker_tools = match settings.share.tracker {
        true => tracker::tools(&repository, &settings, label).await?,
        false => Vec::new(),
    };
    let Settings { share, limits, on_task, .. } = settings;
    let relay = Arc::new(Relay::share(repository, share.scope(), options)?);
    let tasks = task_service(&relay, on_task, label);
    let mut tools = tools::relay::tools(&tasks, None, limits.reply);
    tools.extend(tracker_tools);
    Ok(SharedRepository {
        name,
        tasks,
        mcp: tools::relay::server(tools),
        message_limit: limits.message,
    })
}

/// The relay's tasks. What agents write in them reaches the owner's terminal and their `on_task` command.
pub fn task_service(
    relay: &Arc<Relay>,
    on_task: Option<String>,
    label: &Label,
) -> Arc<TaskService> {
    let notices =
        on_task.map(|command| Notices::start("on_task", command, relay.repository(), label));
    let auto_checks = AutoChecks::start(relay, label);
    let label = label.clone();
    let observer = move |task: &Task, entry: &TaskEntry| {
        events::tell_of_task(task, entry, &label, notices.as_ref());
        if entry.kind == TaskEntryKind::Ready {
            auto_checks.queue(&task.branch);
        }
    };
    let shared = Arc::clone(relay);
    // While the settings are broken, agents are shown no checks. The owner's own commands say what is wrong.
    let settings = move || Settings::load(shared.repository()).unwrap_or_default().for_tasks();
    Arc::new(TaskService::new(Arc::clone(relay), settings, Box::new(observer)))
}

/// Has the relay look after its landings for as long as `serving` runs, and once more at the end.
pub async fn looking_after(
    relay: Arc<Relay>,
    serving: impl Future<Output = Result<()>>,
) -> Result<()> {
    let look_after = || {
        let relay = Arc::clone(&relay);
        tokio::task::spawn_blocking(move || relay.look_after())
    };
    let mut serving = std::pin::pin!(serving);
    loop {
        match tokio::time::timeout(UPKEEP_INTERVAL, &mut serving).await {
            Ok(Ok(())) => break look_after().await.context("cannot look after the landings"),
            Ok(Err(error)) => break Err(error),
            Err(_) => drop(look_after()),
        }
    }
}
