//! A shell in a sandbox, joined to Postern's own streams. Its report has no log.

use std::ffi::OsString;
use std::process::ExitStatus;
use std::time::Duration;

use postern_sandbox::{Attachment, Door, Error, Guest, Process, Sandbox, Streams};

use super::command::ConfinedCommand;
use super::supervising::{Supervised, Supervisor};
use crate::check::CheckReport;
use crate::error::Result;

const TICK: Duration = Duration::from_millis(50);

/// Sees a command that has just been started to its end.
pub fn run_attached(
    sandbox: &Sandbox,
    mut process: Process,
    supervisor: &mut Supervisor,
    is_too_large: &mut bool,
) -> Result<CheckReport> {
    let attachment = Attachment::to(process.take_streams()).map_err(Error::Link)?;
    let mut running = ConfinedCommand { process, disk: sandbox.watch_disk(), is_too_large };
    let status = wait_for_command(&mut running, &attachment, supervisor);
    running.end();
    drop(attachment);
    let status = status?;
    Ok(CheckReport {
        failure: if status.success() { None } else { Some(status.to_string()) },
        log: String::new(),
        lacks: sandbox.lacks("", "", &running.process.refused_hosts()),
    })
}

fn wait_for_command(
    running: &mut ConfinedCommand,
    attachment: &Attachment,
    supervisor: &mut Supervisor,
) -> Result<ExitStatus> {
    loop {
        if let Some(status) = running.process.wait_at_most(TICK).map_err(Error::Link)? {
            return Ok(status);
        }
        supervisor.fail_if_stopped()?;
        running.require_within_limits()?;
        attachment.follow_size();
    }
}

/// Runs `/bin/sh -c` with `words` in a sandbox that is running already.
pub fn run_as_guest(
    door: &Door,
    words: &[OsString],
    streams: Streams,
    supervisor: &mut Supervisor,
) -> Result<CheckReport> {
    let (mut guest, ends) = door.enter(words, streams).map_err(|_| Error::NotRunning)?;
    let attachment = Attachment::to(ends).map_err(Error::Link)?;
    let code = wait_for_guest(&mut guest, &attachment, supervisor);
    drop(guest);
    drop(attachment);
    let failure = match code? {
        0 => None,
        code => Some(format!("exit status: {code}")),
    };
    Ok(CheckReport { failure, ..CheckReport::default() })
}

fn wait_for_guest(
    guest: &mut Guest,
    attachment: &Attachment,
    supervisor: &mut Supervisor,
) -> Result<u8> {
    loop {
        if let Some(code) = guest.wait_at_most(TICK).map_err(|_| Error::NotRunning)? {
            return Ok(code);
        }
        supervisor.fail_if_stopped()?;
        attachment.follow_size();
    }
}
