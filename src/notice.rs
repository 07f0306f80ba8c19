//! The owner's `on_submission` or `on_task` command, run once for each event with its JSON on stdin.
//!
//! Events queue for one worker, so they arrive in order and no agent waits for them.

use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use postern_relay::Repository;
use postern_system::process::{Child, Group};
use serde_json::Value;

use crate::label::Label;
use crate::worker::Worker;
use crate::{signals, terminal};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Dropping it waits for the events that are queued, until a second Ctrl-C.
pub struct Notices {
    repository_name: String,
    worker: Worker<Vec<u8>>,
}

impl Notices {
    /// `setting` names the command in warnings.
    pub fn start(
        setting: &'static str,
        command: String,
        repository: &Repository,
        label: &Label,
    ) -> Self {
        // Not the work tree, where a relative path could name a script that an agent wrote.
        let (folder, label) = (repository.state_folder(), label.clone());
        let worker = Worker::start(move |events| {
            for event in events.into_iter().take_while(|_| !signals::has_insisted()) {
                if let Err(error) = run(&command, &folder, event) {
                    label.warn(format_args!("{setting} failed: {error}"));
                }
            }
        });
        Self { repository_name: repository.name(), worker }
    }

    pub fn send(&self, mut event: Value) {
        event["repository"] = self.repository_name.clone().into();
        let mut line = Vec::new();
        if terminal::write_json(&mut line, &event).is_ok() {
            self.worker.send(line);
        }
    }
}

fn run(command: &str, folder: &Path, event: Vec<u8>) -> io::Result<()> {
    let mut shell = terminal::shell(command);
    // Stdout may be carrying MCP.
    shell.current_dir(folder).stdin(Stdio::piped()).stdout(io::stderr());
    let mut child = Child::spawn(shell, Group::Own)?;
    let stdin = child.take_stdin();
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&event)));
    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT && !signals::has_insisted() {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(io::Error::other(status.to_string())),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
    child.kill()?;
    Err(io::Error::other(format!("it was stopped after {} seconds", started.elapsed().as_secs())))
}
