//! Starting a sandbox, and ending it. This folder has all that only Linux can do.

mod addresses;
mod attachment;
mod channel;
mod door;
mod first_process;
mod guests;
mod mounting;
mod proxy;
mod restrictions;
mod terminal;

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, thread};

pub use attachment::Attachment;
use command_fds::CommandFdExt;
pub use door::{Door, Guest};
pub use first_process::run_as_first_process_if_asked;

use self::proxy::{Entrance, Proxy};
use crate::bubblewrap::Bubblewrap;
use crate::error::{Error, Result};
use crate::hosts::{AllowedHost, PROXY_ADDRESS};
use crate::instruction::{Instruction, StreamEnds};
use crate::layout::Layout;
use crate::system;

/// How long a sandbox gets to wind up once it has been told to end.
const ENDING_TIMEOUT: Duration = Duration::from_secs(10);
const JOB_TICK: Duration = Duration::from_millis(50);
const MAX_COMPLAINT_SIZE: u64 = 4096;

/// A running sandbox. It ends with the thread that started it, or when it is dropped.
pub struct Process {
    bubblewrap: Child,
    /// The first process ends when this closes, and the kernel then ends all the others.
    lifeline: UnixStream,
    ends: StreamEnds,
    /// For the address that the instruction came with, if it had one.
    listener: Option<TcpListener>,
    door: Option<Door>,
    proxy: Option<Proxy>,
}

impl Process {
    /// Starts making a sandbox, which then waits for its instruction. It keeps `lock` open for as long as it lasts.
    pub(crate) fn make(bubblewrap: &Bubblewrap, layout: &Layout, lock: &File) -> Result<Self> {
        let mut command = bubblewrap.command();
        command.args([
            "--unshare-all",
            "--unshare-user",
            "--die-with-parent",
            "--new-session",
            "--as-pid-1",
        ]);
        command.args(["--hostname", system::HOST_NAME, "--chdir", "/", "--cap-drop", "ALL"]);
        if restrictions::is_root() {
            command.args(["--cap-add", "CAP_SYS_ADMIN"]);
        }
        command.args(layout.prepare()?);
        // By a descriptor, this very program can be started even after an upgrade has replaced its file.
        let program = File::open("/proc/self/exe")?;
        command.arg(format!("/proc/self/fd/{}", program.as_raw_fd())).arg(first_process::FLAG);
        command.preserved_fds(vec![program.into(), lock.try_clone()?.into()]);
        // This is for jobs, in which a relative folder would find a program of the agent's.
        let path = env::var_os("PATH").unwrap_or_default();
        command.env(
            "PATH",
            env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute()))
                .unwrap_or_default(),
        );

        let (lifeline, inner_end) = UnixStream::pair()?;
        let (output, output_writer) = io::pipe()?;
        let (errors, errors_writer) = io::pipe()?;
        command
            .stdin(OwnedFd::from(inner_end))
            .stdout(output_writer)
            .stderr(errors_writer)
            .process_group(0);
        let child = command.spawn().map_err(|cause| Error::Refused(cause.to_string()))?;
        Ok(Self {
            bubblewrap: child,
            lifeline,
            ends: StreamEnds { input: None, output: Some(output), errors: Some(errors) },
            listener: None,
            door: None,
            proxy: None,
        })
    }

    /// Hands a sandbox that has been [made](Self::make) its instruction, and returns once it is carrying that out.
    pub(crate) fn begin(
        mut self,
        mut instruction: Instruction,
        allowed: &[AllowedHost],
        door: Option<&Door>,
    ) -> Result<Self> {
        let mut destinations = Vec::new();
        let mut has_own_address = false;
        if let Instruction::Run(command) = &mut instruction {
            has_own_address = !command.addresses.is_empty();
            command.addresses.push(PROXY_ADDRESS);
            destinations.push(None);
            for (address, destination) in allowed.iter().filter_map(AllowedHost::as_loopback_port) {
                command.addresses.push(address);
                destinations.push(Some(destination));
            }
        }
        self.door = door.cloned();
        let door_listener = door.map(Door::listen).transpose()?;
        let Ok(handover) = channel::send_instruction(&self.lifeline, &instruction, door_listener)
        else {
            return Err(Error::Refused(self.complaint()));
        };
        self.ends.input = handover.input.map(File::from);
        let mut listeners = handover.listeners.into_iter();
        if has_own_address {
            self.listener = listeners.next().flatten().map(TcpListener::from);
        }
        let mut entrances = Vec::new();
        for (listener, destination) in listeners.zip(destinations) {
            if let Some(listener) = listener {
                entrances.push(Entrance { listener: listener.into(), destination });
            }
        }
        if !entrances.is_empty() {
            self.proxy = Some(Proxy::start(entrances, allowed.to_vec())?);
        }
        Ok(self)
    }

    /// Reads what a sandbox that is ending has printed.
    fn complaint(&mut self) -> String {
        let mut printed = Vec::new();
        if let Some(stream) = self.ends.errors.take() {
            let _ = stream.take(MAX_COMPLAINT_SIZE).read_to_end(&mut printed);
        }
        String::from_utf8_lossy(&printed).trim().to_owned()
    }

    /// Waits for work of Postern's own, which prints only if it fails. It is given up once `must_stop` says so.
    pub(crate) fn finish_job(mut self, must_stop: &dyn Fn() -> bool) -> Result<()> {
        loop {
            match self.wait_at_most(JOB_TICK)? {
                Some(status) if status.success() => return Ok(()),
                Some(_) => return Err(Error::Job(self.complaint())),
                None if must_stop() => return Err(Error::Job("it was interrupted".to_owned())),
                None => {}
            }
        }
    }

    /// Takes the pipe of a command's stdout, which for [`crate::Streams::Logged`] has its stderr too.
    pub fn take_output(&mut self) -> Option<PipeReader> {
        self.ends.output.take()
    }

    pub fn take_streams(&mut self) -> StreamEnds {
        std::mem::take(&mut self.ends)
    }

    /// Takes an agent's listener at [`crate::GATE_ADDRESS`].
    pub fn take_listener(&mut self) -> Option<TcpListener> {
        self.listener.take()
    }

    /// Returns the command's status, once it and every other process of the sandbox have ended.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.bubblewrap.try_wait()
    }

    /// As [`Self::try_wait`], but it returns early only if the sandbox ends.
    pub fn wait_at_most(&mut self, time: Duration) -> io::Result<Option<ExitStatus>> {
        self.lifeline.set_read_timeout(Some(time))?;
        // Nothing more is sent, so this returns when bubblewrap closes its end.
        match self.lifeline.read(&mut [0]) {
            Ok(0) => self.wait().map(Some),
            _ => self.try_wait(),
        }
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.bubblewrap.wait()
    }

    /// Ends every process of the sandbox, and waits until they have gone.
    pub fn end(&mut self) {
        let _ = self.lifeline.shutdown(Shutdown::Both);
        let deadline = Instant::now() + ENDING_TIMEOUT;
        while matches!(self.try_wait(), Ok(None)) {
            if Instant::now() > deadline {
                // The first process is then killed too, but the others may take a moment to follow.
                let _ = self.bubblewrap.kill();
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Returns the hosts that it was refused, each as the entry of `allow` that would permit it.
    pub fn refused_hosts(&self) -> Vec<String> {
        self.proxy.as_ref().map(Proxy::refused).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
        if let Some(door) = &self.door {
            door.remove();
        }
    }
}

/// Returns how many bytes the owner may still write to the disk that has `folder`.
pub(crate) fn free_space(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}
