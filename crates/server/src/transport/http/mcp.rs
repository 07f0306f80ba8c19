//! The MCP route: Streamable HTTP, without sessions.

use std::sync::{Arc, Mutex, PoisonError};

use axum::Extension;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use bytesize::ByteSize;
use postern_relay::Agent;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tower_http::timeout::TimeoutBody;

use super::limits::{IDLE_TIMEOUT, declared_size};
use crate::tools::McpServer;
use crate::transport::over_limit;
use crate::turns::Turns;
use crate::waiting::Waiting;

/// How many requests are handled at once, since each may hold a whole message in memory. The rest wait their turn.
const MAX_CONCURRENT_REQUESTS: usize = 64;
/// A larger request keeps its turn while it waits, since it keeps its memory.
const MAX_SIZE_TO_STEP_ASIDE: u64 = 16 << 10;

pub fn route(
    server: McpServer,
    message_limit: ByteSize,
    stopping: CancellationToken,
) -> MethodRouter {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        // Python's client fails on a large server-sent event, so replies are plain JSON.
        .with_json_response(true)
        // The gate has already checked Host and Origin.
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(message_limit.0 as usize);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    let turns = Turns::new(MAX_CONCURRENT_REQUESTS);
    any(move |Extension(agent): Extension<Agent>, mut request: Request| async move {
        let turn = Arc::new(Mutex::new(Some(turns.take(&agent).await)));
        let size = declared_size(&request);
        if size.is_some_and(|size| size > message_limit.0) {
            return too_large(message_limit);
        }
        let is_small = size.is_some_and(|size| size <= MAX_SIZE_TO_STEP_ASIDE);
        let held_turn = Arc::downgrade(&turn);
        let step_aside = move || {
            if is_small && let Some(turn) = held_turn.upgrade() {
                *turn.lock().unwrap_or_else(PoisonError::into_inner) = None;
            }
        };
        let ended = stopping.child_token();
        let _ends_with_the_request = ended.clone().drop_guard();
        request.extensions_mut().insert(Waiting { step_aside: Arc::new(step_aside), ended });
        let response =
            service.handle(request.map(|body| TimeoutBody::new(IDLE_TIMEOUT, body))).await;
        match response.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(message_limit),
            _ => response.into_response(),
        }
    })
}

fn too_large(limit: ByteSize) -> Response {
    let error = json!({"code": -32600, "message": over_limit(limit)});
    let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
    (StatusCode::PAYLOAD_TOO_LARGE, [(header::CONTENT_TYPE, "application/json")], body)
        .into_response()
}
