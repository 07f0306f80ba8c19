//! HTTP servers that end their session, and say so with a 404.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use postern_probe::{Connection, Endpoint, Object, Options, Target};
use serde_json::{Value, json};

use super::web::{WebServer, reply};
use super::{mcp, script, step_fails};
use crate::support::World;

const WARNING: &str = "the server has ended its session, so a new one is started";

/// What a message does to the server, given its method and the number of the current session.
type Behaviour = fn(&str, usize) -> Effect;

enum Effect {
    None,
    /// The session has ended by the time that the message arrives.
    EndSession,
    /// The message is answered with this status and this JSON-RPC error code, and the session goes on.
    Refuse(StatusCode, i32),
    /// The message is answered with a 404, its own id and this error code, and the session goes on.
    NotFound(i32),
}

#[derive(Default)]
struct State {
    sessions_started: usize,
    is_session_open: bool,
    /// The method of each POST, after the session that it names.
    log: Vec<String>,
}

struct Server {
    web: WebServer,
    state: Arc<Mutex<State>>,
}

impl Server {
    fn start(behaviour: Behaviour) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let handler = async move |headers: HeaderMap, body: String| {
            shared.lock().unwrap().answer(behaviour, &headers, &body)
        };
        Self { web: WebServer::start(Router::new().route("/mcp", post(handler))), state }
    }

    fn url(&self) -> String {
        self.web.url("mcp")
    }

    fn log(&self) -> Vec<String> {
        self.state.lock().unwrap().log.clone()
    }

    fn sessions_started(&self) -> usize {
        self.state.lock().unwrap().sessions_started
    }
}

impl State {
    fn answer(&mut self, behaviour: Behaviour, headers: &HeaderMap, body: &str) -> Response {
        let request: Value = serde_json::from_str(body).unwrap_or_default();
        let method = request["method"].as_str().unwrap_or("malformed");
        let session = headers.get("mcp-session-id").map_or("-", |id| id.to_str().unwrap());
        self.log.push(format!("{session} {method}"));

        match behaviour(method, self.sessions_started) {
            Effect::None => {}
            Effect::EndSession => self.is_session_open = false,
            Effect::Refuse(status, code) => return refusal(status, code, &Value::Null),
            Effect::NotFound(code) => return refusal(StatusCode::NOT_FOUND, code, &request["id"]),
        }
        if method == "initialize" && session == "-" {
            return self.start_session(&request);
        }
        if !self.is_session_open || session != self.session_id() {
            return refusal(StatusCode::NOT_FOUND, -32001, &Value::Null);
        }
        match method {
            "tools/list" => {
                let tool = json!({"name": "session", "description": "Names it.", "inputSchema": {"type": "object"}});
                reply(&request, json!({"tools": [tool]}))
            }
            "tools/call" => {
                reply(&request, json!({"content": [{"type": "text", "text": session}]}))
            }
            _ if request.get("id").is_some() => reply(&request, json!({})),
            _ => StatusCode::ACCEPTED.into_response(),
        }
    }

    fn start_session(&mut self, request: &Value) -> Response {
        self.sessions_started += 1;
        self.is_session_open = true;
        let result = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}, "logging": {}},
            "serverInfo": {"name": "forgetful", "version": "1"},
        });
        ([("mcp-session-id", self.session_id())], reply(request, result)).into_response()
    }

    fn session_id(&self) -> String {
        format!("s{}", self.sessions_started)
    }
}

fn refusal(status: StatusCode, code: i32, id: &Value) -> Response {
    let reply = json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "no"}});
    (status, reply.to_string()).into_response()
}

fn ends_first_session_at_a_call(method: &str, session: usize) -> Effect {
    if method == "tools/call" && session == 1 { Effect::EndSession } else { Effect::None }
}

