//! Leaving a run or a connection to a process that outlives the terminal.
//!
//! That process is Postern again. It writes its warnings to a log, and a NUL on stdout once it is under way. So a start that
//! fails is reported as it would be in the foreground.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, thread};

use postern_system::process::{Child, Group};

use crate::error::{Context, Result};

/// The flag by which such a process knows what it is.
pub const FLAG: &str = "--in-background";

pub struct Starting {
    child: Child,
    log: PathBuf,
}

/// What a process has printed up to the moment when it was under way, or had ended.
pub struct Started {
    pub stdout: String,
    pub stderr: String,
    /// It is `None` while the process goes on.
    pub exit_code: Option<i32>,
}

impl Starting {
    #[expect(clippy::disallowed_methods, reason = "this is Postern itself, and not Git")]
    pub(crate) fn spawn(arguments: Vec<OsString>, log: PathBuf) -> Result<Self> {
        let spawn = || {
            let mut command = Command::new(env::current_exe()?);
            command
                .args(arguments)
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(File::create(&log)?);
            Child::spawn(command, Group::OwnSession)
        };
        Ok(Self { child: spawn().context("cannot start a process in the background")?, log })
    }

    pub fn wait(mut self) -> Result<Started> {
        let failure = "cannot tell whether the process in the background has started";
        let mut printed = Vec::new();
        if let Some(stdout) = self.child.take_stdout() {
            BufReader::new(stdout).read_until(0, &mut printed).context(failure)?;
        }
        let mut exit_code = None;
        if printed.pop_if(|last| *last == 0).is_none() {
            exit_code = Some(self.child.wait().context(failure)?.code().unwrap_or(1));
        } else {
            // A service outlives it, and would otherwise be left with a zombie.
            let mut child = self.child;
            thread::spawn(move || child.wait().is_ok());
        }
        Ok(Started {
            stdout: String::from_utf8_lossy(&printed).into_owned(),
            stderr: String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned(),
            exit_code,
        })
    }
}

/// For the process in the background. After the first call nobody reads, which is no error.
pub fn announce_start() {
    let mut stdout = io::stdout();
    let _ = stdout.write_all(&[0]).and_then(|()| stdout.flush());
}
