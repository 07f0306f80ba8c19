//! Event streams over HTTP that end early, or carry what this client doesn't know.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde_json::{Value, json};

use super::mcp;
use super::web::{WebServer, reply};
use crate::support::{Output, World};

const REPLY: &str =
    r#"{"jsonrpc":"2.0","id":3,"result":{"content":[{"type":"text","text":"Hello"}]}}"#;

fn events(text: &str) -> Response {
    ([("content-type", "text/event-stream")], text.replace("REPLY", REPLY)).into_response()
}

/// `first` answers the call. Each of `later` is an event's id, and the stream that resumes after it.
fn call(first: &'static str, later: &'static [(&str, &str)]) -> Output {
    let answer = async move |body: String| {
        let request: Value = serde_json::from_str(&body).unwrap();
        let result = match request["method"].as_str() {
            Some("initialize") => json!({"protocolVersion": "2025-11-25"}),
            Some("tools/list") => json!({"tools": [{"name": "hello"}]}),
            Some("tools/call") => return events(first),
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        reply(&request, result)
    };
    let resume = async move |headers: HeaderMap| {
        let stream = later
            .iter()
            .find(|(id, _)| headers.get("last-event-id").is_some_and(|last| last == id));
        stream.map_or(StatusCode::METHOD_NOT_ALLOWED.into_response(), |(_, text)| events(text))
    };
    let server = WebServer::start(Router::new().route("/mcp", post(answer).get(resume)));
    mcp(&World::new(), &["call", "hello", "--timeout", "3s", "--url", &server.url("mcp")], &[])
}

#[test]
fn unknown_repeated_and_bare_fields_are_passed_over() {
    assert_eq!(
        call("trace: 7f\nflag\nretry: soon\nid: 1\nid: 2\ndata: REPLY\n\n", &[]).ok().stdout,
        "Hello\n"
    );
}

#[test]
fn only_an_event_named_message_is_one() {
    call("event: ping\ndata: {\"error\":{}}\n\nevent: message\ndata: REPLY\n\n", &[]).ok();
    call("event: result\ndata: REPLY\n\n", &[]).fails(1, "ended without answering");
}

#[test]
fn stream_is_resumed_after_its_last_whole_event_as_often_as_it_ends() {
    let later = &[("a", "id: b\ndata:\n\nid: cut\ndata: {"), ("b", "data: REPLY\n\n")];
    assert_eq!(call("id: a\nretry: 20\ndata:\n\n", later).ok().stdout, "Hello\n");
}

#[test]
fn stream_that_cannot_be_resumed_or_never_answers_is_an_error() {
    call("data:\n\n", &[]).fails(1, "ended without answering");
    call("id: a\ndata:\n\n", &[]).fails(1, "would not resume it (HTTP 405");
    call("id: a\ndata:\n\n", &[("a", "")]).fails(1, "did not answer tools/call within 3s");
}
