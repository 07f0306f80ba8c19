//! Starting a sandbox, and ending it. This folder has all that only Linux can do.

mod attachment;
mod channel;
mod first_process;
mod restrictions;

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

pub use attachment::Attachment;
use command_fds::CommandFdExt;
pub use first_process::run_as_first_process_if_asked;

use crate::bubblewrap::Bubblewrap;
use crate::error::{Error, Result};
use crate::hosts::AllowedHost;
use crate::instruction::{Instruction, Streams};
use crate::layout::Layout;
use crate::proxy::{self, Entrance, Proxy};
use crate::system;

/// How long a sandbox gets to wind up once it has been told to end.
const ENDING_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_COMPLAINT_SIZE: u64 = 4096;

/// A running sandbox. It ends with the thread that started it, or when it is dropped.
pub struct Process {
    bubblewrap: Child,
    /// The first process ends when this closes, and the kernel then ends all the others.
    lifeline: UnixStream,
    /// The command's stdin, or its terminal.
    input: Option<File>,
    output: Option<PipeReader>,
    errors: Option<PipeReader>,
    proxy: Option<Proxy>,
}

impl Process {
    /// Returns once the command has started. The sandbox keeps `lock` open for as long as it lasts.
    pub(crate) fn start(
        bubblewrap: &Bubblewrap,
        layout: &Layout,
        mut instruction: Instruction,
        allowed: &[AllowedHost],
        lock: &File,
    ) -> Result<Self> {
        let mut destinations = Vec::new();
        let mut streams = Streams::Logged;
        if let Instruction::Run(command) = &mut instruction {
            streams = command.streams;
            command.addresses.push(proxy::ADDRESS);
            destinations.push(None);
            for (address, destination) in allowed.iter().filter_map(AllowedHost::as_loopback_port) {
                command.addresses.push(address);
                destinations.push(Some(destination));
            }
        }
        let mut process = Self::spawn(bubblewrap, layout, streams, lock)?;
        let Ok(handover) = channel::send_instruction(&process.lifeline, &instruction) else {
            return Err(Error::Refused(process.complaint()));
        };
        process.input = handover.input.map(File::from);
        let mut entrances = Vec::new();
        for (listener, destination) in handover.listeners.into_iter().zip(destinations) {
            if let Some(listener) = listener {
                entrances.push(Entrance { listener: listener.into(), destination });
            }
        }
        if !entrances.is_empty() {
            process.proxy = Some(Proxy::start(entrances, allowed.to_vec())?);
        }
        Ok(process)
    }

    fn spawn(
        bubblewrap: &Bubblewrap,
        layout: &Layout,
        streams: Streams,
        lock: &File,
    ) -> Result<Self> {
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
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));

        let (lifeline, inner_end) = UnixStream::pair()?;
        let (output, output_writer) = io::pipe()?;
        let mut errors = None;
        if streams == Streams::Logged {
            command.stderr(output_writer.try_clone()?);
        } else {
            let (reader, writer) = io::pipe()?;
            command.stderr(writer);
            errors = Some(reader);
        }
        command.stdin(OwnedFd::from(inner_end)).stdout(output_writer).process_group(0);
        let child = command.spawn().map_err(|cause| Error::Refused(cause.to_string()))?;
        Ok(Self {
            bubblewrap: child,
            lifeline,
            input: None,
            output: Some(output),
            errors,
            proxy: None,
        })
    }

    /// Reads what a sandbox that is ending has printed.
    fn complaint(&mut self) -> String {
        let mut printed = Vec::new();
        if let Some(stream) = self.errors.take().or_else(|| self.output.take()) {
            let _ = stream.take(MAX_COMPLAINT_SIZE).read_to_end(&mut printed);
        }
        String::from_utf8_lossy(&printed).trim().to_owned()
    }

    /// Waits for work of Postern's own, which prints only if it fails.
    pub(crate) fn finish_job(mut self) -> Result<()> {
        let complaint = self.complaint();
        if self.wait()?.success() { Ok(()) } else { Err(Error::Job(complaint)) }
    }

    /// Takes the pipe of a command's stdout, which for [`Streams::Logged`] has its stderr too.
    pub fn take_output(&mut self) -> Option<PipeReader> {
        self.output.take()
    }

    /// Returns the command's status, once it and every other process of the sandbox have ended.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.bubblewrap.try_wait()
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
    }
}

/// Returns how many bytes the owner may still write to the disk that has `folder`.
pub(crate) fn free_space(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}