#[test]
fn ended_session_is_replaced_and_the_call_is_sent_again() {
    let server = Server::start(ends_first_session_at_a_call);
    let output = mcp(&World::new(), &["call", "session"], &["--url", &server.url()]).ok();
    assert_eq!(output.stdout, "s2\n");
    assert!(output.stderr.contains(WARNING), "{output}");
    insta::assert_snapshot!(server.log().join("\n"), @r"
    - initialize
    s1 notifications/initialized
    s1 logging/setLevel
    s1 tools/list
    s1 tools/call
    - initialize
    s2 notifications/initialized
    s2 logging/setLevel
    s2 tools/call
    ");
}

#[test]
fn session_that_ends_during_the_handshake_is_replaced() {
    let server = Server::start(|method, session| match (method, session) {
        ("notifications/initialized", 1) => Effect::EndSession,
        _ => Effect::None,
    });
    let output = mcp(&World::new(), &["call", "session"], &["--url", &server.url()]).ok();
    assert_eq!(output.stdout, "s2\n");
}

#[test]
fn new_session_has_the_subscriptions_of_the_old_one() {
    let server = Server::start(ends_first_session_at_a_call);
    let text = r#"[[step]]
        call = "session"
        notification = { method = "notifications/resources/updated", params.uri = "note:a" }"#;
    // This server never sends the notification, so only its log tells.
    script(&World::new(), text, &["--timeout", "1s"], &["--url", &server.url()]);
    let last_requests = ["s2 resources/subscribe".to_owned(), "s2 tools/call".to_owned()];
    assert!(server.log().ends_with(&last_requests), "{:?}", server.log());
}

#[test]
fn raw_line_is_sent_again_in_a_new_session() {
    let server = Server::start(ends_first_session_at_a_call);
    let text = r#"[[step]]
        raw = '{"jsonrpc":"2.0","id":"mine","method":"tools/call"}'
        expect.result.content = [{ text = "s2" }]"#;
    script(&World::new(), text, &[], &["--url", &server.url()]).ok();
}

#[test]
fn second_ended_session_fails_even_a_step_that_expects_an_error() {
    let server = Server::start(|method, _| match method {
        "tools/call" => Effect::EndSession,
        _ => Effect::None,
    });
    let text = "[[step]]\ncall = 'session'\nerror = true";
    let output = script(&World::new(), text, &[], &["--url", &server.url()]);
    step_fails(output, "the server has ended its session (HTTP 404)");
    assert_eq!(server.sessions_started(), 2);
}

#[test]
fn refusal_of_the_new_session_is_not_the_error_that_a_step_expects() {
    let server = Server::start(|method, session| match (method, session) {
        ("ping", _) => Effect::EndSession,
        ("initialize", 1) => Effect::Refuse(StatusCode::SERVICE_UNAVAILABLE, -32000),
        _ => Effect::None,
    });
    let text = "[[step]]\nrequest = 'ping'\nerror = true";
    let output = script(&World::new(), text, &[], &["--url", &server.url()]);
    step_fails(output, "the server refused initialize");
}

#[test]
fn session_that_a_script_opened_itself_is_not_replaced() {
    let server = Server::start(ends_first_session_at_a_call);
    let text = "handshake = false\n[[step]]\nrequest = 'initialize'\n[[step]]\ncall = 'session'";
    let output = script(&World::new(), text, &[], &["--url", &server.url()]);
    step_fails(output, "the server has ended its session");
    assert_eq!(server.sessions_started(), 1);
}

#[test]
fn unknown_method_that_is_answered_with_404_keeps_the_session() {
    let server = Server::start(|method, _| match method {
        "no/such" => Effect::Refuse(StatusCode::NOT_FOUND, -32601),
        _ => Effect::None,
    });
    let text = "[[step]]\nrequest = 'no/such'\nerror = true\nexpect.code = -32601";
    script(&World::new(), text, &[], &["--url", &server.url()]).ok();
    assert_eq!(server.sessions_started(), 1);
}

#[test]
fn call_that_is_itself_refused_with_404_is_sent_only_once() {
    let server = Server::start(|method, _| match method {
        "tools/call" => Effect::NotFound(-32002),
        _ => Effect::None,
    });
    let text = "[[step]]\ncall = 'session'\nerror = true\nexpect.code = -32002";
    script(&World::new(), text, &[], &["--url", &server.url()]).ok();
    assert_eq!(server.log().iter().filter(|line| line.ends_with("tools/call")).count(), 1);
}

#[test]
fn ended_session_is_replaced_although_its_404_has_the_id_of_the_request() {
    let server = Server::start(|method, session| match (method, session) {
        ("tools/call", 1) => Effect::NotFound(-32001),
        _ => Effect::None,
    });
    let output = mcp(&World::new(), &["call", "session"], &["--url", &server.url()]).ok();
    assert_eq!(output.stdout, "s2\n");
}

#[test]
fn step_fails_if_an_earlier_raw_line_has_ended_the_session() {
    let server = Server::start(ends_first_session_at_a_call);
    let text = r#"[[step]]
        raw = '{"jsonrpc":"2.0","id":"mine","method":"ping"}'
        [[step]]
        call = "session""#;
    let output = script(&World::new(), text, &[], &["--url", &server.url()]);
    step_fails(output, "the server has ended its session");
}

#[test]
fn check_finds_a_session_that_a_malformed_line_ends() {
    let server = Server::start(|method, _| match method {
        "malformed" => Effect::EndSession,
        _ => Effect::None,
    });
    let report = mcp(&World::new(), &["check", "--json"], &["--url", &server.url()]).json();
    assert_eq!(report["findings"][0]["code"], "malformed_line");
}

#[test]
fn concurrent_calls_share_one_new_session() {
    let server = Server::start(ends_first_session_at_a_call);
    let target = Target::Endpoint(Endpoint::new(&server.url()).unwrap());
    let results = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut connection = Connection::start(&target, Options::default()).unwrap();
        connection.handshake().await.unwrap();
        let tools = connection.tools().await.unwrap();
        let calls = (0..20).map(|_| connection.call(&tools[0], Object::new()));
        futures_util::future::try_join_all(calls).await.unwrap()
    });
    for result in results {
        assert_eq!(result.text(), "s2");
    }
    assert_eq!(server.sessions_started(), 2);
}
