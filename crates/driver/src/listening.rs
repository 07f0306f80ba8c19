//! Reading the agent's messages: opening a session step by step, answering its requests, and reporting the rest.

use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::event::Event;
use crate::last_words::LastWords;
use crate::outbox::Outbox;
use crate::updates::UpdateReader;

const PROTOCOL_VERSION: u64 = 1;
/// A longer message is skipped. An honest one of that size is only a tool's output.
const MAX_MESSAGE_SIZE: u64 = 4 << 20;
const MAX_ID_LENGTH: usize = 1000;
const SIGN_IN_NEEDED: i64 = -32000;
const NO_SUCH_METHOD: i64 = -32601;

pub const NO_PROMPT: u64 = 0;
pub const FIRST_PROMPT_ID: u64 = 4;

/// The session that is wanted.
pub struct Opening {
    /// Where the agent is to work, as it sees that.
    pub folder: String,
    /// One to take up, if the agent can. Otherwise it gets a new one.
    pub earlier_session: Option<String>,
    /// It is offered only to an agent that speaks MCP over HTTP.
    pub mcp_server: Option<McpServer>,
}

pub struct McpServer {
    pub url: String,
    pub token: String,
}

/// The request that awaits its answer. Its number is the request's id.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Initialize = 1,
    TakeUpSession = 2,
    NewSession = 3,
}

pub struct Listener {
    outbox: Outbox,
    opening: Opening,
    /// `None` once the session is open, or has failed to.
    step: Option<Step>,
    mcp_servers: Vec<Value>,
    open_prompt: Arc<AtomicU64>,
    updates: UpdateReader,
}

impl Listener {
    pub fn new(outbox: Outbox, opening: Opening, open_prompt: Arc<AtomicU64>) -> Self {
        Self {
            outbox,
            opening,
            step: None,
            mcp_servers: Vec::new(),
            open_prompt,
            updates: UpdateReader::default(),
        }
    }

    /// Returns when the output ends.
    pub fn listen(mut self, output: impl Read, last_words: &LastWords, on_event: &dyn Fn(Event)) {
        let client = json!({"name": "postern", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}, "clientInfo": client});
        self.ask(Step::Initialize, "initialize", params);

