//! Postern as a sandbox's first process. It starts the command, and when it ends, the kernel ends everything else.
//!
//! bubblewrap's own first process would show the sandbox its variables, its arguments and its program's file.

use std::fs;
use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::{self, Command, ExitCode, Stdio};
use std::{env, thread};

use rustix::process::{Pid, WaitOptions};

use super::channel::{self, Handover};
use super::guests::Guests;
use super::restrictions;
use super::terminal::Terminal;
use crate::instruction::{CommandInstruction, Instruction, Streams};

pub(super) const FLAG: &str = "--first-process-of-sandbox";

/// Does all of this process's work, if it is the first in a sandbox. `job` carries out work of Postern's own.
pub fn run_as_first_process_if_asked(job: fn(&str) -> Result<(), String>) -> Option<ExitCode> {
    if process::id() != 1 || env::args_os().nth(1)? != FLAG {
        return None;
    }
    let outcome = match begin() {
        Ok((Instruction::Run(instruction), door)) => {
            run(instruction, door).map_err(|error| error.to_string())
        }
        Ok((Instruction::Job(work), _)) => channel::hand_over(Handover::default())
            .map_err(|error| error.to_string())
            .and_then(|()| job(&work))
            .map(|()| ExitCode::SUCCESS),
        Err(error) => Err(error.to_string()),
    };
    Some(outcome.unwrap_or_else(|message| {
        let _ = writeln!(io::stderr(), "{message}");
        ExitCode::FAILURE
    }))
}

fn begin() -> io::Result<(Instruction, Option<UnixListener>)> {
    restrictions::apply()?;
    let received = channel::receive_instruction()?;
    thread::Builder::new().spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        process::exit(1);
    })?;
    restrictions::limit_processes()?;
    Ok(received)
}

#[expect(clippy::disallowed_methods, reason = "this is the confined command, and not Git")]
fn run(instruction: CommandInstruction, door: Option<UnixListener>) -> io::Result<ExitCode> {
    write_files(&instruction)?;
    env::set_current_dir(&instruction.folder)?;
    // Any other program could be a script that names /proc/self/exe as its interpreter, and so opens Postern's own file.
    let mut command = Command::new("/bin/sh");
    command.arg("-c").args(&instruction.words).env_clear().envs(instruction.variables.clone());
    let input = match instruction.streams {
        Streams::Logged => {
            command.stdin(Stdio::null()).stderr(io::stdout());
            None
        }
        Streams::Piped => {
            let (reader, writer) = io::pipe()?;
            command.stdin(reader);
            Some(writer.into())
        }
        Streams::Terminal => {
            let terminal = Terminal::for_command(&mut command)?;
            rustix::process::ioctl_tiocsctty(&terminal.inner_end)?;
            Some(terminal.outer_end)
        }
    };
    let listeners = instruction
        .addresses
        .iter()
        .map(|address| TcpListener::bind(address).ok().map(OwnedFd::from));
    channel::hand_over(Handover { input, listeners: listeners.collect() })?;
    let child = Pid::from_child(&command.spawn()?);
    drop(command);
    let guests = Guests::default();
    if let Some(door) = door {
        guests.admit(door, instruction.variables)?;
    }
    reap_until_end_of(child, &guests)
}

fn write_files(instruction: &CommandInstruction) -> io::Result<()> {
    let name = &instruction.user_name;
    let user = rustix::process::getuid().as_raw();
    let group = rustix::process::getgid().as_raw();
    let home = instruction.home.display();
    let mut files = instruction.files.clone();
    files.push(("/etc/passwd".into(), format!("{name}:x:{user}:{group}::{home}:/bin/sh\n")));
    files.push(("/etc/group".into(), format!("{name}:x:{group}:\n")));
    for (path, text) in files {
        let path = Path::new(&path);
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        // Where the owner shows their own file, that one stays.
        if !path.exists() {
            fs::write(path, text)?;
        }
    }
    Ok(())
}

/// The first process inherits every orphan, and must wait for them all. A signal is reported as a shell would.
fn reap_until_end_of(child: Pid, guests: &Guests) -> io::Result<ExitCode> {
    loop {
        let Some((ended, status)) =
            rustix::io::retry_on_intr(|| rustix::process::wait(WaitOptions::empty()))?
        else {
            continue;
        };
        let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
        let code = code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1);
        if ended == child {
            return Ok(ExitCode::from(code));
        }
        guests.note_end(ended, code);
    }
}
