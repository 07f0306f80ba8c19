//! The one constructor for `git` (invariant 9): a scrubbed environment, a time limit and an output cap.
//!
//! Each process has a group of its own, so that Ctrl-C doesn't reach it. Those of a landing also inherit the lock, so
//! recovery after `kill -9` waits until they have stopped.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use bstr::ByteSlice;
use bytesize::ByteSize;
use postern_system::environment::find_program;
use postern_system::process::{Child, Group, Pipes};

use crate::error::{Error, Result};
use crate::names::Id;

const TIMEOUT: Duration = Duration::from_secs(120);
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(3600);
const MAX_OUTPUT_SIZE: ByteSize = ByteSize::mib(64);
const MAX_STDERR_SIZE: u64 = 16 * 1024;
/// Input this small fits in any pipe, so writing it can't block.
const PIPE_BUFFER: usize = 4096;

/// What Git needs to run at all.
const SYSTEM_VARIABLES: [&str; 6] =
    ["PATH", "TMPDIR", "TMP", "TEMP", "SYSTEMROOT", "DEVELOPER_DIR"];
/// Where Git finds the owner's configuration and identity. `includeIf` matches a path through a link only by `PWD`.
const OWNER_VARIABLES: [&str; 16] = [
    "PWD",
    "EMAIL",
    "HOME",
    "HOMEDRIVE",
    "HOMEPATH",
    "USERPROFILE",
    "XDG_CONFIG_HOME",
    "TZ",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CEILING_DIRECTORIES",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
];
const FIXED_VARIABLES: [(&str, &str); 7] = [
    ("LC_ALL", "C"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", "/dev/null"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
];
/// Even plumbing runs monitors and clean-ups, as it does hooks, unless it is told not to (invariant 5).
const FIXED_SETTINGS: [(&str, &str); 5] = [
    ("core.fsmonitor", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("submodule.recurse", "false"),
    ("advice.graftFileDeprecated", "false"),
];

/// Found once: with a full path, the standard library can spawn without forking.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| find_program("git").unwrap_or_default());

/// A path under which there can be no hook, since it is a file.
///
/// On Windows, git-lfs takes `/dev/null` for a folder in the work tree, and would install its hooks there.
fn path_without_hooks() -> &'static Path {
    if cfg!(windows) { &PROGRAM } else { Path::new("/dev/null") }
}

pub(super) fn require_program() -> Result<()> {
    if PROGRAM.as_os_str().is_empty() {
        return Err(Error::NotInstalled);
    }
    Ok(())
}

/// When the program's file last changed.
pub(super) fn program_changed_at() -> Option<SystemTime> {
    PROGRAM.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// The settings that the owner gives Git through `GIT_CONFIG_COUNT`.
fn settings_in_environment() -> Vec<(OsString, OsString)> {
    let count = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
    let setting = |index: usize| {
        let key = std::env::var_os(format!("GIT_CONFIG_KEY_{index}"))?;
        let value = std::env::var_os(format!("GIT_CONFIG_VALUE_{index}"))?;
        Some((key, value))
    };
    (0..count.unwrap_or(0)).map_while(setting).collect()
}

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// Where Git runs, and under whose configuration.
#[derive(Clone)]
pub(super) struct Environment {
    pub folder: PathBuf,
    pub inherits: Inherits,
    pub variables: Vec<(&'static str, OsString)>,
    pub settings: Vec<(String, String)>,
    /// A locked file that the process keeps open.
    pub lock: Option<Arc<File>>,
}

/// What a process gets of Postern's own environment, beyond what Git needs to run at all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inherits {
    Nothing,
    /// The variables by which Git finds the owner's configuration.
    Config,
    /// Also whatever isn't Git's own, which the owner's filters and merge drivers may need: a proxy, or an SSH agent.
    AllButGits,
    /// Also the terminal, where a signer may ask for a passphrase. Ctrl-C reaches such a process.
    Terminal,
}

pub(super) struct Command {
    name: &'static str,
    inner: std::process::Command,
    group: Group,
    input: Option<Vec<u8>>,
    time_limit: Duration,
    listener: Option<Listener>,
    lock: Option<Arc<File>>,
}

impl Command {
    pub fn new(git: &Environment, name: &'static str) -> Self {
        #[expect(clippy::disallowed_methods, reason = "this is the one constructor")]
        let mut inner = std::process::Command::new(&*PROGRAM);
        inner.current_dir(&git.folder).arg(name).env_clear();
        if matches!(git.inherits, Inherits::AllButGits | Inherits::Terminal) {
            inner.envs(
                std::env::vars_os()
                    .filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GIT_")),
            );
        }
        inner.envs(FIXED_VARIABLES);
        let owners: &[&str] =
            if git.inherits == Inherits::Nothing { &[] } else { &OWNER_VARIABLES };
        inner.envs(
            SYSTEM_VARIABLES
                .iter()
                .chain(owners)
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        inner.envs(git.variables.iter().cloned());
        // Later settings win.
        let mut settings = Vec::new();
        if git.inherits != Inherits::Nothing {
            settings = settings_in_environment();
        }
        // Reading the configuration must show the owner's values, not these.
        if name != "config" {
            settings.push(("core.hooksPath".into(), path_without_hooks().into()));
            settings.extend(FIXED_SETTINGS.map(|(key, value)| (key.into(), value.into())));
        }
        settings.extend(git.settings.iter().map(|(key, value)| (key.into(), value.into())));
        for (index, (key, value)) in settings.into_iter().enumerate() {
            inner
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
            inner.env("GIT_CONFIG_COUNT", (index + 1).to_string());
        }
        inner.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Ctrl-C reaches the terminal's whole process group, and must not cut a landing short.
        let group = if git.inherits == Inherits::Terminal { Group::Inherited } else { Group::Own };
        let lock = git.lock.clone();
        Self { name, inner, group, input: None, time_limit: TIMEOUT, listener: None, lock }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.inner.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.inner.args(arguments);
        self
    }

    pub fn ids(self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.args(ids.into_iter().map(String::from))
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.inner.env(name, value.into());
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(input.into()), ..self }
    }

    /// For work that grows with the repository, or waits on a network.
    pub fn long_running(self) -> Self {
        Self { time_limit: TRANSFER_TIMEOUT, ..self }
    }

    /// Passes on each of Git's progress lines.
    pub fn progress(self, listener: Listener) -> Self {
        Self { listener: Some(listener), ..self }
    }

    /// Stdout, if Git succeeds.
    pub fn run(self) -> Result<Vec<u8>> {
        self.attempt()?.success()
    }

    /// Stdout without its last newline, if Git succeeds.
    pub fn line(self) -> Result<String> {
        Ok(self.run()?.to_str_lossy().trim_end_matches('\n').to_owned())
    }

    pub fn id(self) -> Result<Id> {
        let name = self.name;
        Id::from_hex(self.run()?.trim_ascii()).ok_or(Error::unexpected(name))
    }

    /// Runs to the end, leaving the exit status to the caller.
    pub fn attempt(self) -> Result<Output> {
        self.spawn()?.finish()
    }

    pub fn spawn(mut self) -> Result<Process> {
        require_program()?;
        if let Some(lock) = &self.lock {
            pass_on_lock(&mut self.inner, lock)?;
        }
        let started = Instant::now();
        let name = self.name;
        let mut child = Child::spawn(self.inner, self.group)
            .map_err(|error| Error::Failed { command: name, detail: error.to_string() })?;
        let Pipes { mut stdin, stdout, stderr } = child.take_pipes()?;
        // A write fails only when Git has given up, which its exit status then reports.
        let stdin = match self.input {
            None => Some(stdin),
            Some(input) if input.len() <= PIPE_BUFFER => {
                let _ = stdin.write_all(&input);
                None
            }
            Some(input) => {
                thread::spawn(move || stdin.write_all(&input));
                None
            }
        };
        let child = Arc::new(Mutex::new(child));
        let (alive, ended) = mpsc::channel::<()>();
        let watched = Arc::clone(&child);
        let watchdog = thread::spawn(move || {
            let late = ended.recv_timeout(self.time_limit) == Err(RecvTimeoutError::Timeout);
            if late {
                terminate(&watched);
            }
            late
        });
        let stderr = thread::spawn(move || collect(stderr, self.listener));
        let watchers = Some(Watchers { stderr, watchdog, alive });
        Ok(Process {
            name,
            started,
            child,
            stdin,
            stdout: BufReader::with_capacity(64 * 1024, stdout),
            watchers,
        })
    }
}

#[cfg(unix)]
fn pass_on_lock(command: &mut std::process::Command, lock: &File) -> io::Result<()> {
    use command_fds::CommandFdExt;

    command.preserved_fds(vec![lock.try_clone()?.into()]);
    Ok(())
}

/// On Windows a lock belongs to the process that took it, so a child can't keep it.
#[cfg(not(unix))]
fn pass_on_lock(_: &mut std::process::Command, _: &File) -> io::Result<()> {
    Ok(())
}

/// A running `git`, whose output can be read. Dropping it ends it.
pub struct Process {
    name: &'static str,
    started: Instant,
    child: Arc<Mutex<Child>>,
    pub(super) stdin: Option<ChildStdin>,
    pub(super) stdout: BufReader<ChildStdout>,
    watchers: Option<Watchers>,
}

/// The threads that collect a process's stderr and enforce its time limit.
struct Watchers {
    stderr: JoinHandle<String>,
    watchdog: JoinHandle<bool>,
    alive: mpsc::Sender<()>,
}

impl Read for Process {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stdout.read(buffer)
    }
}

impl Process {
    /// Waits for the end, and fails if Git did. Returns the output that has not been read.
    pub fn wait(self) -> Result<Vec<u8>> {
        self.finish()?.success()
    }

    pub(super) fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(bytes)
    }

    /// Closes stdin, takes what is left of stdout, and waits.
    pub(super) fn finish(mut self) -> Result<Output> {
        self.stdin = None;
        let mut stdout = Vec::new();
        if self.stdout.by_ref().take(MAX_OUTPUT_SIZE.0 + 1).read_to_end(&mut stdout)? as u64
            > MAX_OUTPUT_SIZE.0
        {
            let what = format!("output from git {}", self.name);
            return Err(Error::TooMuch { what, limit: MAX_OUTPUT_SIZE });
        }
        let (status, stderr) = self.reap();
        Ok(Output { name: self.name, status, stdout, stderr })
    }

    fn reap(&mut self) -> (Option<i32>, String) {
        let Some(Watchers { stderr, watchdog, alive }) = self.watchers.take() else {
            return (None, String::new());
        };
        let stderr = stderr.join().unwrap_or_default();
        // The watchdog goes first, so that it can't signal a process id that has been reused.
        drop(alive);
        let late = watchdog.join().unwrap_or_default();
        let status = self.child.lock().ok().and_then(|mut child| child.wait().ok()?.code());
        // Its arguments are left out, since they can hold what an agent or the owner wrote.
        tracing::debug!(status, took = ?self.started.elapsed(), "ran git {}", self.name);
        if late { (None, "it ran past its time limit".to_owned()) } else { (status, stderr) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.watchers.is_some() {
            self.stdin = None;
            terminate(&self.child);
            self.reap();
        }
    }
}

/// Ends Git and its own children, with a signal that lets them remove their lock files.
fn terminate(child: &Mutex<Child>) {
    if let Ok(mut child) = child.lock() {
        child.terminate();
    }
}

fn collect(stderr: impl Read, listener: Option<Listener>) -> String {
    let mut stderr = BufReader::new(stderr);
    let mut kept = Vec::new();
    if let Some(listener) = listener {
        // Progress lines end in a carriage return, and whatever went wrong comes after the last of them.
        for line in stderr.split(b'\r').map_while(Result::ok) {
            line.to_str_lossy().lines().for_each(&*listener);
            kept = line;
        }
    } else {
        let _ = stderr.by_ref().take(MAX_STDERR_SIZE).read_to_end(&mut kept);
        let _ = io::copy(&mut stderr, &mut io::sink());
    }
    kept.trim_ascii().to_str_lossy().into_owned()
}

pub(super) struct Output {
    name: &'static str,
    /// `None` if Git was killed.
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn success(self) -> Result<Vec<u8>> {
        if self.status == Some(0) { Ok(self.stdout) } else { Err(self.failure()) }
    }

    /// For the commands that say "no" by exiting with 1.
    pub fn answer(self) -> Result<(bool, Vec<u8>)> {
        match self.status {
            Some(status @ (0 | 1)) => Ok((status == 0, self.stdout)),
            _ => Err(self.failure()),
        }
    }

    pub fn failure(self) -> Error {
        let detail = if self.stderr.is_empty() {
            "it stopped without saying why".to_owned()
        } else {
            self.stderr
        };
        Error::Failed { command: self.name, detail }
    }
}
