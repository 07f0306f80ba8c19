//! The HTTP server: it takes connections from a listener or from anywhere else, and stops without cutting a landing
//! short.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::header::HOST;
use axum::response::{IntoResponse, Response};
use futures_util::future::join_all;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use postern_relay::{Relay, StandIn};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::{debug, info, warn};

use super::address::Hosts;
use super::connections::{Connection, Connections};
use super::gate::{Gate, SideRoute};
use super::limits::IDLE_TIMEOUT;
use super::roster::Roster;
use super::routes::Routes;
use super::tls::Tls;

/// How long replies get to reach their clients once the server is stopping.
const GRACE_PERIOD: Duration = Duration::from_secs(10);
/// Another process revokes tokens, so the server learns of it only by reading their file this often.
const TOKEN_CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub struct HttpServer {
    roster: Roster,
    tls: Option<Tls>,
    shutdown: GracefulShutdown,
    _token_checks: AbortOnDropHandle<()>,
}

impl HttpServer {
    /// Makes a server with no repository yet. Call it within a Tokio runtime, where it starts the task that ends the
    /// connections of revoked tokens.
    pub fn new(hosts: Hosts, tls: Option<Tls>) -> Self {
        Self::behind(Gate::new(hosts, None), tls)
    }

    /// As [`Self::new`], for connections that come through a tunnel, and so for one agent alone.
    pub fn for_tunnel(stand_in: StandIn, side_route: Option<SideRoute>) -> Self {
        let mut gate = Gate::new(Hosts::default(), Some(stand_in));
        gate.side_route = side_route;
        Self::behind(gate, None)
    }

    fn behind(gate: Gate, tls: Option<Tls>) -> Self {
        let gate = Arc::new(gate);
        let connections = Connections::new();
        let token_checks = tokio::spawn(check_tokens(Arc::clone(&gate), Arc::clone(&connections)));
        Self {
            roster: Roster { gate, connections, stopping: CancellationToken::new() },
            tls,
            shutdown: GracefulShutdown::new(),
            _token_checks: AbortOnDropHandle::new(token_checks),
        }
    }

    pub fn roster(&self) -> Roster {
        self.roster.clone()
    }

    /// Serves each connection that `listener` accepts. It never returns: drop the future to close the listener.
    pub async fn serve_listener(&self, listener: TcpListener) {
        let mut is_failing = false;
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    if !is_failing {
                        warn!(%error, "cannot accept connections; trying again until it works");
                    }
                    is_failing = true;
                    // Most likely the process has run out of file descriptors, and some will soon be free.
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            is_failing = false;
            let _ = stream.set_nodelay(true);
            // If the kernel queued megabytes, a slow reader would look idle for minutes and be cut off.
            #[cfg(target_os = "linux")]
            let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(256 << 10);
            self.serve_connection(stream).await;
        }
    }

    /// Serves one connection on a task of its own, inside TLS if the server has a certificate.
    ///
    /// It returns as soon as there is room for the connection, so a caller that awaits it before taking the next one
    /// stays within the limit on open connections.
    pub async fn serve_connection(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) {
        let connection = self.roster.connections.admit().await;
        let gate = Arc::clone(&self.roster.gate);
        let tls = self.tls.clone();
        let watcher = self.shutdown.watcher();
        tokio::spawn(connection.ended.clone().run_until_cancelled_owned(async move {
            let Some(Tls(acceptor)) = tls else {
                return answer_requests(stream, &connection, &gate, watcher, false).await;
            };
            match timeout(IDLE_TIMEOUT, acceptor.accept(stream)).await {
                Ok(Ok(stream)) => answer_requests(stream, &connection, &gate, watcher, true).await,
                Ok(Err(error)) => info!(%error, "a TLS handshake failed"),
                Err(_) => info!("a TLS handshake timed out"),
            }
        }));
    }

    /// Breaks off the transfers that are waiting for a client, and gives the other requests a while to be answered.
    /// A landing that has begun runs to its end on a blocking thread, however long that takes.
    pub async fn stop(self) {
        self.roster.stopping.cancel();
        if timeout(GRACE_PERIOD, self.shutdown.shutdown()).await.is_err() {
            warn!("stopping, although some replies have not reached their clients");
        }
    }
}

async fn check_tokens(gate: Arc<Gate>, connections: Arc<Connections>) {
    loop {
        connections.until_any_is_open().await;
        tokio::time::sleep(TOKEN_CHECK_INTERVAL).await;
        let mut in_use = gate.repositories();
        in_use.retain(|routes| connections.is_any_to(&routes.git_path));
        join_all(in_use.iter().map(|routes| end_revoked_connections(routes, &connections))).await;
    }
}

async fn end_revoked_connections(routes: &Routes, connections: &Arc<Connections>) {
    let connections = Arc::clone(connections);
    let path = routes.git_path.clone();
    let check = move |relay: &Relay| connections.end_revoked(&path, &relay.repository().tokens());
    // A repository that hangs is checked again next time.
    let _ = timeout(TOKEN_CHECK_INTERVAL, routes.read_apart(check)).await;
}

async fn answer_requests(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    connection: &Connection,
    gate: &Gate,
    watcher: Watcher,
    is_tls: bool,
) {
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(IDLE_TIMEOUT));
    let service = service_fn(|request| answer(request, connection, gate, is_tls));
    let serving = http.serve_connection(TokioIo::new(Box::pin(stream)), service);
    if let Err(error) = watcher.watch(serving).await {
        debug!(%error, "a connection failed");
    }
}

async fn answer(
    mut request: Request<Incoming>,
    connection: &Connection,
    gate: &Gate,
    is_tls: bool,
) -> Result<Response, Infallible> {
    if let Some(side_route) = &gate.side_route
        && request
            .uri()
            .path()
            .strip_prefix(side_route.path)
            .is_some_and(|rest| rest.starts_with('/'))
    {
        return TowerToHyperService::new(side_route.router.clone()).call(request).await;
    }
    let (routes, agent) = match gate.admit(request.uri().path(), request.headers()).await {
        Ok(admitted) => admitted,
        Err(denial) => {
            info!(reason = denial.reason(), "turned a request away");
            return Ok(denial.into_response());
        }
    };
    connection.note_request(&routes.git_path, &agent);
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let base_url = gate.hosts.base_url(host, is_tls);
    request.extensions_mut().insert(base_url);
    request.extensions_mut().insert(agent);
    TowerToHyperService::new(routes.router.clone()).call(request).await
}
