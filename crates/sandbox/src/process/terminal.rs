//! A terminal of the sandbox's own.

use std::io;
use std::os::fd::OwnedFd;
use std::process::Command;

use rustix::pty::OpenptFlags;

pub struct Terminal {
    pub outer_end: OwnedFd,
    pub inner_end: OwnedFd,
}

impl Terminal {
    /// Opens a new one, with all three of the command's streams on it.
    pub fn for_command(command: &mut Command) -> io::Result<Self> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let outer_end = rustix::pty::openpt(flags)?;
        rustix::pty::unlockpt(&outer_end)?;
        let inner_end = rustix::pty::ioctl_tiocgptpeer(&outer_end, flags)?;
        command.stdin(inner_end.try_clone()?);
        command.stdout(inner_end.try_clone()?);
        command.stderr(inner_end.try_clone()?);
        Ok(Self { outer_end, inner_end })
    }
}
