//! Starting programs from several threads.
//!
//! macOS makes a pipe in one call, and closes it to other programs in a second. A program that another thread starts in
//! between keeps that pipe open, and its reader then waits for an end that never comes. So there, only one thread at a time
//! makes a pipe or starts a program.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, PoisonError};

/// Calls `start`, which makes pipes or starts a program, and must not wait for it.
pub fn start_in_turn<T>(start: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());

    if !cfg!(target_os = "macos") {
        return start();
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    start()
}

pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    start_in_turn(io::pipe)
}

/// Runs a program to its end, and returns what it has printed. Unless the command says otherwise, it inherits stdin.
pub fn output_of(command: &mut Command) -> io::Result<Output> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    start_in_turn(|| command.spawn())?.wait_with_output()
}
