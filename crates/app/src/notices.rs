//! The owner's `on_submission` or `on_task` command, run once for each event with its JSON on stdin.
//!
//! Events queue for one worker, so they arrive in order and no agent waits for them.

use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use postern_relay::{Repository, Submission};
use postern_system::process::{Child, Group};
use postern_system::shell;
use postern_tasks::{TaskEntry, TaskEntryKind};
use serde::Serialize;

use crate::error::Error;
use crate::news::Reporter;
use crate::settings::Settings;
use crate::views::{CommentView, SubmissionView, TaskView};
use crate::worker::Worker;
use crate::{json, signals};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

/// Dropping it waits for the events that are queued, until a second Ctrl-C.
pub struct Notices {
    repository_name: String,
    worker: Worker<Vec<u8>>,
}

#[derive(Serialize)]
struct Notice<'a, Event> {
    #[serde(flatten)]
    event: Event,
    repository: &'a str,
}

#[derive(Serialize)]
struct TaskEvent {
    /// Its `agent` is the one that wrote.
    #[serde(flatten)]
    task: TaskView,
    event: String,
    comment: Option<CommentView>,
}

impl Notices {
    /// `None` if the settings have no `on_submission`.
    pub fn for_submissions(
        settings: &Settings,
        repository: &Repository,
        reporter: &Reporter,
    ) -> Option<Self> {
        let command = settings.on_submission.clone()?;
        Some(Self::start("on_submission", command, repository, reporter.clone()))
    }

    /// `None` if the settings have no `on_task`.
    pub fn for_tasks(
        settings: &Settings,
        repository: &Repository,
        reporter: &Reporter,
    ) -> Option<Self> {
        let command = settings.on_task.clone()?;
        Some(Self::start("on_task", command, repository, reporter.clone()))
    }

    fn start(
        setting_name: &'static str,
        command: String,
        repository: &Repository,
        reporter: Reporter,
    ) -> Self {
        // Not the work tree, where a relative path could name a script that an agent wrote.
        let folder = repository.state_folder();
        let worker = Worker::start(move |events, _| {
            for event in events {
                if signals::has_insisted() {
                    return;
                }
                if let Err(error) = run(&command, &folder, event) {
                    reporter.warn(Error::failed(format!("{setting_name} failed: {error}")));
                }
            }
        });
        Self { repository_name: repository.name(), worker }
    }

    pub fn send_submission(&self, submission: &Submission) {
        self.send(SubmissionView::of(submission));
    }

    pub fn send_task_entry(&self, task: &TaskView, entry: &TaskEntry) {
        self.send(TaskEvent {
            task: TaskView { agent: Some(entry.author.to_string()), ..task.clone() },
            event: entry.kind.to_string(),
            comment: (entry.kind == TaskEntryKind::Comment).then(|| CommentView::of(entry)),
        });
    }

    fn send(&self, event: impl Serialize) {
        let mut line = Vec::new();
        match json::write_line(&mut line, &Notice { event, repository: &self.repository_name }) {
            Ok(()) => self.worker.send(line),
            Err(error) => tracing::warn!(%error, "a notice could not be encoded"),
        }
    }
}

fn run(command: &str, folder: &Path, event: Vec<u8>) -> io::Result<()> {
    let mut shell = shell::command(command);
    // Stdout may be carrying MCP.
    shell.current_dir(folder).stdin(Stdio::piped()).stdout(io::stderr());
    let mut child = Child::spawn(shell, Group::Own)?;
    let stdin = child.take_stdin();
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&event)));
    let started = Instant::now();
    while started.elapsed() < COMMAND_TIMEOUT && !signals::has_insisted() {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(io::Error::other(status.to_string())),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
    child.kill()?;
    Err(io::Error::other(format!("it was stopped after {} seconds", started.elapsed().as_secs())))
}
