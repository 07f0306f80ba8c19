//! A child for async code, which may be cancelled at any moment.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::{Group, Pipes, not_piped, start_in_turn};

/// A running program. Dropping it before it has been waited for kills its group.
pub struct AsyncChild(Box<dyn ChildWrapper>);

impl AsyncChild {
    pub fn spawn(command: Command, group: Group) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        if group != Group::Inherited {
            #[cfg(unix)]
            command.wrap(process_wrap::tokio::ProcessGroup::leader());
            #[cfg(windows)]
            command
                .wrap(process_wrap::tokio::CreationFlags(super::CREATE_NEW_PROCESS_GROUP))
                .wrap(process_wrap::tokio::JobObject);
        }
        start_in_turn(|| command.spawn()).map(Self)
    }

    /// Takes the streams of a command that has all three piped.
    pub fn take_pipes(&mut self) -> io::Result<Pipes<ChildStdin, ChildStdout, ChildStderr>> {
        Ok(Pipes {
            stdin: self.0.stdin().take().ok_or_else(not_piped)?,
            stdout: self.0.stdout().take().ok_or_else(not_piped)?,
            stderr: self.0.stderr().take().ok_or_else(not_piped)?,
        })
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Ends a program whose input has been closed, as gently as it allows. It gets `grace` to leave by itself, and
    /// again once its group has been asked to end.
    ///
    /// Returns its status if it left by itself.
    pub async fn stop(&mut self, grace: Duration) -> Option<ExitStatus> {
        let own_status = self.wait_at_most(grace).await;
        // Even if the leader has left, what it started may not have.
        self.terminate();
        if self.wait_at_most(grace).await.is_none() {
            self.kill();
            self.wait_at_most(grace).await;
        }
        own_status
    }

    /// Ends whatever is left of the group at once.
    pub fn kill(&mut self) {
        // Signalling fails when the group is empty, which is the aim.
        let _ = self.0.start_kill();
    }

    fn terminate(&mut self) {
        #[cfg(unix)]
        let _ = self.0.signal(super::SIGTERM);
        #[cfg(not(unix))]
        self.kill();
    }

    async fn wait_at_most(&mut self, time: Duration) -> Option<ExitStatus> {
        timeout(time, self.wait()).await.ok()?.ok()
    }
}

impl Drop for AsyncChild {
    fn drop(&mut self) {
        // A process that has been waited for has no id any more, since that may have become another's.
        if self.0.id().is_some() {
            self.kill();
        }
    }
}
