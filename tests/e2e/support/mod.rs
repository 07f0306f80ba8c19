//! One hermetic world a test: its own folder and home, a cleared environment, a fixed clock for Git.

mod database;
mod http;
mod mcp;
mod needs;
mod page;
mod relay;
mod repo;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub use database::DATABASE;
pub use http::{Reply, exchange};
pub use mcp::Mcp;
pub(crate) use needs::needs;
pub use needs::{Program, must_skip};
pub use page::Page;
pub use relay::{BRANCH, Share, base64, unbase64};
pub use repo::Repo;

pub const POSTERN: &str = env!("CARGO_BIN_EXE_postern");

#[derive(Clone)]
pub struct World {
    folder: Arc<TempDir>,
    env: BTreeMap<String, OsString>,
}

impl World {
    pub fn new() -> Self {
        let folder =
            Arc::new(TempDir::new_in(std::env::temp_dir().canonicalize().unwrap()).unwrap());
        let home = folder.path().join("home");
        std::fs::create_dir(&home).unwrap();
        Self { folder, env: BTreeMap::new() }
            .with("PATH", std::env::var_os("PATH").unwrap())
            .with("HOME", home)
            .with("TZ", "UTC")
            .with("GIT_CONFIG_NOSYSTEM", "1")
            // After a commit, newer Git repacks in the background, and can remove an object folder that the next Git
            // command has just made. This has the commit wait for it.
            .with("GIT_CONFIG_PARAMETERS", "'maintenance.autoDetach'='false'")
            .with("GIT_TERMINAL_PROMPT", "0")
            .with("GIT_EDITOR", "true")
            .with("GIT_AUTHOR_DATE", "2026-01-02T03:04:05+01:00")
            .with("GIT_COMMITTER_DATE", "2026-01-02T03:04:05+01:00")
    }

    /// The same world with one more variable.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.insert(name.to_owned(), value.into());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    /// The same world, where the program called `name` is this shell script.
    pub fn with_program(self, name: &str, script: &str) -> Self {
        let programs = self.path().join("bin");
        self.write_script(&programs.join(name), script);
        self.with("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
    }

    pub fn write_script(&self, path: &Path, body: &str) {
        // Through a child: a file that this process has open for writing can't be run while another test forks.
        let script = "mkdir -p \"$(dirname \"$0\")\" && cat >\"$0\" && chmod +x \"$0\"";
        let mut command = self.command("sh", &["-c", script, path.to_str().unwrap()]);
        self.run(&mut command, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A new empty folder.
    pub fn folder(&self) -> PathBuf {
        TempDir::new_in(self.path()).unwrap().keep()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.env).current_dir(self.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn postern(&self, args: &[&str]) -> Output {
        self.run(&mut self.command(POSTERN, args), b"")
    }

    pub fn run(&self, command: &mut Command, input: &[u8]) -> Output {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        Output {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            bytes: output.stdout,
            top: self.path().display().to_string(),
        }
    }

    /// Waits for a file at the top of the world.
    #[track_caller]
    pub fn await_file(&self, name: &str) {
        wait_until(|| self.path().join(name).exists());
    }

    /// `name` is as `kill` takes it, such as `INT`.
    pub fn signal(&self, process: &Running, name: &str) {
        let arguments = ["-c", "kill -$0 $1", name, &process.0.id().to_string()];
        self.run(&mut self.command("sh", &arguments), b"").ok();
    }

    /// Starts `postern` with these arguments as a stdio server, and shakes hands.
    pub fn mcp(&self, args: &[&str]) -> Mcp {
        Mcp::connect(&mut self.command(POSTERN, args), "2025-11-25")
    }
}

/// How a program ended. Its `Display` suits an inline snapshot.
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Stdout as it came.
    pub bytes: Vec<u8>,
    top: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self}");
        self
    }

    /// Checks the exit code, and that stderr says `words`.
    #[track_caller]
    pub fn fails(self, code: i32, words: &str) -> Self {
        assert!(
            self.code == Some(code) && self.stderr.contains(words),
            "expected exit {code} and {words:?}:\n{self}"
        );
        self
    }

    /// As it is displayed, with a word in place of each time, age, address and token.
    pub fn steady(&self) -> String {
        let patterns = [
            (r"\d{4}-\d\d-\d\d \d\d:\d\d", "TIME"),
            (r"just now|\d+ minutes? ago", "AGE"),
            (r"127\.0\.0\.1:\d+", "ADDRESS"),
            (r"pstn_[0-9a-f]{48}", "TOKEN"),
        ];
        patterns.into_iter().fold(self.to_string(), |text, (pattern, word)| {
            regex::Regex::new(pattern).unwrap().replace_all(&text, word).into_owned()
        })
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                write!(formatter, "--- {name}\n{}", text.replace(&self.top, "$TOP"))?;
            }
        }
        write!(formatter, "--- exit {}", self.code.unwrap_or(-1))
    }
}

/// A child that is ended when the test is.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The limit is only there so that a broken test ends.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether any process has this as its last argument.
#[cfg(target_os = "linux")]
pub fn has_process(last_argument: &str) -> bool {
    let ending = format!("\0{last_argument}\0");
    let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes.any(|process| {
        std::fs::read(process.path().join("cmdline"))
            .is_ok_and(|words| words.ends_with(ending.as_bytes()))
    })
}

/// `text` after a byte order mark, in UTF-8 and in both byte orders of UTF-16.
pub fn marked_forms(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    [marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}
