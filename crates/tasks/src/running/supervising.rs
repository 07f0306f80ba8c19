//! Seeing a command to its end, with limits on its time and its output.

use std::io::{self, PipeReader, Read};
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use jiff::SignedDuration;
use postern_relay::Code;
use postern_text::Tail;

use crate::check::{Check, CheckReport};
use crate::error::Result;

/// How much of the end of the output is kept.
const MAX_LOG_SIZE: usize = 64 << 10;
const MAX_OUTPUT_SIZE: ByteSize = ByteSize::mib(64);
const TICK: Duration = Duration::from_millis(10);
const TASK_CHECK_INTERVAL: Duration = Duration::from_millis(300);
/// How long output is awaited after the end, from a process that has left an unconfined check's group.
const LAST_OUTPUT_TIMEOUT: Duration = Duration::from_secs(1);

/// Whoever is waiting for checks, or for a shell.
pub trait CheckWatcher {
    /// Hears that another check or a shell has the task's sandbox, and that this one waits for it.
    fn waiting(&mut self) {}

    fn started(&mut self, _check: &Check) {}

    /// Hears that the sandbox's `setup` runs first.
    fn setting_up(&mut self, _command: &str) {}

    fn setup_ended(&mut self, _report: &CheckReport) {}

    /// Receives some of the output, which may end in the middle of a character.
    fn printed(&mut self, _output: &[u8]) {}

    fn ended(&mut self, _check: &Check, _report: &CheckReport) {}

    /// Once this is true, the check is ended and has no result.
    fn wants_to_stop(&self) -> bool;
}

/// Watches work on a task's code, and gives it up when the watcher asks or the task is over.
pub struct Supervisor<'a> {
    pub watcher: &'a mut dyn CheckWatcher,
    /// It fails once the task is over.
    require_task: &'a dyn Fn() -> Result<()>,
    task_checked_at: Instant,
}

/// A command that has been started.
pub(super) trait Supervised {
    fn try_wait(&mut self) -> io::Result<Option<ExitStatus>>;

    /// Ends it, with all that it has started.
    fn end(&mut self);

    /// Fails if it has passed a limit of its own.
    fn require_within_limits(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<'a> Supervisor<'a> {
    pub fn new(
        watcher: &'a mut dyn CheckWatcher,
        require_task: &'a dyn Fn() -> Result<()>,
    ) -> Self {
        Self { watcher, require_task, task_checked_at: Instant::now() }
    }

    /// Fails if the work must be given up. It may be called as often as is convenient.
    pub fn fail_if_stopped(&mut self) -> Result<()> {
        if self.watcher.wants_to_stop() {
            return Err(Code::Conflict
                .problem("the command was interrupted", "run it again")
                .into());
        }
        if self.task_checked_at.elapsed() > TASK_CHECK_INTERVAL {
            self.require_task()?;
        }
        Ok(())
    }

    pub fn require_task(&mut self) -> Result<()> {
        (self.require_task)()?;
        self.task_checked_at = Instant::now();
        Ok(())
    }

    /// Waits for a command, and leaves none of its processes behind.
    pub(super) fn supervise(
        &mut self,
        command: &mut dyn Supervised,
        output: PipeReader,
        timeout: Duration,
    ) -> Result<CheckReport> {
        let output = read_in_background(output);
        let mut log = Tail::new(MAX_LOG_SIZE);
        let failure = self.wait_for_end(command, &output, &mut log, timeout);
        command.end();
        let deadline = Instant::now() + LAST_OUTPUT_TIMEOUT;
        while let Some(time_left) = deadline.checked_duration_since(Instant::now())
            && let Ok(chunk) = output.recv_timeout(time_left)
        {
            self.watcher.printed(&chunk);
            log.push(&chunk);
        }
        let heading = if log.is_cut() { "[the start is left out]\n" } else { "" };
        Ok(CheckReport {
            failure: failure?,
            log: format!("{heading}{}", log.text()),
            lacks: Vec::new(),
        })
    }

    /// Returns how the command failed, if it did.
    fn wait_for_end(
        &mut self,
        command: &mut dyn Supervised,
        output: &Receiver<Vec<u8>>,
        log: &mut Tail,
        timeout: Duration,
    ) -> Result<Option<String>> {
        let started = Instant::now();
        // The output usually closes a moment before the command can be waited for.
        let mut pause = Duration::from_micros(100);
        loop {
            match output.recv_timeout(TICK) {
                Ok(chunk) => {
                    self.watcher.printed(&chunk);
                    log.push(&chunk);
                }
                Err(RecvTimeoutError::Disconnected) => {
                    thread::sleep(pause);
                    pause = TICK.min(pause * 2);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            match command.try_wait().map_err(postern_relay::Error::from)? {
                Some(status) if status.success() => return Ok(None),
                Some(status) => return Ok(Some(status.to_string())),
                None => {}
            }
            self.fail_if_stopped()?;
            command.require_within_limits()?;
            if started.elapsed() >= timeout {
                let limit = SignedDuration::try_from(timeout).unwrap_or_default();
                return Ok(Some(format!("stopped at its time limit of {limit:#}")));
            }
            if log.total() > MAX_OUTPUT_SIZE.0 {
                return Ok(Some(format!("stopped at its limit of {MAX_OUTPUT_SIZE} of output")));
            }
        }
    }
}

fn read_in_background(mut reader: PipeReader) -> Receiver<Vec<u8>> {
    let (sender, chunks) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(size @ 1..) = reader.read(&mut buffer) {
            if sender.send(buffer[..size].to_vec()).is_err() {
                break;
            }
        }
    });
    chunks
}
