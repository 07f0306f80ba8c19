//! The limits that connections, Git's routes and the MCP route have in common.

use std::time::Duration;

use axum::extract::Request;
use axum::http::header;

/// How long a client may keep silent, or leave a reply unread.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// The size that a request gives for its body, so that one over a limit can be refused without being read.
pub fn declared_size(request: &Request) -> Option<u64> {
    request.headers().get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}
