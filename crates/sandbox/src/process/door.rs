//! The way into a sandbox that is running, for a *guest*: a further command of Postern's, or the owner's shell.
//!
//! A second sandbox on the same folder would be unsafe, since the first could put links where it is about to mount. So the
//! first process starts each guest. The door is a socket in the sandbox's folder, which nothing inside can see.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::channel::{self, GuestInstruction};
use crate::instruction::{StreamEnds, Streams};
use crate::variables::PASSED_WITH_A_TERMINAL;

const SOCKET: &str = "door";

#[derive(Clone)]
pub struct Door {
    folder: PathBuf,
}

/// Dropping it ends the command, with all that is in its session.
pub struct Guest(UnixStream);

impl Door {
    pub(crate) fn of(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    /// A socket's path may have only 107 bytes, so it is reached through its folder's descriptor.
    fn with_short_path<T>(&self, open: impl FnOnce(String) -> io::Result<T>) -> io::Result<T> {
        let folder = File::open(&self.folder)?;
        open(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()))
    }

    pub(super) fn listen(&self) -> io::Result<UnixListener> {
        self.remove();
        self.with_short_path(UnixListener::bind)
    }

    pub(super) fn remove(&self) {
        // There is none after an orderly end.
        let _ = fs::remove_file(self.folder.join(SOCKET));
    }

    /// Starts `/bin/sh -c` with `words` after that. It fails unless an agent is running in the sandbox.
    pub fn enter(&self, words: &[OsString], streams: Streams) -> io::Result<(Guest, StreamEnds)> {
        let (script, arguments) = words.split_first().ok_or(ErrorKind::InvalidInput)?;
        let mut more_variables = Vec::new();
        if streams == Streams::Terminal {
            for name in PASSED_WITH_A_TERMINAL {
                more_variables.extend(env::var_os(name).map(|value| (name.into(), value)));
            }
        }
        let instruction = GuestInstruction {
            script: script.clone(),
            arguments: arguments.to_vec(),
            more_variables,
            streams,
        };
        let socket = self.with_short_path(UnixStream::connect)?;
        channel::send_line(&socket, &instruction)?;
        let ends = StreamEnds {
            input: channel::receive_descriptor(&socket)?.map(Into::into),
            output: channel::receive_descriptor(&socket)?.map(Into::into),
            errors: channel::receive_descriptor(&socket)?.map(Into::into),
        };
        Ok((Guest(socket), ends))
    }
}

impl Guest {
    /// Returns the command's exit code, if it ends in this time. It fails if the sandbox has ended first.
    pub fn wait_at_most(&mut self, time: Duration) -> io::Result<Option<u8>> {
        self.0.set_read_timeout(Some(time))?;
        let mut code = [0];
        match self.0.read_exact(&mut code) {
            Ok(()) => Ok(Some(code[0])),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(error),
        }
    }
}
