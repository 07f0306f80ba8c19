//! Git's smart HTTP routes. The relay speaks the protocol; this streams bodies to and from its blocking code.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::{RawQuery, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use futures_util::{StreamExt, stream};
use postern_relay::{Agent, Code, Relay};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::http::{PATIENCE, Site, declared_size};
use crate::turns::Turns;

/// Each runs one or two Git processes. The rest wait their turn.
const MOST_TRANSFERS: usize = 32;
/// Enough to name 100,000 commits that a client wants or has.
const LARGEST_FETCH_REQUEST: u64 = 8 << 20;
/// A client that is cut off while sending doesn't show the reply, so the rest of a refused push is read for a while.
const DRAIN_TIME: Duration = Duration::from_secs(20);

#[derive(Clone)]
struct Transfers {
    site: Arc<Site>,
    turns: Turns,
    stopping: CancellationToken,
}

pub fn router(site: Arc<Site>, stopping: CancellationToken) -> Router {
    Router::new()
        .route("/info/refs", get(advertise))
        .route("/git-upload-pack", post(fetch))
        .route("/git-receive-pack", post(push))
        .with_state(Transfers { site, turns: Turns::new(MOST_TRANSFERS), stopping })
}

impl Transfers {
    /// Runs `work` on a thread of its own when its turn comes. It runs to its end even if the client goes away.
    async fn start<T: Send + 'static>(
        &self,
        agent: &Agent,
        work: impl FnOnce(&Relay) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let (turn, relay) = (self.turns.take(agent).await, Arc::clone(&self.site.relay));
        tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&relay)
        })
    }

    fn upload(&self, body: Body, patience: Duration) -> Upload {
        Upload { chunks: body.into_data_stream(), chunk: Bytes::new(), wait: self.wait(patience) }
    }

    fn wait(&self, patience: Duration) -> Wait {
        Wait { runtime: Handle::current(), stopping: self.stopping.clone(), patience }
    }
}

fn reply(content_type: String, body: impl Into<Body>) -> Response {
    let headers =
        [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "no-cache".to_owned())];
    (headers, body.into()).into_response()
}

fn wants_version_2(headers: &HeaderMap) -> bool {
    headers
        .get("git-protocol")
        .and_then(|value| value.to_str().ok())
        .is_some_and(|value| value.split(':').any(|it| it == "version=2"))
}

fn inflated<'a>(upload: &'a mut Upload, headers: &HeaderMap) -> Box<dyn Read + 'a> {
    match headers.get(header::CONTENT_ENCODING).map(|value| value.as_bytes()) {
        Some(b"gzip" | b"x-gzip") => Box::new(flate2::read::GzDecoder::new(upload)),
        _ => Box::new(upload),
    }
}

async fn advertise(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let (service, work) = match query.as_deref().and_then(|query| query.strip_prefix("service=")) {
        Some(name @ "git-upload-pack") => (
            name,
            transfers
                .start(&agent, move |relay| relay.advertise_for_fetch(wants_version_2(&headers)))
                .await,
        ),
        Some(name @ "git-receive-pack") => {
            (name, transfers.start(&agent, Relay::advertise_for_push).await)
        }
        _ => {
            return (StatusCode::BAD_REQUEST, "only Git's smart protocol is served\n")
                .into_response();
        }
    };
    match work.await {
        Ok(Ok(refs)) => reply(format!("application/x-{service}-advertisement"), refs),
        Ok(Err(error)) => transfers.site.refusal(error),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

async fn fetch(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let (sender, mut chunks) = mpsc::channel(4);
    let (mut upload, mut download) =
        (transfers.upload(body, PATIENCE), Download { sender, wait: transfers.wait(PATIENCE) });
    let work = transfers.start(&agent, move |relay| {
        let mut request = Vec::new();
        if inflated(&mut upload, &headers)
            .take(LARGEST_FETCH_REQUEST + 1)
            .read_to_end(&mut request)? as u64
            > LARGEST_FETCH_REQUEST
        {
            return Err(Code::TooLarge
                .problem("a fetch request is limited to 8 MiB", "fetch fewer objects at a time")
                .into());
        }
        relay.answer_fetch(wants_version_2(&headers), request, &mut download)
    });
    let work = work.await;
    // Until the first chunk, a failure can still have a status of its own. After it, Git sees a reply that is cut short.
    let first = chunks.recv().await;
    if first.is_none()
        && let Ok(Err(error)) = work.await
    {
        return transfers.site.refusal(error);
    }
    let body = stream::iter(first).chain(stream::poll_fn(move |context| chunks.poll_recv(context)));
    reply(
        "application/x-git-upload-pack-result".to_owned(),
        Body::from_stream(body.map(io::Result::Ok)),
    )
}

async fn push(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    request: Request,
) -> Response {
    let size = declared_size(&request);
    let (parts, body) = request.into_parts();
    // One that is too large is read only for its refs, to refuse it in Git's own terms.
    let is_too_large = size.is_some_and(|size| size > transfers.site.limits.push.0);
    let mut upload =
        transfers.upload(body, if is_too_large { Duration::from_secs(2) } else { PATIENCE });
    let pusher = agent.clone();
    let work = transfers.start(&agent, move |relay| {
        let report = relay.receive_push(&pusher, &mut inflated(&mut upload, &parts.headers), size);
        (report, upload.chunks)
    });
    match work.await.await {
        Ok((Ok(report), rest)) => {
            let drained = async move {
                let draining = rest.take_while(|chunk| std::future::ready(chunk.is_ok())).count();
                transfers.stopping.run_until_cancelled(timeout(DRAIN_TIME, draining)).await;
                Vec::new()
            };
            let body = stream::iter([report]).chain(stream::once(drained)).map(io::Result::Ok);
            reply("application/x-git-receive-pack-result".to_owned(), Body::from_stream(body))
        }
        Ok((Err(error), _)) => transfers.site.refusal(error),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Blocks on the network, but not for a client that has stalled, nor once Postern is stopping.
struct Wait {
    runtime: Handle,
    stopping: CancellationToken,
    patience: Duration,
}

impl Wait {
    fn on<T>(&self, event: impl Future<Output = T>) -> io::Result<T> {
        let outcome = self.runtime.block_on(
            self.stopping.run_until_cancelled(async { timeout(self.patience, event).await }),
        );
        Ok(outcome.ok_or(io::ErrorKind::ConnectionAborted)??)
    }
}

struct Upload {
    chunks: BodyDataStream,
    chunk: Bytes,
    wait: Wait,
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let Some(chunk) = self.wait.on(self.chunks.next())? else { return Ok(0) };
            self.chunk = chunk.map_err(io::Error::other)?;
        }
        let taken = self.chunk.split_to(buffer.len().min(self.chunk.len()));
        buffer[..taken.len()].copy_from_slice(&taken);
        Ok(taken.len())
    }
}

struct Download {
    sender: mpsc::Sender<Vec<u8>>,
    wait: Wait,
}

impl Write for Download {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.wait.on(self.sender.send(data.to_vec()))?.map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
