//! The inner side of the [door](super::door): the first process starts each guest, and reports its end.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

use postern_system::process::{Child, Group};
use rustix::process::{Pid, Signal};

use super::channel::{self, GuestInstruction};
use super::terminal::Terminal;
use crate::instruction::Streams;

/// A session's leader takes the first terminal that it opens as its own.
const TAKE_TERMINAL: &str = "true </proc/self/fd/0; ";

/// The guests that are running, each with the socket of whoever waits for it.
#[derive(Clone, Default)]
pub struct Guests(Arc<Mutex<HashMap<Pid, UnixStream>>>);

impl Guests {
    /// From now on, starts a command with these variables for each connection.
    pub fn admit(
        &self,
        door: UnixListener,
        variables: Vec<(OsString, OsString)>,
    ) -> io::Result<()> {
        let guests = self.clone();
        let accept = move || {
            for socket in door.incoming().flatten() {
                let guests = guests.clone();
                let variables = variables.clone();
                // If anything fails, the socket closes, and its other end reports that.
                let _ = thread::Builder::new().spawn(move || guests.serve(&socket, variables));
            }
        };
        thread::Builder::new().spawn(accept).map(drop)
    }

    /// Call it for each process that has been waited for.
    pub fn note_end(&self, process: Pid, code: u8) {
        if let Some(mut socket) = self.running().remove(&process) {
            end_session(process);
            let _ = socket.write_all(&[code]);
        }
    }

    #[expect(clippy::disallowed_methods, reason = "this is a confined command, and not Git")]
    fn serve(
        &self,
        mut socket: &UnixStream,
        variables: Vec<(OsString, OsString)>,
    ) -> io::Result<()> {
        let instruction: GuestInstruction = channel::receive_line(BufReader::new(socket))?;
        let mut script = OsString::new();
        if instruction.streams == Streams::Terminal {
            script.push(TAKE_TERMINAL);
        }
        script.push(instruction.script);
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(script).args(instruction.arguments);
        command.env_clear().envs(variables).envs(instruction.more_variables);
        for end in connect_streams(&mut command, instruction.streams)? {
            channel::send_descriptor(socket, end.as_ref().map(AsFd::as_fd))?;
        }

        // The lock keeps its end from being noted before its start.
        let mut running = self.running();
        let child = Child::spawn(command, Group::OwnSession)?;
        let leader = Pid::from_raw(child.id().cast_signed()).ok_or(io::ErrorKind::NotFound)?;
        running.insert(leader, socket.try_clone()?);
        drop(running);

        // Nothing more is sent, so this returns once nobody waits for the guest.
        let _ = socket.read(&mut [0]);
        if self.running().remove(&leader).is_some() {
            end_session(leader);
        }
        Ok(())
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Pid, UnixStream>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns the outer ends of the command's input, output and errors.
fn connect_streams(command: &mut Command, streams: Streams) -> io::Result<[Option<OwnedFd>; 3]> {
    if streams == Streams::Terminal {
        return Ok([Some(Terminal::for_command(command)?.outer_end), None, None]);
    }
    let (output, output_writer) = io::pipe()?;
    command.stdout(output_writer.try_clone()?);
    if streams == Streams::Logged {
        command.stdin(Stdio::null()).stderr(output_writer);
        return Ok([None, Some(output.into()), None]);
    }
    let (input_reader, input) = io::pipe()?;
    let (errors, errors_writer) = io::pipe()?;
    command.stdin(input_reader).stderr(errors_writer);
    Ok([Some(input.into()), Some(output.into()), Some(errors.into())])
}

/// A shell gives each of its jobs a group of its own, so only the session covers them all.
fn end_session(leader: Pid) {
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Ok(number @ 2..) = entry.file_name().to_string_lossy().parse()
            && let Some(process) = Pid::from_raw(number)
            && rustix::process::getsid(Some(process)) == Ok(leader)
        {
            let _ = rustix::process::kill_process(process, Signal::KILL);
        }
    }
}
