//! A server's process. It is ended with the connection, and so is everything in its process group.
//!
//! Once its input is closed it gets a grace period to leave, then SIGTERM, and after another SIGKILL. A process that has
//! left the group survives, and so does the whole group if Postern itself is killed with SIGKILL.

use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use postern_system::process::{AsyncChild, Group, Pipes};
use postern_text::locate;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;

use crate::{Error, Program, Result};

/// How long a server gets to leave by itself, and then again once it has been told to.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

pub(super) struct Child {
    pub exit: ExitWatcher,
    stop_request: Arc<Notify>,
    /// The task that owns the process. Aborting it kills the process's group.
    supervisor: JoinHandle<()>,
}

#[derive(Clone)]
pub(super) struct ExitWatcher(watch::Receiver<Option<ExitStatus>>);

impl ExitWatcher {
    /// Waits a moment for the process to end, and returns `None` if it still runs.
    pub async fn wait_briefly(&self) -> Option<ExitStatus> {
        tokio::time::timeout(GRACE_PERIOD, self.wait()).await.ok()?
    }

    async fn wait(&self) -> Option<ExitStatus> {
        let mut status = self.0.clone();
        *status.wait_for(Option::is_some).await.ok()?
    }
}

impl Child {
    pub fn start(program: &Program) -> Result<(Self, Pipes<ChildStdin, ChildStdout, ChildStderr>)> {
        let cannot_start = |source| Error::Start { program: describe(program), source };
        let mut process = AsyncChild::spawn(command(program), Group::Own).map_err(cannot_start)?;
        let pipes = process.take_pipes().map_err(cannot_start)?;
        let (status, exit) = watch::channel(None);
        let stop_request = Arc::new(Notify::new());
        let supervisor = tokio::spawn(supervise(process, Arc::clone(&stop_request), status));
        Ok((Self { exit: ExitWatcher(exit), stop_request, supervisor }, pipes))
    }

    /// Ends a process whose input has been closed, as gently as it allows.
    pub async fn stop(&self) {
        self.stop_request.notify_one();
        self.exit.wait().await;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.supervisor.abort();
    }
}

fn command(program: &Program) -> Command {
    let mut command = Command::new(locate(program.path.as_ref()));
    if !program.inherits_env {
        command.env_clear();
    }
    command.args(&program.args).envs(program.env.iter().cloned());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if let Some(folder) = &program.folder {
        command.current_dir(folder);
    }
    command
}

fn describe(program: &Program) -> String {
    match &program.folder {
        Some(folder) => format!("{} in {}", program.path.display(), folder.display()),
        None => program.path.display().to_string(),
    }
}

async fn supervise(
    mut process: AsyncChild,
    stop_request: Arc<Notify>,
    status: watch::Sender<Option<ExitStatus>>,
) {
    tokio::select! {
        _ = process.wait() => {}
        () = stop_request.notified() => {
            process.stop(GRACE_PERIOD).await;
        }
    }
    // What it started would keep the pipes open, and hide that it has ended.
    process.kill();
    if let Ok(Ok(ended)) = tokio::time::timeout(GRACE_PERIOD, process.wait()).await {
        status.send_replace(Some(ended));
    }
}
