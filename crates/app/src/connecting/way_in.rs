//! The owner's command that reaches a shell in the sandbox, and its process.
//!
//! On a terminal the process stays in Postern's own process group, since only there may `ssh` ask for a password. With none,
//! it gets a group of its own, so that whatever it has started can be ended with it.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use postern_system::process::{AsyncChild, Group, Pipes};
use postern_tasks::SavedWayIn;
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::output::WayInOutput;
use crate::error::{Error, Result};

/// How long the process gets to end once its pipes are closed, and again once it has been asked to.
const GRACE: Duration = Duration::from_secs(2);
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ash"];
const OWN_FLAGS: [&str; 7] =
    ["--read", "--write", "--review", "--tags", "--tracker", "--dir", "--json"];

pub struct WayIn {
    /// The program and its arguments.
    words: Vec<OsString>,
    given_in: PathBuf,
}

/// Returns a way in that the owner has just typed, as it is stored.
pub fn saved_way_in(words: Vec<OsString>, clone_folder: Option<String>) -> SavedWayIn {
    SavedWayIn { words, given_in: env::current_dir().unwrap_or_default().into(), clone_folder }
}

pub struct Process {
    child: AsyncChild,
    showing_stderr: JoinHandle<()>,
}

impl WayIn {
    pub fn of(saved: &SavedWayIn) -> Self {
        Self { words: saved.words.clone(), given_in: saved.given_in.clone().into() }
    }

    /// Messages name only the program, since an argument may be a key.
    pub fn program(&self) -> String {
        self.words.first().map(|program| program.display().to_string()).unwrap_or_default()
    }

    /// Returns a hint for a command that has failed, if its words alone show a likely reason.
    pub fn likely_mistake(&self) -> Option<&'static str> {
        let last_word = Path::new(self.words.last()?).file_name().unwrap_or_default();
        if SHELLS.iter().any(|shell| last_word == *shell) {
            return Some(
                "leave the shell off the end of the command, since Postern adds `sh` itself",
            );
        }
        if self.words.iter().any(|word| OWN_FLAGS.iter().any(|flag| word == flag)) {
            return Some("Postern's own flags go before the `--`");
        }
        None
    }

    pub(super) fn start(&self, output: &WayInOutput) -> Result<(Process, ChildStdout, ChildStdin)> {
        let mut words = self.words.iter();
        let mut command =
            Command::new(postern_text::locate(words.next().cloned().unwrap_or_default().as_ref()));
        // `ssh` joins its arguments for a shell and `docker exec` doesn't, so only one plain word means the same to both.
        command.args(words).arg("sh");
        if self.given_in.is_dir() {
            command.current_dir(&self.given_in);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let may_have_terminal = cfg!(windows) || File::open("/dev/tty").is_ok();
        let group = if may_have_terminal { Group::Inherited } else { Group::Own };
        let cannot_start = |cause: io::Error| {
            let hint = match cause.kind() {
                ErrorKind::NotFound if self.program().contains(' ') => {
                    "give the command as separate words, with no quotes around it"
                }
                _ => {
                    "after `--`, give a command that runs a shell in the sandbox, such as `ssh box`"
                }
            };
            Error::failed(format!("cannot start `{}`", self.program())).because(&cause).hint(hint)
        };
        let mut child = AsyncChild::spawn(command, group).map_err(cannot_start)?;
        let Pipes { stdin, stdout, stderr } = child.take_pipes().map_err(cannot_start)?;
        let showing_stderr = tokio::spawn(output.clone().show(stderr));
        Ok((Process { child, showing_stderr }, stdout, stdin))
    }
}

impl Process {
    /// Call it once the pipes are closed. `None` if it didn't end by itself.
    pub async fn end(mut self) -> Option<ExitStatus> {
        // Asked politely, `ssh` ends its proxy command and puts the terminal back as it was.
        let status = self.child.stop(GRACE).await;
        // A process that it left behind, such as a shared connection of `ssh`'s, may keep stderr open.
        let _ = timeout(Duration::from_millis(200), &mut self.showing_stderr).await;
        self.showing_stderr.abort();
        status
    }
}
