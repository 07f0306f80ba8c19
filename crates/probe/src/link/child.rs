//! A server process that is never left behind.
//!
//! Launchers such as `npx` and `uvx` start the real server as a child of their own, so on Unix each server gets
//! a process group, and it is the group that is ended.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use postern_text::locate;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{Error, Program, Result};

/// How long a server gets to leave by itself, and then again once it has been told to.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Child {
    id: Option<u32>,
    pub exit: Exit,
    reaper: JoinHandle<()>,
}

#[derive(Clone)]
pub(super) struct Exit(watch::Receiver<Option<ExitStatus>>);

impl Exit {
    /// Waits a moment for the process to end. `None` means that it still runs.
    pub async fn soon(&self) -> Option<ExitStatus> {
        let mut status = self.0.clone();
        *tokio::time::timeout(GRACE, status.wait_for(Option::is_some)).await.ok()?.ok()?
    }
}

impl Child {
    pub fn start(program: &Program) -> Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        let mut command = Command::new(locate(program.path.as_ref()));
        if !program.inherits_env {
            command.env_clear();
        }
        command.args(&program.args).envs(program.env.iter().cloned()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut name = program.path.display().to_string();
        if let Some(folder) = &program.folder {
            command.current_dir(folder);
            name = format!("{name} in {}", folder.display());
        }
        #[cfg(unix)]
        command.process_group(0);
        let mut process =
            command.spawn().map_err(|source| Error::Start { program: name, source })?;
        let (stdin, stdout, stderr) = (
            process.stdin.take().expect("stdin is piped"),
            process.stdout.take().expect("stdout is piped"),
            process.stderr.take().expect("stderr is piped"),
        );
        let id = process.id();
        let (status, exit) = watch::channel(None);
        let reaper = tokio::spawn(async move {
            let ended = process.wait().await.ok();
            // What it started would keep the pipes open, and hide that it has ended.
            signal_group(id, Signal::Kill);
            status.send_replace(ended);
        });
        Ok((Self { id, exit: Exit(exit), reaper }, stdin, stdout, stderr))
    }

    /// Ends a process whose input has been closed, as gently as it allows.
    pub async fn stop(&self) {
        for signal in [Signal::Terminate, Signal::Kill] {
            if self.exit.soon().await.is_some() {
                return;
            }
            signal_group(self.id, signal);
        }
        self.exit.soon().await;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Once the process is reaped, its id may become another's.
        if self.exit.0.borrow().is_none() {
            signal_group(self.id, Signal::Kill);
        }
        self.reaper.abort();
    }
}

enum Signal {
    Terminate,
    Kill,
}

#[cfg(unix)]
fn signal_group(leader: Option<u32>, signal: Signal) {
    use rustix::process::{self, Pid};
    let signal = match signal {
        Signal::Terminate => process::Signal::TERM,
        Signal::Kill => process::Signal::KILL,
    };
    if let Some(group) = leader.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        // It fails when the group is empty, which is the aim.
        let _ = process::kill_process_group(group, signal);
    }
}

/// With no process groups, `kill_on_drop` ends the process itself.
#[cfg(not(unix))]
fn signal_group(_leader: Option<u32>, _signal: Signal) {}
