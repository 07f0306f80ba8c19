//! A model that follows a script, in any wire format. Like a real server, it refuses a history that was changed.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::{Value, json};

use crate::support::World;

pub const KEY: &str = "made-up-key-0123";

#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    Anthropic,
    /// Chat completions.
    OpenAi,
    Responses,
}

#[derive(Clone)]
pub enum Step {
    Say(&'static str),
    /// Arguments that are a string are sent as they are.
    Calls(Vec<(&'static str, Value)>),
    /// Some text, and a stop reason for each format.
    Stop(&'static str, &'static str),
    Status(u16, Vec<(&'static str, &'static str)>),
    Raw(Value),
}

pub struct Model {
    pub url: String,
    wire: Wire,
    requests: Arc<Mutex<Vec<(HeaderMap, Value)>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Model {
    /// The script's last step repeats.
    pub fn new(wire: Wire, script: impl IntoIterator<Item = Step>) -> Self {
        let script = Vec::from_iter(script);
        let requests = Arc::<Mutex<Vec<(HeaderMap, Value)>>>::default();
        let log = Arc::clone(&requests);
        let handler = move |uri: Uri, headers: HeaderMap, body: String| async move {
            let (mut log, body) = (log.lock().unwrap(), serde_json::from_str(&body).unwrap());
            let path = match wire {
                Wire::Anthropic => "/v1/messages",
                Wire::OpenAi => "/v1/chat/completions",
                Wire::Responses => "/v1/responses",
            };
            if uri.path() != path || log.last().is_some_and(|(_, last)| !extends(last, &body)) {
                return (StatusCode::BAD_REQUEST, "wrong path, or changed history").into_response();
            }
            log.push((headers, body));
            reply(wire, &script[log.len().min(script.len()) - 1], log.len())
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, wire, requests, _runtime: runtime }
    }

    pub fn configure(&self, world: World) -> World {
        match self.wire {
            Wire::Anthropic => {
                world.with("ANTHROPIC_BASE_URL", &self.url).with("ANTHROPIC_API_KEY", KEY)
            }
            Wire::OpenAi => world.with("OPENAI_BASE_URL", format!("{}/v1", self.url)),
            Wire::Responses => world
                .with("OPENAI_BASE_URL", format!("{}/v1", self.url))
                .with("POSTERN_OPENAI_API", "responses"),
        }
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    pub fn last(&self) -> (HeaderMap, Value) {
        self.requests.lock().unwrap().last().unwrap().clone()
    }

    /// Each tool result that the model has been given: its call's id, its text, and whether it is an error.
    pub fn results(&self) -> Vec<(String, String, bool)> {
        let (body, text) = (self.last().1, |value: &Value| value.as_str().unwrap().to_owned());
        let mut results = Vec::new();
        for message in history(&body) {
            for (id, content) in [("tool_call_id", "content"), ("call_id", "output")] {
                if let (Some(id), Some(content)) = (message[id].as_str(), message[content].as_str())
                {
                    results.push((
                        id.to_owned(),
                        content.to_owned(),
                        content.starts_with("Error: "),
                    ));
                }
            }
            let blocks = message["content"].as_array().into_iter().flatten();
            for it in blocks.filter(|block| block["type"] == "tool_result") {
                results.push((
                    text(&it["tool_use_id"]),
                    text(&it["content"]),
                    it["is_error"] == true,
                ));
            }
        }
        results
    }
}

fn history(body: &Value) -> &[Value] {
    body["messages"].as_array().or(body["input"].as_array()).unwrap()
}

fn extends(earlier: &Value, later: &Value) -> bool {
    history(later).starts_with(history(earlier))
        && ["system", "instructions", "tools"].iter().all(|field| earlier[field] == later[field])
}

fn reply(wire: Wire, step: &Step, turn: usize) -> Response {
    let (text, calls, stops) = match step {
        Step::Raw(body) => return body.to_string().into_response(),
        Step::Status(status, headers) => {
            let body = json!({"error": {"message": format!("Not now, {KEY}")}}).to_string();
            let status = StatusCode::from_u16(*status).unwrap();
            return (status, AppendHeaders(headers.clone()), body).into_response();
        }
        Step::Say(text) => (*text, &[][..], ("end_turn", "stop")),
        Step::Calls(calls) => ("Let me look.", &calls[..], ("tool_use", "tool_calls")),
        Step::Stop(anthropic, openai) => ("## Done\n\nIn July", &[][..], (*anthropic, *openai)),
    };
    let calls = calls.iter().enumerate().map(|(at, call)| (format!("c{turn}-{at}"), call));
    let arguments = |input: &Value| input.as_str().map_or_else(|| input.to_string(), str::to_owned);
    let body = match wire {
        Wire::Anthropic => {
            let calls = calls.map(|(id, (name, input))| json!({"type": "tool_use", "id": id, "name": name, "input": input}));
            let content =
                Vec::from_iter([json!({"type": "text", "text": text})].into_iter().chain(calls));
            let usage =
                json!({"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100});
            json!({"content": content, "stop_reason": stops.0, "usage": usage})
        }
        Wire::OpenAi => {
            let calls = calls.map(|(id, (name, input))| {
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments(input)}})
            });
            let message =
                json!({"role": "assistant", "content": text, "tool_calls": Vec::from_iter(calls)});
            let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
            json!({"choices": [{"message": message, "finish_reason": stops.1}], "usage": usage})
        }
        Wire::Responses => {
            let calls = calls.map(|(id, (name, input))| {
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments(input)})
            });
            let content = json!([{"type": "output_text", "text": text}]);
            let message = json!({"type": "message", "role": "assistant", "content": content});
            let output = Vec::from_iter([message].into_iter().chain(calls));
            let (status, details) = match stops.1 {
                "stop" | "tool_calls" => ("completed", Value::Null),
                "length" => ("incomplete", json!({"reason": "max_output_tokens"})),
                reason => ("incomplete", json!({"reason": reason})),
            };
            let usage = json!({"input_tokens": 1000, "output_tokens": 100});
            json!({"status": status, "incomplete_details": details, "error": null, "output": output, "usage": usage})
        }
    };
    body.to_string().into_response()
}
