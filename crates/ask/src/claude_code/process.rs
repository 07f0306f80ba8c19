//! Starts Claude Code in isolation, and exchanges lines of JSON with it.
//!
//! The model will read text that strangers wrote. So the program starts in an empty folder, with no built-in tools, and
//! without the user's hooks, permissions, memory or MCP servers. Keys and tokens are never among its arguments, which
//! other users can see.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::Stdio;

use postern_probe::Program;
use postern_system::process::start_in_turn;
use postern_text::excerpt;
use serde_json::{Value, json};
use tempfile::{TempDir, TempPath};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::provider::Provider;
use crate::error::{Error, Result};
use crate::limits::{MAX_QUOTED_FAILURE_CHARS, MAX_REPLY_SIZE, SILENCE_TIMEOUT};
use crate::toolbox::TOOL_NAMES;

/// What Claude Code puts before the name of each tool of the server that it knows as `tracker`.
pub const TOOL_PREFIX: &str = "mcp__tracker__";
/// These make it read and write one JSON event on each line.
const STREAMING_FLAGS: [&str; 6] =
    ["-p", "--output-format", "stream-json", "--verbose", "--input-format", "stream-json"];
const ISOLATING_FLAGS: [&str; 5] = [
    "--tools=",
    "--setting-sources=",
    "--strict-mcp-config",
    "--permission-mode=dontAsk",
    "--no-session-persistence",
];
/// How much of the program's stderr is read, to say why it ended.
const MAX_STDERR_SIZE: u64 = 4096;

/// What Claude Code is started with.
pub(crate) struct Launch<'a> {
    pub model: Option<&'a str>,
    pub provider: &'a Provider,
    pub prompt: &'a str,
    /// The tracker server, which Claude Code starts itself. With none, the model has no tools.
    pub server: Option<&'a Program>,
    pub max_turns: u64,
}

impl Launch<'_> {
    /// Returns the tools that the model is to have, as Claude Code names them, in sorted order.
    pub fn tool_names(&self) -> Vec<String> {
        if self.server.is_none() {
            return Vec::new();
        }
        let mut names = TOOL_NAMES.map(|name| format!("{TOOL_PREFIX}{name}")).to_vec();
        names.sort();
        names
    }

    fn mcp_config(&self) -> Value {
        let mut servers = json!({});
        if let Some(server) = self.server {
            let args: Vec<_> = server.args.iter().map(|arg| arg.to_string_lossy()).collect();
            servers["tracker"] = json!({"command": server.path.to_string_lossy(), "args": args});
        }
        json!({"mcpServers": servers})
    }
}

pub struct Process {
    /// Dropping the child kills the program. The tracker server then sees its input end.
    _child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    /// A file, since a pipe that nobody reads would fill up and stop the program.
    stderr: File,
    _empty_folder: TempDir,
    _settings_file: Option<TempPath>,
}

impl Process {
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let empty_folder = TempDir::new()?;
        let stderr = tempfile::tempfile()?;
        let settings_file = write_settings(launch.provider)?;

        let mut command = Command::new(postern_text::locate("claude".as_ref()));
        command
            .args(STREAMING_FLAGS)
            .args(ISOLATING_FLAGS)
            .args(["--mcp-config", &launch.mcp_config().to_string()])
            .arg(format!("--allowedTools={}", launch.tool_names().join(",")))
            .arg(format!("--system-prompt={}", launch.prompt))
            .arg(format!("--max-turns={}", launch.max_turns));
        if let Some(model) = launch.model {
            command.arg(format!("--model={model}"));
        }
        if let Some(path) = &settings_file {
            command.arg("--settings").arg(path);
        }
        command
            .current_dir(&empty_folder)
            .envs(&launch.provider.variables)
            .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .kill_on_drop(true);
        let mut child = start_in_turn(|| command.spawn())?;

        Ok(Self {
            stdin: child.stdin.take().expect("stdin is piped"),
            stdout: BufReader::new(child.stdout.take().expect("stdout is piped")),
            _child: child,
            stderr,
            _empty_folder: empty_folder,
            _settings_file: settings_file,
        })
    }

    pub async fn send(&mut self, event: &Value) -> Result<()> {
        let line = format!("{event}\n");
        match timeout(SILENCE_TIMEOUT, self.stdin.write_all(line.as_bytes())).await {
            // A write fails if the program has ended. What it printed then says more than a broken pipe would.
            Ok(_written_or_not) => Ok(()),
            Err(_elapsed) => Err(Error::Silent),
        }
    }

    /// Returns the next event, or `null` for a line that isn't JSON. Fails if the program has ended.
    pub async fn next_event(&mut self) -> Result<Value> {
        let mut line = Vec::new();
        let mut stdout = (&mut self.stdout).take(MAX_REPLY_SIZE as u64);
        let Ok(read) = timeout(SILENCE_TIMEOUT, stdout.read_until(b'\n', &mut line)).await else {
            return Err(Error::Silent);
        };
        match read.map_err(Error::Program)? {
            0 => {
                let stderr = self.read_stderr().map_err(Error::Program)?;
                Err(Error::ClaudeCode(excerpt(
                    &format!("it ended with no answer. {stderr}"),
                    MAX_QUOTED_FAILURE_CHARS,
                )))
            }
            MAX_REPLY_SIZE => Err(Error::TooLarge),
            _ => Ok(serde_json::from_slice(&line).unwrap_or_default()),
        }
    }

    fn read_stderr(&mut self) -> io::Result<String> {
        let mut start = Vec::new();
        self.stderr.rewind()?;
        (&self.stderr).take(MAX_STDERR_SIZE).read_to_end(&mut start)?;
        Ok(String::from_utf8_lossy(&start).into_owned())
    }
}

/// Writes the provider's settings, if there are any, to a file that only the user can read. They may hold a key.
fn write_settings(provider: &Provider) -> io::Result<Option<TempPath>> {
    if provider.settings.is_empty() {
        return Ok(None);
    }
    let mut file = tempfile::Builder::new().suffix(".json").tempfile()?;
    file.write_all(json!(provider.settings).to_string().as_bytes())?;
    Ok(Some(file.into_temp_path()))
}
