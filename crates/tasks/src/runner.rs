//! Running one check: with a cleared environment, a time limit and a bounded log, and leaving no process behind.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use postern_system::process::{Child, Group};

use crate::check::Check;

/// How much of the end of the output is kept.
const MAX_LOG_SIZE: usize = 64 << 10;
/// What a check gets of Postern's own environment. Compilers find their toolchains by these.
const KEPT_VARIABLES: [&str; 5] = ["PATH", "HOME", "LANG", "USERPROFILE", "SYSTEMROOT"];
const TICK: Duration = Duration::from_millis(10);
/// How long output is awaited after the end, from a process that has left the group.
const LAST_OUTPUT_TIMEOUT: Duration = Duration::from_secs(1);
/// Runs `$1` beside a process that ends the whole group when stdin closes, as it does if Postern is killed.
#[cfg(unix)]
const WITH_LIFELINE: &str = r#"exec 3<&0 </dev/null; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-"#;

/// Whoever is waiting for checks.
pub trait CheckWatcher {
    fn started(&mut self, _check: &Check) {}

    /// Receives some of the output, which may end in the middle of a character.
    fn printed(&mut self, _output: &[u8]) {}

    /// Hears that a check has ended. `failure` says how, unless it passed.
    fn ended(&mut self, check: &Check, failure: Option<&str>);

    /// Once this is true, the check is ended and has no result.
    fn wants_to_stop(&self) -> bool;
}

pub struct FinishedCheck {
    /// How the check ended, unless it passed.
    pub failure: Option<String>,
    pub log: String,
}

/// The end of a check's output.
#[derive(Default)]
struct LogTail {
    bytes: VecDeque<u8>,
    is_cut: bool,
}

impl LogTail {
    fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        if self.bytes.len() > MAX_LOG_SIZE {
            self.bytes.drain(..self.bytes.len() - MAX_LOG_SIZE);
            self.is_cut = true;
        }
    }

    fn into_text(mut self) -> String {
        let text = String::from_utf8_lossy(self.bytes.make_contiguous());
        if self.is_cut { format!("[the start is left out]\n{text}") } else { text.into_owned() }
    }
}

/// Runs a check to its end. Returns `None` if the watcher stopped it.
pub fn run(
    check: &Check,
    checkout: &Path,
    temporary: &Path,
    watcher: &mut dyn CheckWatcher,
) -> io::Result<Option<FinishedCheck>> {
    let (mut child, output) = start(check, checkout, temporary)?;
    let started = Instant::now();
    let mut log = LogTail::default();
    let mut status = None;
    while status.is_none() && started.elapsed() < check.timeout && !watcher.wants_to_stop() {
        match output.recv_timeout(TICK) {
            Ok(chunk) => {
                watcher.printed(&chunk);
                log.push(&chunk);
            }
            Err(RecvTimeoutError::Disconnected) => thread::sleep(TICK),
            Err(RecvTimeoutError::Timeout) => {}
        }
        status = child.try_wait()?;
    }
    // The lifeline's process is still in the group, so the group's id can't have passed to another.
    child.kill()?;
    let deadline = Instant::now() + LAST_OUTPUT_TIMEOUT;
    while let Some(time_left) = deadline.checked_duration_since(Instant::now())
        && let Ok(chunk) = output.recv_timeout(time_left)
    {
        watcher.printed(&chunk);
        log.push(&chunk);
    }

    let failure = match status {
        Some(status) if status.success() => None,
        Some(status) => Some(status.to_string()),
        None if watcher.wants_to_stop() => return Ok(None),
        None => {
            let limit = SignedDuration::try_from(check.timeout).unwrap_or_default();
            Some(format!("stopped at its time limit of {limit:#}"))
        }
    };
    Ok(Some(FinishedCheck { failure, log: log.into_text() }))
}

#[expect(clippy::disallowed_methods, reason = "this is the owner's own command, and not Git")]
fn start(
    check: &Check,
    checkout: &Path,
    temporary: &Path,
) -> io::Result<(Child, Receiver<Vec<u8>>)> {
    let mut shell = Command::new(if cfg!(unix) { "/bin/sh" } else { "cmd" });
    #[cfg(unix)]
    shell.args(["-c", WITH_LIFELINE, "sh"]);
    #[cfg(not(unix))]
    shell.arg("/C");
    let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    shell.arg(&check.run).current_dir(checkout).env_clear().envs(kept).env("TMPDIR", temporary);
    let (mut reader, writer) = io::pipe()?;
    shell.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    let child = Child::spawn(shell, Group::Own)?;
    let (sender, output) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(size @ 1..) = reader.read(&mut buffer) {
            if sender.send(buffer[..size].to_vec()).is_err() {
                break;
            }
        }
    });
    Ok((child, output))
}
