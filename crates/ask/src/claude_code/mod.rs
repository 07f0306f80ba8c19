//! The user's own Claude Code, which runs the loop itself. Postern watches its events, and ends it at a limit.
//!
//! It starts in an empty folder with no memory or built-in tools, and no settings but the provider's. It gets nothing to
//! go on with unless it reports exactly Postern's tools. Keys and tokens are never among its arguments.

mod provider;

use std::collections::HashMap;
use std::io::{Read, Seek, Write};
use std::process::Stdio;

use postern_probe::Program;
use postern_text::excerpt;
use serde_json::{Value, json};
use tempfile::{TempDir, TempPath};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::toolbox::TOOLS;
use crate::{Error, Ledger, Limits, REPLY_LIMIT, Result, SILENCE_LIMIT, Usage};
pub use provider::Provider;

const PREFIX: &str = "mcp__tracker__";
const FLAGS: [&str; 11] = [
    "-p",
    "--output-format",
    "stream-json",
    "--verbose",
    "--input-format",
    "stream-json",
    "--tools=",
    "--setting-sources=",
    "--strict-mcp-config",
    "--permission-mode=dontAsk",
    "--no-session-persistence",
];

pub(crate) struct Chat {
    /// Dropping it kills the program. The tracker server then sees its input end.
    _child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    stderr: std::fs::File,
    _folder: TempDir,
    _settings: Option<TempPath>,
    /// Sorted.
    tools: Vec<String>,
    is_isolated: bool,
    /// The ledger's place for each call that has no result yet.
    pending: HashMap<String, usize>,
}

