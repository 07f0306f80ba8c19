//! A span and a line in the log for each request, including those that are turned away.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use tracing::{Instrument, info, info_span};

/// A request is named by the route that it matched, less the first segment: that is the random path which keeps the
/// page's cookie from other servers. The request's own address may hold the key.
pub async fn log_request(request: Request, next: Next) -> Response {
    let matched = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let route = matched.splitn(3, '/').nth(2).unwrap_or("none");
    let span =
        info_span!("page", method = %format_args!("{:.7}", request.method().as_str()), %route);
    let started = Instant::now();
    let response = next.run(request).instrument(span.clone()).await;
    info!(parent: &span, status = response.status().as_u16(), took = ?started.elapsed(), "answered");
    response
}
