//! Child processes that can be ended together with whatever they have started.
//!
//! Shells and launchers such as `npx` do their work in children of their own, which would outlive a signal to the launcher
//! alone. So a child leads a process group, or a job on Windows, and it is the group that is ended.
//!
//! Waiting is for the leader only. Where Postern is a container's first process it adopts the rest of the group, and
//! would otherwise wait for the very processes that it is about to end.

mod asynchronous;
mod blocking;
mod starting;

pub use asynchronous::AsyncChild;
pub use blocking::Child;
pub use starting::{output_of, pipe, start_in_turn};

#[cfg(unix)]
const SIGTERM: i32 = 15;
/// Ctrl-C doesn't reach a process that is made with this flag.
#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
/// A process that is made with this flag has a hidden console of its own, and so outlives the owner's.
#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// The process group that a child joins.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// A new one. Ctrl-C doesn't reach it, and it can't read the terminal.
    Own,
    /// A new one in a new session, which outlives the terminal and can take another.
    OwnSession,
    /// Postern's, so that the child can ask for a password at the terminal. Only the child itself can then be ended.
    Inherited,
}

/// A child's three standard streams.
pub struct Pipes<Stdin, Stdout, Stderr> {
    pub stdin: Stdin,
    pub stdout: Stdout,
    pub stderr: Stderr,
}

fn not_piped() -> std::io::Error {
    std::io::Error::other("a standard stream of the process is not a pipe")
}
