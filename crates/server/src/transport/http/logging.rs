//! A span and a line in the log for each request that the gate has let through.

use std::time::Instant;

use axum::Extension;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use postern_relay::Agent;
use tracing::{Instrument, Span, info, info_span};

/// A request is named by the route that it matched, since its own path and query could hold a secret.
pub async fn log_request(
    State(repository): State<Span>,
    Extension(agent): Extension<Agent>,
    mut request: Request,
    next: Next,
) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("none", MatchedPath::as_str);
    let span = info_span!(
        parent: &repository,
        "request",
        method = %format_args!("{:.7}", request.method().as_str()),
        %route,
        agent = %agent.name,
    );
    // An MCP tool runs on a task of rmcp's, which finds the span here.
    request.extensions_mut().insert(span.clone());
    let started = Instant::now();
    let response = next.run(request).instrument(span.clone()).await;
    info!(parent: &span, status = response.status().as_u16(), took = ?started.elapsed(), "answered");
    response
}
