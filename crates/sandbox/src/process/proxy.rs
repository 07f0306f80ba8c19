//! A sandbox's way out: an HTTP proxy to the hosts that the owner allows (invariant 16).
//!
//! Its listeners were made inside, so they are on the sandbox's loopback, and nothing else on the machine can reach them.
//! It passes TLS through unread.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use super::addresses::may_dial;
use crate::hosts::{AllowedHost, Destination, Host};

/// Each takes two of Postern's descriptors. Any more wait their turn.
const MAX_CONNECTIONS: usize = 200;
const MAX_REFUSALS_KEPT: usize = 10;
const DIAL_TIMEOUT: Duration = Duration::from_secs(15);

type Reply = Response<Either<Incoming, Full<Bytes>>>;

/// A listener in the sandbox, and where it leads. With no destination, it is the proxy's own.
pub struct Entrance {
    pub listener: std::net::TcpListener,
    pub destination: Option<Destination>,
}

/// Dropping it ends every connection.
pub struct Proxy {
    rules: Arc<Rules>,
    _stop: oneshot::Sender<()>,
}

struct Rules {
    allowed: Vec<AllowedHost>,
    /// The entries that would have allowed what was refused.
    refused: Mutex<Vec<AllowedHost>>,
}

enum DialFailure {
    /// It holds the entry that would allow it.
    Refused(AllowedHost),
    Unreachable(io::Error),
}

impl Proxy {
    pub fn start(entrances: Vec<Entrance>, allowed: Vec<AllowedHost>) -> io::Result<Self> {
        let rules = Arc::new(Rules { allowed, refused: Mutex::default() });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        for Entrance { listener, destination } in entrances {
            let _context = runtime.enter();
            listener.set_nonblocking(true)?;
            let listener = TcpListener::from_std(listener)?;
            runtime.spawn(accept(listener, destination, Arc::clone(&rules), Arc::clone(&slots)));
        }
        let (stop, stopped) = oneshot::channel();
        thread::Builder::new().spawn(move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        })?;
        Ok(Self { rules, _stop: stop })
    }

    /// Returns the first few hosts that were refused, each as the entry that would allow it.
    pub fn refused(&self) -> Vec<String> {
        let refused = self.rules.refused.lock().unwrap_or_else(PoisonError::into_inner);
        refused.iter().map(ToString::to_string).collect()
    }
}

async fn accept(
    listener: TcpListener,
    destination: Option<Destination>,
    rules: Arc<Rules>,
    slots: Arc<Semaphore>,
) {
    while let Ok((stream, _)) = listener.accept().await
        && let Ok(slot) = Arc::clone(&slots).acquire_owned().await
    {
        let _ = stream.set_nodelay(true);
        let rules = Arc::clone(&rules);
        match destination.clone() {
            Some(destination) => tokio::spawn(forward_port(stream, destination, rules, slot)),
            None => tokio::spawn(serve(stream, rules, Arc::new(slot))),
        };
    }
}

async fn forward_port(
    mut inside: TcpStream,
    destination: Destination,
    rules: Arc<Rules>,
    _slot: OwnedSemaphorePermit,
) {
    if let Ok(mut outside) = rules.dial(&destination).await {
        let _ = copy_bidirectional(&mut inside, &mut outside).await;
    }
}

async fn serve(inside: TcpStream, rules: Arc<Rules>, slot: Arc<OwnedSemaphorePermit>) {
    let service = service_fn(|request| {
        let rules = Arc::clone(&rules);
        let slot = Arc::clone(&slot);
        async move { Ok::<_, Infallible>(answer(request, &rules, slot).await) }
    });
    let connection =
        hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(inside), service);
    // A client that breaks off has harmed nobody.
    let _ = connection.with_upgrades().await;
}