        let mut output = BufReader::new(output);
        loop {
            let mut line = Vec::new();
            let Ok(size @ 1..) =
                output.by_ref().take(MAX_MESSAGE_SIZE).read_until(b'\n', &mut line)
            else {
                return;
            };
            if size as u64 == MAX_MESSAGE_SIZE && !line.ends_with(b"\n") {
                let _ = output.skip_until(b'\n');
                continue;
            }
            match serde_json::from_slice::<Value>(&line) {
                Ok(message) if message.is_object() => {
                    self.receive(&message).into_iter().for_each(on_event)
                }
                _ => last_words.add(&line),
            }
        }
    }

    fn ask(&mut self, step: Step, method: &str, params: Value) {
        self.step = Some(step);
        self.outbox.send(json!({"id": step as u64, "method": method, "params": params}));
    }

    fn receive(&mut self, message: &Value) -> Option<Event> {
        let params = &message["params"];
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => {
                self.answer(id, method, params);
                None
            }
            // A session that is taken up replays its history, which is no news.
            (Some("session/update"), None) if self.step.is_none() => {
                self.updates.read(&params["update"])
            }
            (None, Some(id)) => self.receive_answer(id.as_u64()?, message),
            _ => None,
        }
    }

    /// Asking for permission is up to the agent, so it guards nothing. The sandbox does.
    fn answer(&self, id: &Value, method: &str, params: &Value) {
        let mut reply = json!({"id": id});
        if method == "session/request_permission" {
            reply["result"] = json!({"outcome": permission(&params["options"])});
        } else {
            reply["error"] =
                json!({"code": NO_SUCH_METHOD, "message": "Postern offers no such method"});
        }
        if reply.to_string().len() <= 3 * MAX_ID_LENGTH {
            self.outbox.send(reply);
        }
    }

    fn receive_answer(&mut self, id: u64, message: &Value) -> Option<Event> {
        let outcome = match message.get("error") {
            Some(error) if !error.is_null() => Err(error),
            _ => Ok(&message["result"]),
        };
        if let Some(step) = self.step.take_if(|step| *step as u64 == id) {
            return self.go_on_from(step, outcome);
        }
        let close =
            || self.open_prompt.compare_exchange(id, NO_PROMPT, Ordering::SeqCst, Ordering::SeqCst);
        if id == NO_PROMPT || close().is_err() {
            return None;
        }
        Some(match outcome {
            Ok(result) => {
                let reason = result["stopReason"].as_str().filter(|reason| *reason != "end_turn");
                Event::TurnEnded { cut_short: reason.map(|reason| format!("{reason:.40}")) }
            }
            Err(error) => failure(error),
        })
    }

    fn go_on_from(&mut self, step: Step, outcome: Result<&Value, &Value>) -> Option<Event> {
        match (step, outcome) {
            (Step::Initialize, Ok(result)) => return self.open_session(result),
            (Step::TakeUpSession, Ok(_)) => {
                let session = self.opening.earlier_session.take()?;
                return Some(Event::Opened { session, is_resumed: true });
            }
            (Step::TakeUpSession, Err(_)) => {
                self.ask(Step::NewSession, "session/new", self.session_params())
            }
            (Step::NewSession, Ok(result)) => {
                return Some(match result["sessionId"].as_str() {
                    Some(id) if id.len() <= MAX_ID_LENGTH => {
                        Event::Opened { session: id.to_owned(), is_resumed: false }
                    }
                    _ => plain_failure("it gave its session no usable id".to_owned()),
                });
            }
            (Step::Initialize | Step::NewSession, Err(error)) => return Some(failure(error)),
        }
        None
    }

    fn open_session(&mut self, initialized: &Value) -> Option<Event> {
        if let Some(version) = initialized["protocolVersion"].as_u64()
            && version != PROTOCOL_VERSION
        {
            return Some(plain_failure(format!(
                "it speaks version {version} of the Agent Client Protocol, and Postern speaks {PROTOCOL_VERSION}"
            )));
        }
        let capabilities = &initialized["agentCapabilities"];
        if let Some(server) = &self.opening.mcp_server
            && capabilities["mcpCapabilities"]["http"] == true
        {
            let header =
                json!({"name": "Authorization", "value": format!("Bearer {}", server.token)});
            self.mcp_servers.push(
                json!({"type": "http", "name": "postern", "url": server.url, "headers": [header]}),
            );
        }
        let mut params = self.session_params();
        let can_load = capabilities["loadSession"] == true;
        let can_resume = capabilities["sessionCapabilities"]["resume"].is_object();
        match &self.opening.earlier_session {
            Some(session) if can_load || can_resume => {
                params["sessionId"] = json!(session);
                let method = if can_load { "session/load" } else { "session/resume" };
                self.ask(Step::TakeUpSession, method, params);
            }
            _ => self.ask(Step::NewSession, "session/new", params),
        }
        None
    }

    fn session_params(&self) -> Value {
        json!({"cwd": self.opening.folder, "mcpServers": self.mcp_servers})
    }
}

fn permission(options: &Value) -> Value {
    for kind in ["allow_once", "allow_always"] {
        let mut offered = options.as_array().into_iter().flatten();
        if let Some(option) = offered.find(|option| option["kind"] == kind) {
            return json!({"outcome": "selected", "optionId": option["optionId"]});
        }
    }
    json!({"outcome": "cancelled"})
}

fn failure(error: &Value) -> Event {
    let mut message = error["message"].as_str().unwrap_or("it gave no reason").to_owned();
    if !error["data"].is_null() {
        message += &format!(": {}", error["data"]);
    }
    Event::Failed {
        message: format!("{message:.1000}"),
        needs_sign_in: error["code"] == SIGN_IN_NEEDED,
    }
}

fn plain_failure(message: String) -> Event {
    Event::Failed { message, needs_sign_in: false }
}
