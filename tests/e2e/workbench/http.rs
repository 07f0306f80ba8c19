//! Streamable HTTP, against a loopback server that wants a token and a session, and answers in events.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use serde_json::{Value, json};

use super::mcp;
use super::web::WebServer;
use crate::support::World;

const TOKEN: &str = "Authorization: Bearer sesame";

struct Server {
    web: WebServer,
    sessions_closed: Arc<AtomicUsize>,
}

fn serve(redirect_to: &str) -> Server {
    let sessions_closed = Arc::new(AtomicUsize::new(0));
    let closed = Arc::clone(&sessions_closed);
    let close = async move || _ = closed.fetch_add(1, Ordering::SeqCst);
    let routes = Router::new()
        .route("/mcp", post(answer).delete(close))
        .route("/moved", post(Redirect::temporary(redirect_to)))
        .route("/muddled", post(r#"{"jsonrpc":"2.0","id":77,"result":{}}"#))
        .route(
            "/bare",
            post(([("content-type", "text/event-stream")], "data: {\"id\":1,\"result\":{}}\n\n")),
        )
        .route("/stuck", post(std::future::pending::<()>));
    Server { web: WebServer::start(routes), sessions_closed }
}

async fn answer(headers: HeaderMap, body: String) -> Response {
    let has = |name: &str, value: &str| headers.get(name).is_some_and(|header| header == value);
    let request: Value = serde_json::from_str(&body).unwrap_or_default();
    let result = match request["method"].as_str() {
        _ if !has("authorization", "Bearer sesame") => {
            return StatusCode::UNAUTHORIZED.into_response();
        }
        Some("initialize") => {
            let info = json!({"name": "web", "version": "1"});
            json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info})
        }
        _ if !has("mcp-session-id", "s1") || !has("mcp-protocol-version", "2025-06-18") => {
            return StatusCode::BAD_REQUEST.into_response();
        }
        Some("tools/list") => {
            json!({"tools": [{"name": "hello", "description": "Greets.", "inputSchema": {"type": "object"}}]})
        }
        Some("tools/call") => json!({"content": [{"type": "text", "text": "Hello"}]}),
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    let log = json!({"jsonrpc": "2.0", "method": "notifications/message"});
    let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    let events =
        format!(": hi\r\n\r\nid: 1\r\ndata:\r\n\r\ndata: {log}\r\n\r\ndata: {reply}\r\n\r\n");
    ([("content-type", "text/event-stream"), ("mcp-session-id", "s1")], events).into_response()
}

#[test]
fn header_and_session_go_with_each_request_and_the_token_is_never_shown() {
    let server = serve("/mcp");
    let world = World::new();
    let flags = ["--url", &server.web.url("mcp"), "--header", TOKEN];
    let output = mcp(&world, &["call", "hello", "--trace"], &flags).ok();
    assert_eq!(output.stdout, "Hello\n");
    assert!(!output.stderr.contains("sesame"), "{output}");
    assert_eq!(server.sessions_closed.load(Ordering::SeqCst), 1);
    mcp(&world, &["check", "--strict"], &flags).ok();
}

#[test]
fn refusal_wrong_path_and_silence_each_name_the_next_step() {
    let server = serve("/mcp");
    let world = World::new();
    for (path, timeout, words) in [
        ("mcp", "30s", "--header"),
        ("other", "30s", "end in /mcp"),
        ("stuck", "200ms", "--timeout"),
    ] {
        mcp(&world, &["list", "--timeout", timeout, "--url", &server.web.url(path)], &[])
            .fails(1, words);
    }
}

#[test]
fn reply_that_a_host_would_drop_fails_the_check() {
    let server = serve("/mcp");
    for (path, words) in
        [("muddled", "does not have the request's id"), ("bare", "not JSON-RPC 2.0")]
    {
        let url = server.web.url(path);
        mcp(&World::new(), &["check", "--url", &url], &[]).fails(1, words);
    }
}

#[test]
fn redirect_is_followed_only_within_the_origin() {
    let near = serve("/mcp");
    let far = serve(&near.web.url("mcp"));
    let list = |server: &Server| {
        mcp(&World::new(), &["list", "-H", TOKEN, "--url", &server.web.url("moved")], &[])
    };
    list(&near).ok();
    list(&far).fails(1, "HTTP 307");
}

#[test]
fn editors_entry_gives_the_address_and_the_token() {
    let server = serve("/mcp");
    let world = World::new().with("KEY", "sesame").with("WEB", &server.web.origin);
    let entry = |field: &str, url: &str, token: &str| json!({field: url, "headers": {"Authorization": token}});
    for (client, file, text) in [
        (
            "vscode",
            ".vscode/mcp.json",
            json!({"servers": {"web": entry("url", "${env:WEB}/mcp", "Bearer ${env:KEY}")}})
                .to_string(),
        ),
        (
            "claude-code",
            ".mcp.json",
            json!({"mcpServers": {"web": entry("url", "${WEB}/${P:-mcp}", "Bearer ${KEY}")}})
                .to_string(),
        ),
        (
            "gemini",
            ".gemini/settings.json",
            json!({"mcpServers": {"web": entry("httpUrl", "$WEB/mcp", "Bearer $KEY")}}).to_string(),
        ),
        (
            "codex",
            "home/.codex/config.toml",
            format!(
                "[mcp_servers.web]\nurl = '{}/mcp'\nbearer_token_env_var = 'KEY'",
                server.web.origin
            ),
        ),
    ] {
        let path = world.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        let output =
            mcp(&world, &["call", "hello", "--server", "web", "--client", client], &[]).ok();
        assert_eq!(output.stdout, "Hello\n");
        assert!(output.stderr.contains(file), "{output}");
    }
}
