//! A request that runs out of time is cancelled, in the way that its transport and era have.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use postern_probe::{Connection, Endpoint, Error, Object, Options, Protocol, Target};
use serde_json::{Value, json};

use super::web::{WebServer, reply};
use super::{home_made, mcp, script, step_fails};
use crate::support::World;

const STUCK_CALL: &str = "[[step]]\ncall = 'last'\ntimeout = '1s'";

/// What an HTTP server has seen happen to a call that it never answers.
#[derive(Debug, PartialEq)]
enum Seen {
    Call { id: Value },
    Disconnection,
    Cancellation { id: Value },
}

struct ReportDisconnection(Sender<Seen>);

impl Drop for ReportDisconnection {
    fn drop(&mut self) {
        let _ = self.0.send(Seen::Disconnection);
    }
}

/// Starts a server of both eras that answers neither a call nor the cancellation of one.
fn stuck_server() -> (WebServer, Receiver<Seen>) {
    let (report, seen) = mpsc::channel();
    let handler =
        async move |body: String| answer(report, serde_json::from_str(&body).unwrap()).await;
    (WebServer::start(Router::new().route("/mcp", post(handler))), seen)
}

async fn answer(report: Sender<Seen>, request: Value) -> Response {
    match request["method"].as_str().unwrap() {
        "initialize" => reply(&request, json!({"protocolVersion": "2025-11-25"})),
        "server/discover" => reply(&request, json!({"supportedVersions": ["2026-07-28"]})),
        "tools/list" => reply(&request, json!({"tools": [{"name": "last"}]})),
        "tools/call" => {
            report.send(Seen::Call { id: request["id"].clone() }).unwrap();
            let _guard = ReportDisconnection(report);
            std::future::pending().await
        }
        "notifications/cancelled" => {
            let id = request["params"]["requestId"].clone();
            report.send(Seen::Cancellation { id }).unwrap();
            std::future::pending().await
        }
        _ => StatusCode::ACCEPTED.into_response(),
    }
}

fn read_message(world: &World, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(world.path().join(file)).unwrap()).unwrap()
}

#[test]
fn server_on_stdio_is_sent_a_cancellation_of_the_call() {
    let world = World::new();
    step_fails(script(&world, STUCK_CALL, &[], &home_made("stuck")), "did not answer tools/call");
    let call = read_message(&world, "unanswered");
    let cancellation = read_message(&world, "cancelled");
    assert_eq!(
        cancellation["params"],
        json!({"requestId": call["id"], "reason": "no answer within 1s"})
    );
}

#[test]
fn raw_request_is_cancelled_by_its_own_id() {
    let world = World::new();
    let text = r#"[[step]]
        raw = '{"jsonrpc":"2.0","id":"mine","method":"tools/call"}'
        timeout = 0.2"#;
    step_fails(script(&world, text, &[], &home_made("stuck")), "did not answer");
    assert_eq!(read_message(&world, "cancelled")["params"]["requestId"], "mine");
}

#[test]
fn initialize_is_never_cancelled() {
    let silent_server = ["--", "sh", "-c", "cat >/dev/null; :"];
    let output = mcp(&World::new(), &["list", "--timeout", "200ms", "--trace"], &silent_server);
    assert!(!output.stderr.contains("notifications/cancelled"), "{output}");
    output.fails(1, "did not answer initialize");
}

#[test]
fn legacy_http_server_is_sent_a_cancellation_that_it_need_not_answer() {
    let (server, seen) = stuck_server();
    let output = script(&World::new(), STUCK_CALL, &[], &["--url", &server.url("mcp")]);
    step_fails(output, "did not answer tools/call");
    let Ok(Seen::Call { id }) = seen.try_recv() else { panic!("the tool was not called") };
    let afterwards: Vec<Seen> = seen.try_iter().collect();
    assert!(afterwards.contains(&Seen::Cancellation { id }), "{afterwards:?}");
}

#[test]
fn modern_http_server_has_the_calls_stream_closed_instead() {
    let (server, seen) = stuck_server();
    let target = Target::Endpoint(Endpoint::new(&server.url("mcp")).unwrap());
    let options = Options {
        protocol: Protocol::Modern,
        time_limit: Duration::from_secs(3),
        ..Options::default()
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    // The connection stays open, so that the end of a process isn't what closes the stream.
    let _connection = runtime.block_on(async {
        let mut connection = Connection::start(&target, options).unwrap();
        connection.handshake().await.unwrap();
        let tools = connection.tools().await.unwrap();
        let outcome = connection.call(&tools[0], Object::new()).await;
        assert!(matches!(outcome, Err(Error::TimedOut { .. })));
        connection
    });
    assert!(matches!(seen.try_recv(), Ok(Seen::Call { .. })));
    assert_eq!(seen.recv_timeout(Duration::from_secs(60)), Ok(Seen::Disconnection));
    assert_eq!(seen.try_recv().ok(), None);
}
