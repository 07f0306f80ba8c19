//! One repository's routes: Git and LFS at `/NAME.git`, a task at `/NAME.git/task`, and MCP at `/mcp`.

use std::io;
use std::sync::Arc;

use axum::http::StatusCode;
use axum::{Router, middleware};
use bytesize::ByteSize;
use postern_relay::Relay;
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::CancellationToken;
use tracing::{Span, info_span};

use super::logging::log_request;
use super::transfers::Transfers;
use super::{git, lfs, mcp, task};
use crate::tasks::TaskService;
use crate::tools::McpServer;

/// How many threads one repository that hangs can keep.
const MAX_READERS: usize = 4;

/// A repository to serve, with the tools and the limits that go with it.
#[derive(Clone)]
pub struct SharedRepository {
    /// Git is at `/NAME.git`. It has only letters, digits, dots, dashes and underscores.
    pub name: String,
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
    /// It breaks off the requests that are waiting.
    pub stopping: CancellationToken,
    /// What is logged about the repository is logged within this.
    span: Span,
    readers: Arc<Semaphore>,
}

pub fn git_path(name: &str) -> String {
    format!("/{name}.git")
}

impl Routes {
    pub fn new(repository: SharedRepository, stopping: CancellationToken) -> Self {
        let SharedRepository { name, tasks, mcp, message_limit } = repository;
        let relay = Arc::clone(&tasks.relay);
        let span = info_span!(parent: None, "repository", %name);
        let git_path = git_path(&name);
        let directions =
            format!("Git is at {git_path}, your task at {git_path}/task, and MCP at /mcp\n");
        let transfers = Transfers::new(Arc::clone(&tasks), stopping.clone());
        let router = Router::new()
            .route("/mcp", mcp::route(mcp, message_limit, stopping.clone()))
            .route(&format!("{git_path}/task"), task::route(tasks, stopping.clone()))
            .nest(&format!("{git_path}/info/lfs"), lfs::router(transfers.clone()))
            .nest(&git_path, git::router(transfers))
            .fallback(async move || (StatusCode::NOT_FOUND, directions))
            .layer(middleware::from_fn_with_state(span.clone(), log_request));
        Self {
            relay,
            git_path,
            router,
            stopping,
            span,
            readers: Arc::new(Semaphore::new(MAX_READERS)),
        }
    }

    /// Runs a quick read of the repository's files on a thread of its own. If their disk hangs, that holds up neither the
    /// other repositories nor the end of the process.
    pub async fn read_apart<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Relay) -> T + Send + 'static,
    ) -> io::Result<T> {
        let permit = Arc::clone(&self.readers).acquire_owned().await;
        let relay = Arc::clone(&self.relay);
        let span = self.span.clone();
        let (sender, answer) = oneshot::channel();
        std::thread::Builder::new().spawn(move || {
            let _permit = permit;
            // The caller may have stopped waiting.
            let _ = sender.send(span.in_scope(|| read(&relay)));
        })?;
        answer.await.map_err(io::Error::other)
    }

    pub fn is_named_by(&self, path: &str) -> bool {
        path.strip_prefix(&self.git_path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}
