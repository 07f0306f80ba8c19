//! The HTTP listener: connections, TLS, routes, and stopping without cutting a landing short.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use postern_relay::{Agent, Code, Relay};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tower_http::timeout::TimeoutBody;

use super::address::PublicUrl;
use super::connections::{Connection, Connections};
use crate::error::{Context, Error, Result};
use crate::settings::Limits;
use crate::tools::Server;
use crate::turns::Turns;
use crate::{signals, terminal};

/// How long a client may keep silent, or leave a reply unread.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// How long replies get to reach their clients after Ctrl-C. A landing gets as long as it takes.
const FAREWELL: Duration = Duration::from_secs(10);
/// Each may hold a whole message in memory. The rest wait their turn.
const MOST_MCP_REQUESTS: usize = 64;

pub struct Site {
    pub relay: Arc<Relay>,
    pub mcp: Server,
    pub limits: Limits,
    pub address: SocketAddr,
    pub public_url: Option<PublicUrl>,
}

impl Site {
    /// Git shows the text of a failed reply.
    pub fn refusal(&self, error: postern_relay::Error) -> Response {
        let has_moved = matches!(error, postern_relay::Error::Moved { .. });
        let problem = self.relay.disclose(error);
        let status = match problem.code {
            _ if has_moved => StatusCode::SERVICE_UNAVAILABLE,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Code::Locked => StatusCode::SERVICE_UNAVAILABLE,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, format!("{problem}\nhint: {}\n", problem.hint)).into_response()
    }
}

pub fn load_tls(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain =
        chain.context(format!("cannot read a PEM certificate from {}", certificate.display()))?;
    let secret = PrivateKeyDer::from_pem_file(key)
        .context(format!("cannot read an unencrypted PEM key from {}", key.display()))?;
    let builder = rustls::ServerConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ));
    let builder = builder.with_safe_default_protocol_versions().context("cannot set up TLS")?;
    let config = builder.with_no_client_auth().with_single_cert(chain, secret);
    let config = config.context(format!(
        "{} and {} are not a certificate and its key",
        certificate.display(),
        key.display()
    ))?;
    Ok(TlsAcceptor::from(Arc::new(config)))
}

/// Listens for Ctrl-C from now on, and serves once it is awaited.
pub fn serve(
    listener: std::net::TcpListener,
    tls: Option<TlsAcceptor>,
    site: Site,
) -> Result<impl Future<Output = Result<()>>> {
    signals::listen()?;
    let listener =
        listener.set_nonblocking(true).and_then(|()| tokio::net::TcpListener::from_std(listener));
    let listener = listener.context("cannot listen")?;
    let stopping = CancellationToken::new();
    let (connections, tokens) = (Connections::new(), site.relay.repository().tokens());
    let router = router(Arc::new(site), stopping.clone());
    Ok(async move {
        let shutdown = GracefulShutdown::new();
        tokio::select! {
            () = accept(&listener, tls, router, &connections, &shutdown) => {}
            () = connections.end_revoked(tokens) => {}
            () = signals::interrupted() => {}
        }
        drop(listener);
        terminal::note("Stopping, once anything that is landing has landed.");
        stopping.cancel();
        tokio::select! {
            _ = timeout(FAREWELL, shutdown.shutdown()) => Ok(()),
            () = signals::insisted() => Err(Error::failed("interrupted before every reply was sent")),
        }
    })
}

async fn accept(
    listener: &tokio::net::TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
    connections: &Arc<Connections>,
    shutdown: &GracefulShutdown,
) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely there are no file descriptors left, for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        // With megabytes queued, a client that reads slowly would seem for minutes to be reading nothing.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(256 << 10);
        let connection = Arc::new(connections.admit().await);
        let (tls, router, watcher) = (tls.clone(), router.clone(), shutdown.watcher());
        tokio::spawn(connection.ended.clone().run_until_cancelled_owned(async move {
            let Some(tls) = tls else { return converse(stream, connection, router, watcher).await };
            if let Ok(Ok(stream)) = timeout(PATIENCE, tls.accept(stream)).await {
                converse(stream, connection, router, watcher).await;
            }
        }));
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    connection: Arc<Connection>,
    router: Router,
    watcher: Watcher,
) {
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(PATIENCE));
    let routes = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(Arc::clone(&connection));
        routes.call(request)
    });
    // A connection that fails concerns only its client.
    let _ = watcher.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service)).await;
}

fn router(site: Arc<Site>, stopping: CancellationToken) -> Router {
    let limit = site.limits.message;
    // The gate has checked Host and Origin. Python's client fails on a large event, so replies are plain JSON.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let config = config
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(limit.0 as usize);
    let server = site.mcp.clone();
    let service = StreamableHttpService::new(
        move || Ok(server.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let turns = Turns::new(MOST_MCP_REQUESTS);
    let mcp = move |Extension(agent): Extension<Agent>, request: Request| async move {
        let _turn = turns.take(&agent).await;
        let is_declared_too_large = declared_size(&request).is_some_and(|size| size > limit.0);
        let request = request.map(|body| TimeoutBody::new(PATIENCE, body));
        let response =
            if is_declared_too_large { None } else { Some(service.handle(request).await) };
        response.filter(|it| it.status() != StatusCode::PAYLOAD_TOO_LARGE).map(IntoResponse::into_response).unwrap_or_else(|| {
            let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": super::over_limit(limit)}});
            (StatusCode::PAYLOAD_TOO_LARGE, [(header::CONTENT_TYPE, "application/json")], error.to_string()).into_response()
        })
    };
    let repository = format!("/{}.git", site.relay.slug());
    let directions = format!("Git is at {repository}, and MCP at /mcp\n");
    Router::new()
        .route("/mcp", axum::routing::any(mcp))
        .nest(&repository, super::git::router(Arc::clone(&site), stopping))
        .fallback(async move || (StatusCode::NOT_FOUND, directions))
        .layer(axum::middleware::from_fn_with_state(site, super::gate::admit))
}

pub fn declared_size(request: &Request) -> Option<u64> {
    request.headers().get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}
