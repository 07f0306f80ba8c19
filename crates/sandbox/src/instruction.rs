//! What a sandbox's first process is told to do. It goes over a socket, since any process can read a command line.

use std::ffi::OsString;
use std::fs::File;
use std::io::PipeReader;
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Instruction {
    Run(CommandInstruction),
    /// Work of Postern's own, in a form that only its caller knows.
    Job(String),
}

#[derive(Serialize, Deserialize)]
pub struct CommandInstruction {
    /// What follows `/bin/sh -c`: a script, and then its `$0` and its arguments.
    pub words: Vec<OsString>,
    pub folder: OsString,
    pub variables: Vec<(OsString, OsString)>,
    /// Files to write first, each with its text.
    pub files: Vec<(OsString, String)>,
    pub user_name: String,
    pub home: OsString,
    /// Where to listen. The listeners are handed out in this order.
    pub addresses: Vec<SocketAddr>,
    pub streams: Streams,
}

/// What a command's standard streams are joined to.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Streams {
    /// It has no input, and all of its output goes to one pipe.
    Logged,
    /// Each has a pipe of its own.
    Piped,
    /// A terminal of its own. With the owner's, it could type into their shell.
    Terminal,
}

/// The outer ends of a command's streams. Which of them it has depends on its [`Streams`].
#[derive(Default)]
pub struct StreamEnds {
    /// The command's stdin, or its terminal.
    pub input: Option<File>,
    pub output: Option<PipeReader>,
    pub errors: Option<PipeReader>,
}
