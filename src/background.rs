//! What a process in the background has printed while it started.

use postern_app::background::Started;
use postern_app::error::{Error, Result};

use crate::terminal;

/// Passes it on, and fails if the process has. It has escaped other people's text itself.
pub fn relay(started: &Started) -> Result<()> {
    terminal::note_part(&started.stderr);
    if !started.stdout.is_empty() {
        terminal::print(started.stdout.trim_end())?;
    }
    match started.exit_code {
        None | Some(0) => Ok(()),
        Some(code) => Err(Error {
            is_usage: code == 2,
            ..Error::failed("it could not be started in the background")
        }),
    }
}