async fn answer(
    request: Request<Incoming>,
    rules: &Rules,
    slot: Arc<OwnedSemaphorePermit>,
) -> Reply {
    let is_tunnel = request.method() == Method::CONNECT;
    let destination =
        request.uri().authority().and_then(|authority| Destination::of(authority, 80));
    let Some(destination) = destination else {
        return text_reply(
            StatusCode::BAD_REQUEST,
            "This is Postern's proxy, and the request names no host.\n",
        );
    };
    if !is_tunnel && request.uri().scheme_str() != Some("http") {
        return text_reply(
            StatusCode::BAD_REQUEST,
            "Postern's proxy takes only plain HTTP and CONNECT.\n",
        );
    }
    let outside = match rules.dial(&destination).await {
        Ok(outside) => outside,
        Err(DialFailure::Refused(entry)) => {
            rules.note_refusal(entry);
            let text = format!(
                "Postern's sandbox may not reach {}. Its owner can allow that.\n",
                destination.as_entry()
            );
            return text_reply(StatusCode::FORBIDDEN, text);
        }
        Err(DialFailure::Unreachable(cause)) => {
            let text = format!("Postern cannot reach {}: {cause}\n", destination.as_entry());
            return text_reply(StatusCode::BAD_GATEWAY, text);
        }
    };
    if is_tunnel {
        tokio::spawn(tunnel(request, outside, slot));
        return text_reply(StatusCode::OK, "");
    }
    match pass_on(request, outside).await {
        Ok(response) => response.map(Either::Left),
        Err(cause) => {
            text_reply(StatusCode::BAD_GATEWAY, format!("The server's reply broke off: {cause}\n"))
        }
    }
}

async fn tunnel(
    request: Request<Incoming>,
    mut outside: TcpStream,
    _slot: Arc<OwnedSemaphorePermit>,
) {
    if let Ok(inside) = hyper::upgrade::on(request).await {
        let _ = copy_bidirectional(&mut TokioIo::new(inside), &mut outside).await;
    }
}

async fn pass_on(
    mut request: Request<Incoming>,
    outside: TcpStream,
) -> hyper::Result<Response<Incoming>> {
    let uri = request.uri().clone();
    // One server may answer for many hosts, and must be asked for the one that was allowed.
    let host = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next());
    let headers = request.headers_mut();
    headers.remove(header::HOST);
    headers.extend(
        host.and_then(|host| HeaderValue::from_str(host).ok()).map(|host| (header::HOST, host)),
    );
    headers.remove(header::PROXY_AUTHORIZATION);
    headers.remove("proxy-connection");
    *request.uri_mut() = uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();

    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(outside)).await?;
    tokio::spawn(connection);
    sender.send_request(request).await
}

fn text_reply(status: StatusCode, text: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Either::Right(Full::new(text.into())));
    *reply.status_mut() = status;
    reply
}

impl Rules {
    /// Resolves the name once, and dials only an address that it has judged.
    async fn dial(&self, destination: &Destination) -> Result<TcpStream, DialFailure> {
        if !destination.is_allowed(&self.allowed) {
            return Err(DialFailure::Refused(destination.as_entry()));
        }
        let addresses: Vec<SocketAddr> = match &destination.host {
            Host::Address(address) => vec![SocketAddr::new(*address, destination.port)],
            Host::Name(name) => lookup_host((name.as_str(), destination.port))
                .await
                .map_err(DialFailure::Unreachable)?
                .collect(),
        };
        let mut failure = None;
        for address in addresses {
            if !may_dial(address, &self.allowed) {
                failure.get_or_insert(DialFailure::Refused(Destination::from(address).as_entry()));
                continue;
            }
            match timeout(DIAL_TIMEOUT, TcpStream::connect(address)).await {
                Ok(Ok(stream)) => {
                    let _ = stream.set_nodelay(true);
                    return Ok(stream);
                }
                Ok(Err(cause)) => failure = Some(DialFailure::Unreachable(cause)),
                Err(elapsed) => failure = Some(DialFailure::Unreachable(elapsed.into())),
            }
        }
        Err(failure
            .unwrap_or_else(|| DialFailure::Unreachable(io::Error::other("it has no address"))))
    }

    fn note_refusal(&self, entry: AllowedHost) {
        let mut refused = self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        if refused.len() < MAX_REFUSALS_KEPT && !refused.contains(&entry) {
            refused.push(entry);
        }
    }
}
