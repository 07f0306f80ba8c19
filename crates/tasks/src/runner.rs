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

    /// Some of its output, which may end in the middle of a character.
    fn printed(&mut self, _output: &[u8]) {}

    /// `failure` says how it ended, unless it passed.
    fn ended(&mut self, check: &Check, failure: Option<&str>);

    /// Once this is true, the check is ended and has no result.
    fn wants_to_stop(&self) -> bool;
}

pub struct Run {
    pub failure: Option<String>,
    pub log: String,
}

/// `None` if the watcher stopped it.
pub fn run(
    check: &Check,
    checkout: &Path,
    temporary: &Path,
    watcher: &mut dyn CheckWatcher,
) -> io::Result<Option<Run>> {
    let (mut child, output) = start(check, checkout, temporary)?;
    let (started, mut log, mut is_cut) = (Instant::now(), VecDeque::new(), false);
    let mut take = |chunk: Vec<u8>, watcher: &mut dyn CheckWatcher| {
        watcher.printed(&chunk);
        log.extend(chunk);
        is_cut |= log.drain(..log.len().saturating_sub(MAX_LOG_SIZE)).len() > 0;
    };
    let mut status = None;
    while status.is_none() && started.elapsed() < check.timeout && !watcher.wants_to_stop() {
        match output.recv_timeout(TICK) {
            Ok(chunk) => take(chunk, watcher),
            Err(RecvTimeoutError::Disconnected) => thread::sleep(TICK),
            Err(RecvTimeoutError::Timeout) => {}
        }
        status = child.try_wait()?;
    }
    // The lifeline's process is still in the group, so the group's id can't have passed to another.
    child.kill()?;
    let deadline = Instant::now() + LAST_OUTPUT_TIMEOUT;
    let next = || output.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
    std::iter::from_fn(next).for_each(|chunk| take(chunk, watcher));

    let failure = match status {
        Some(status) => (!status.success()).then(|| status.to_string()),
        None if watcher.wants_to_stop() => return Ok(None),
        None => {
            let limit = SignedDuration::try_from(check.timeout).unwrap_or_default();
            Some(format!("stopped at its time limit of {limit:#}"))
        }
    };
    let start = if is_cut { "[the start is left out]\n" } else { "" };
    Ok(Some(Run {
        failure,
        log: start.to_owned() + &String::from_utf8_lossy(log.make_contiguous()),
    }))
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
        while let Ok(size @ 1..) = reader.read(&mut buffer)
            && sender.send(buffer[..size].to_vec()).is_ok()
        {}
    });
    Ok((child, output))
}
