//! The HTTP listener: connections, TLS, routes, and stopping without cutting a landing short.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use postern_relay::{Code, Relay};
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
use crate::error::{Context, Error, Result};
use crate::settings::Limits;
use crate::terminal;
use crate::tools::Server;

/// How long a client may keep silent, or leave a reply unread.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// How long replies get to reach their clients after Ctrl-C. A landing gets as long as it takes.
const FAREWELL: Duration = Duration::from_secs(10);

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
        let problem = self.relay.disclose(error);
        let status = match problem.code {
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
    let interrupted = super::interrupted().context("cannot listen for signals")?;
    let listener =
        listener.set_nonblocking(true).and_then(|()| tokio::net::TcpListener::from_std(listener));
    let listener = listener.context("cannot listen")?;
    let stopping = CancellationToken::new();
    let router = router(Arc::new(site), stopping.clone());
    Ok(async move {
        let connections = GracefulShutdown::new();
        tokio::select! {
            () = accept(&listener, tls, router, &connections) => {}
            () = interrupted => {}
        }
        drop(listener);
        terminal::note("Stopping, once anything that is landing has landed.");
        stopping.cancel();
        let again = super::interrupted().context("cannot listen for signals")?;
        tokio::select! {
            _ = timeout(FAREWELL, connections.shutdown()) => Ok(()),
            () = again => Err(Error::failed("interrupted before every reply was sent")),
        }
    })
}

async fn accept(
    listener: &tokio::net::TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
    connections: &GracefulShutdown,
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
        let (tls, router, watcher) = (tls.clone(), router.clone(), connections.watcher());
        tokio::spawn(async move {
            let Some(tls) = tls else { return converse(stream, router, watcher).await };
            if let Ok(Ok(stream)) = timeout(PATIENCE, tls.accept(stream)).await {
                converse(stream, router, watcher).await;
            }
        });
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    router: Router,
    watcher: Watcher,
) {
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(PATIENCE));
    // A connection that fails concerns only its client.
    let _ = watcher
        .watch(
            http.serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router)),
        )
        .await;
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
    let mcp = move |request: Request| async move {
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
