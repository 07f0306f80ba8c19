//! A loopback HTTP server for a test's own routes.

use axum::Router;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

/// It serves until it is dropped.
pub struct WebServer {
    /// Such as `http://127.0.0.1:4567`.
    pub origin: String,
    _runtime: Runtime,
}

impl WebServer {
    pub fn start(routes: Router) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { origin, _runtime: runtime }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.origin)
    }
}

/// Answers `request` with `result`, as plain JSON.
pub fn reply(request: &Value, result: Value) -> Response {
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string().into_response()
}
