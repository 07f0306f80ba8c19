//! One repository's routes: Git at `/NAME.git`, a task at `/NAME.git/task`, and MCP at `/mcp`.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use bytesize::ByteSize;
use postern_relay::Relay;
use tokio_util::sync::CancellationToken;

use super::{git, mcp, task};
use crate::tasks::TaskService;
use crate::tools::McpServer;

/// A repository to serve, with the tools and the limits that go with it.
pub struct SharedRepository {
    /// It has the relay too.
    pub tasks: Arc<TaskService>,
    pub mcp: McpServer,
    /// The size of one MCP request.
    pub message_limit: ByteSize,
}

/// Each repository has its own turns at limited work, so one that is stuck keeps no other waiting.
pub struct Routes {
    pub relay: Arc<Relay>,
    /// `/NAME.git`, which no other repository of the server has.
    pub git_path: String,
    /// It expects each request to carry the [`postern_relay::Agent`] that the gate found.
    pub router: Router,
}

impl Routes {
    pub fn new(repository: SharedRepository, stopping: CancellationToken) -> Self {
        let SharedRepository { tasks, mcp, message_limit } = repository;
        let relay = Arc::clone(&tasks.relay);
        let git_path = format!("/{}.git", relay.repository().slug());
        let directions =
            format!("Git is at {git_path}, your task at {git_path}/task, and MCP at /mcp\n");
        let router = Router::new()
            .route("/mcp", mcp::route(mcp, message_limit, stopping.clone()))
            .route(&format!("{git_path}/task"), task::route(Arc::clone(&tasks), stopping.clone()))
            .nest(&git_path, git::router(tasks, stopping))
            .fallback(async move || (StatusCode::NOT_FOUND, directions));
        Self { relay, git_path, router }
    }

    pub fn is_named_by(&self, path: &str) -> bool {
        path.strip_prefix(&self.git_path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}