impl Chat {
    pub fn start(
        model: Option<&str>,
        provider: &Provider,
        prompt: &str,
        server: Option<Program>,
        limits: Limits,
    ) -> Result<Self> {
        let (mut servers, mut tools) = (json!({}), Vec::new());
        if let Some(Program { path, args, .. }) = server {
            let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
            servers["tracker"] = json!({"command": path.to_string_lossy(), "args": args});
            tools.extend(TOOLS.map(|tool| format!("{PREFIX}{tool}")));
            tools.sort();
        }
        let folder = TempDir::new().map_err(Error::Program)?;
        let stderr = tempfile::tempfile().map_err(Error::Program)?;
        let settings = settings_file(provider).map_err(Error::Program)?;
        let mut child = Command::new(postern_text::locate("claude".as_ref()))
            .args(FLAGS)
            .args(["--mcp-config", &json!({"mcpServers": servers}).to_string()])
            .arg(format!("--allowedTools={}", tools.join(",")))
            .arg(format!("--system-prompt={prompt}"))
            .arg(format!("--max-turns={}", limits.turns))
            .args(model.map(|model| format!("--model={model}")))
            .args(settings.iter().flat_map(|path| ["--settings".as_ref(), path.as_os_str()]))
            .current_dir(&folder)
            .envs(provider.variables.iter().cloned())
            .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone().map_err(Error::Program)?)
            .kill_on_drop(true)
            .spawn()
            .map_err(Error::Program)?;
        Ok(Self {
            stdin: child.stdin.take().expect("stdin is piped"),
            stdout: BufReader::new(child.stdout.take().expect("stdout is piped")),
            _child: child,
            stderr,
            _folder: folder,
            _settings: settings,
            tools,
            is_isolated: false,
            pending: HashMap::new(),
        })
    }

    /// The model's next answer, after any calls that it makes.
    pub async fn say(&mut self, text: &str, ledger: &mut Ledger) -> Result<String> {
        ledger.check_room()?;
        // Without `client_composed`, an `@/path` in the text would read that file.
        let message = json!({
            "type": "user", "session_id": "", "message": {"role": "user", "content": text},
            "parent_tool_use_id": null, "client_composed": true,
        });
        let line = format!("{message}\n");
        let sent = tokio::time::timeout(SILENCE_LIMIT, self.stdin.write_all(line.as_bytes())).await;
        // If the program has ended, what it printed says more than a broken pipe.
        let _ = sent.map_err(|_| Error::Silent)?;

        let (before, mut last_id, mut stop) = (ledger.usage, Value::Null, Value::Null);
        loop {
            let event = self.event().await?;
            let message = &event["message"];
            match event["type"].as_str() {
                Some("system") if event["subtype"] == "init" => {
                    self.check_tools(&event["tools"])?
                }
                Some("assistant" | "user" | "result") if !self.is_isolated => {
                    check_result(&event, ledger.limits)?;
                    return Err(Error::NotIsolated("it did not list them".to_owned()));
                }
                Some("assistant") => {
                    // Each block of a message is an event of its own, with the same id and usage.
                    if message["id"].is_null() || message["id"] != last_id {
                        ledger.check_room()?;
                        ledger.usage = ledger.usage.plus(Usage::anthropic(&message["usage"]));
                    }
                    (last_id, stop) = (message["id"].clone(), message["stop_reason"].clone());
                    self.note_calls(message, ledger)?;
                }
                Some("user") => self.note_results(message, ledger),
                Some("result") => {
                    if event["usage"].is_object() {
                        let seen = ledger.usage.turns - before.turns;
                        let turns = event["num_turns"].as_u64().unwrap_or(seen);
                        ledger.usage =
                            before.plus(Usage { turns, ..Usage::anthropic(&event["usage"]) });
                    }
                    ledger.usage.estimated_cost_usd = event["total_cost_usd"].as_f64();
                    check_result(&event, ledger.limits)?;
                    Error::check_stop(event["stop_reason"].as_str().or(stop.as_str()))?;
                    return Ok(event["result"].as_str().unwrap_or_default().to_owned());
                }
                _ => {}
            }
        }
    }

    /// `null` for a line that isn't JSON.
    async fn event(&mut self) -> Result<Value> {
        let (mut line, mut limited) = (Vec::new(), (&mut self.stdout).take(REPLY_LIMIT as u64));
        let read = tokio::time::timeout(SILENCE_LIMIT, limited.read_until(b'\n', &mut line)).await;
        match read.map_err(|_| Error::Silent)?.map_err(Error::Program)? {
            0 => {
                self.stderr.rewind().map_err(Error::Program)?;
                (&self.stderr).take(4096).read_to_end(&mut line).map_err(Error::Program)?;
                let said = format!("it ended with no answer. {}", String::from_utf8_lossy(&line));
                Err(Error::ClaudeCode(excerpt(&said, 500)))
            }
            REPLY_LIMIT => Err(Error::TooLarge),
            _ => Ok(serde_json::from_slice(&line).unwrap_or_default()),
        }
    }

    fn check_tools(&mut self, listed: &Value) -> Result<()> {
        let mut names = serde_json::from_value::<Vec<String>>(listed.clone()).ok();
        names.iter_mut().for_each(|names| names.sort());
        if names.as_ref() != Some(&self.tools) {
            return Err(Error::NotIsolated(format!(
                "it has {}",
                excerpt(&listed.to_string(), 300)
            )));
        }
        self.is_isolated = true;
        Ok(())
    }

    fn note_calls(&mut self, message: &Value, ledger: &mut Ledger) -> Result<()> {
        for call in blocks(message, "tool_use") {
            let name = call["name"].as_str().unwrap_or_default();
            let place = ledger.begin(name.strip_prefix(PREFIX).unwrap_or(name), &call["input"])?;
            self.pending.insert(call["id"].to_string(), place);
        }
        Ok(())
    }

    fn note_results(&mut self, message: &Value, ledger: &mut Ledger) {
        for result in blocks(message, "tool_result") {
            let Some(place) = self.pending.remove(&result["tool_use_id"].to_string()) else {
                continue;
            };
            let first = blocks(result, "text").find_map(|block| block["text"].as_str());
            let text = result["content"].as_str().or(first).unwrap_or_default();
            ledger.finish(place, text, result["is_error"] == true);
        }
    }
}

/// The provider's settings, if there are any, in a file that only the user can read. A helper's command may hold a key.
fn settings_file(provider: &Provider) -> std::io::Result<Option<TempPath>> {
    if provider.settings.is_empty() {
        return Ok(None);
    }
    let mut file = tempfile::Builder::new().suffix(".json").tempfile()?;
    file.write_all(json!(provider.settings).to_string().as_bytes())?;
    Ok(Some(file.into_temp_path()))
}

fn blocks<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    message["content"].as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

/// A failure of the API is a `success` with `is_error` set.
fn check_result(event: &Value, limits: Limits) -> Result<()> {
    match event["subtype"].as_str() {
        Some("error_max_turns") => Err(Error::Turns(limits.turns)),
        Some(kind) if kind != "success" || event["is_error"] == true => {
            let said = event["result"].as_str().or(event["errors"][0].as_str());
            Err(Error::ClaudeCode(excerpt(said.unwrap_or(kind), 500)))
        }
        _ => Ok(()),
    }
}
