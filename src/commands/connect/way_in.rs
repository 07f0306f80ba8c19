//! The owner's command that reaches a shell in the sandbox, and its process.
//!
//! On a terminal the process stays in Postern's own process group, since only there may `ssh` ask for a password. With none,
//! it gets a group of its own, so that whatever it has started can be ended with it.

use std::ffi::OsString;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::output::Output;
use crate::error::{Error, Result};

/// How long the process gets to end once its pipes are closed, and again once it has been asked to.
const PATIENCE: Duration = Duration::from_secs(2);

/// The program and its arguments.
pub struct WayIn(pub Vec<OsString>);

pub struct Process {
    child: Child,
    showing_stderr: JoinHandle<()>,
    id: Option<u32>,
    has_own_group: bool,
}

impl WayIn {
    /// Messages name only the program, since an argument may be a key.
    pub fn program(&self) -> String {
        self.0.first().map(|it| it.display().to_string()).unwrap_or_default()
    }

    /// A likely reason for the command to fail, going by its words alone.
    pub fn likely_mistake(&self) -> Option<&'static str> {
        const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ash"];
        const OWN_FLAGS: [&str; 7] =
            ["--read", "--write", "--review", "--tags", "--tracker", "--dir", "--json"];
        let last = self.0.last().and_then(|it| Path::new(it).file_name()).unwrap_or_default();
        if SHELLS.iter().any(|shell| last == *shell) {
            return Some(
                "leave the shell off the end of the command, since Postern adds `sh` itself",
            );
        }
        self.0
            .iter()
            .any(|word| OWN_FLAGS.iter().any(|flag| word == flag))
            .then_some("Postern's own flags go before the `--`")
    }

    pub fn start(&self, output: &Output) -> Result<(Process, ChildStdout, ChildStdin)> {
        let mut words = self.0.iter();
        let mut command =
            Command::new(postern_text::locate(words.next().cloned().unwrap_or_default().as_ref()));
        // `ssh` joins its arguments for a shell and `docker exec` doesn't, so only one plain word means the same to both.
        command.args(words).arg("sh").kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let has_own_group = cfg!(unix) && File::open("/dev/tty").is_err();
        #[cfg(unix)]
        if has_own_group {
            command.process_group(0);
        }
        let mut child = command.spawn().map_err(|cause| {
            let hint = match cause.kind() {
                ErrorKind::NotFound if self.program().contains(' ') => {
                    "give the command as separate words, with no quotes around it"
                }
                _ => {
                    "after `--`, give a command that runs a shell in the sandbox, such as `ssh box`"
                }
            };
            Error::failed(format!("cannot start `{}`", self.program())).because(&cause).hint(hint)
        })?;
        let pipes = (child.stdout.take(), child.stdin.take(), child.stderr.take());
        let (Some(stdout), Some(stdin), Some(stderr)) = pipes else {
            unreachable!("all three are piped")
        };
        let showing_stderr = tokio::spawn(output.clone().show(stderr));
        Ok((Process { id: child.id(), child, showing_stderr, has_own_group }, stdout, stdin))
    }
}

impl Process {
    /// Call it once the pipes are closed. `None` if it didn't end by itself.
    pub async fn end(mut self) -> Option<ExitStatus> {
        let status = timeout(PATIENCE, self.child.wait()).await.ok().and_then(|it| it.ok());
        if status.is_none() || self.has_own_group {
            self.ask_to_end();
            let _ = timeout(PATIENCE, self.child.wait()).await;
            let _ = self.child.kill().await;
        }
        // A process that it left behind, such as a shared connection of `ssh`'s, may keep stderr open.
        let _ = timeout(Duration::from_millis(200), &mut self.showing_stderr).await;
        self.showing_stderr.abort();
        status
    }

    /// Asked politely, `ssh` ends its proxy command and puts the terminal back as it was.
    fn ask_to_end(&self) {
        #[cfg(unix)]
        if let Some(id) = self.id.and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            use rustix::process::{Signal, kill_process, kill_process_group};
            let _ = if self.has_own_group {
                kill_process_group(id, Signal::TERM)
            } else {
                kill_process(id, Signal::TERM)
            };
        }
    }
}
