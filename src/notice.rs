//! The owner's `on_submission` command, run once for each event with its JSON on stdin.
//!
//! Events queue for one worker, so they arrive in order and no agent waits for them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use postern_relay::{Repository, Submission};

use crate::{submissions, terminal};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Dropping it waits for the events that are queued.
pub struct Notices {
    repository_name: String,
    worker: Option<(mpsc::Sender<String>, JoinHandle<()>)>,
}

impl Notices {
    pub fn start(command: String, repository: &Repository) -> Self {
        // Not the work tree, where a relative path could name a script that an agent wrote.
        let folder: PathBuf = repository.state_folder();
        let (sender, events) = mpsc::channel();
        let worker = thread::spawn(move || {
            for error in events.into_iter().filter_map(|event| run(&command, &folder, event).err())
            {
                terminal::warn(format_args!("on_submission failed: {error}"));
            }
        });
        Self { repository_name: repository.name(), worker: Some((sender, worker)) }
    }

    pub fn send(&self, submission: &Submission) {
        let mut event = submissions::as_json(submission);
        event["repository"] = self.repository_name.clone().into();
        self.worker.iter().for_each(|(sender, _)| drop(sender.send(format!("{event}\n"))));
    }
}

impl Drop for Notices {
    fn drop(&mut self) {
        if let Some((sender, worker)) = self.worker.take() {
            drop(sender);
            let _ = worker.join();
        }
    }
}

fn run(command: &str, folder: &Path, event: String) -> io::Result<()> {
    // Stdout may be carrying MCP.
    let mut child = terminal::shell(command)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(io::stderr())
        .spawn()?;
    let stdin = child.stdin.take();
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(event.as_bytes())));
    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(io::Error::other(status.to_string())),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
    child.kill().and_then(|()| child.wait())?;
    Err(io::Error::other(format!("it was stopped after {} seconds", TIME_LIMIT.as_secs())))
}
