//! Git's smart HTTP routes. They pass the bodies to and from the relay's blocking code.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{RawQuery, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use futures_util::{StreamExt, stream};
use postern_relay::{Agent, Code, Result};
use tokio::task::JoinHandle;
use tracing::{Instrument, info};

use super::limits::{IDLE_TIMEOUT, declared_size};
use super::push;
use super::refusal::refusal;
use super::streams::{NetworkWaiter, ReplyWriter, RequestReader};
use super::transfers::Transfers;

/// This is enough to name 100,000 commits that a client wants or has.
const MAX_FETCH_REQUEST_SIZE: u64 = 8 << 20;
/// A push that declares too large a size is read only as far as its refs, so that it can be refused in a report that
/// Git understands. This is how long its client may keep silent.
const OVERSIZED_IDLE_TIMEOUT: Duration = Duration::from_secs(2);

pub fn router(transfers: Transfers) -> Router {
    Router::new()
        .route("/info/refs", get(advertise))
        .route("/git-upload-pack", post(fetch))
        .route("/git-receive-pack", post(push))
        .with_state(transfers)
}

fn reply(content_type: String, body: impl Into<Body>) -> Response {
    let headers =
        [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "no-cache".to_owned())];
    (headers, body.into()).into_response()
}

fn wants_version_2(headers: &HeaderMap) -> bool {
    let protocol = headers.get("git-protocol").and_then(|value| value.to_str().ok());
    protocol.unwrap_or_default().split(':').any(|parameter| parameter == "version=2")
}

fn inflated<'a>(reader: &'a mut RequestReader, headers: &HeaderMap) -> Box<dyn Read + 'a> {
    match headers.get(header::CONTENT_ENCODING).map(|value| value.as_bytes()) {
        Some(b"gzip" | b"x-gzip") => Box::new(flate2::read::GzDecoder::new(reader)),
        _ => Box::new(reader),
    }
}

async fn advertise(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let service = match query.as_deref().and_then(|query| query.strip_prefix("service=")) {
        Some(service @ ("git-upload-pack" | "git-receive-pack")) => service,
        _ => {
            let reason = "only Git's smart protocol is served\n";
            return (StatusCode::BAD_REQUEST, reason).into_response();
        }
    };
    let is_fetch = service == "git-upload-pack";
    let work = transfers.run(&agent, move |relay, agent| {
        let serving = relay.serving(agent)?;
        if is_fetch {
            serving.advertise_for_fetch(agent, wants_version_2(&headers))
        } else {
            serving.advertise_for_push()
        }
    });
    match work.await {
        Ok(refs) => reply(format!("application/x-{service}-advertisement"), refs),
        Err(error) => refusal(&transfers.relay, error),
    }
}

async fn fetch(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let waiter = || NetworkWaiter::new(&transfers.stopping, IDLE_TIMEOUT);
    let mut reader = RequestReader::new(body, waiter());
    let (mut writer, mut chunks) = ReplyWriter::new(waiter());
    let work = transfers.start(&agent, move |relay, agent| {
        let request = read_fetch_request(inflated(&mut reader, &headers))?;
        relay.serving(agent)?.answer_fetch(agent, wants_version_2(&headers), request, &mut writer)
    });
    let work = work.await;
    // A failure before the first chunk can still set the HTTP status. A later one can only cut the reply short.
    let first = chunks.recv().await;
    if first.is_some() {
        tokio::spawn(log_late_failure(work).in_current_span());
    } else if let Ok(Err(error)) = work.await {
        return refusal(&transfers.relay, error);
    }
    let body = stream::iter(first).chain(stream::poll_fn(move |context| chunks.poll_recv(context)));
    reply(
        "application/x-git-upload-pack-result".to_owned(),
        Body::from_stream(body.map(io::Result::Ok)),
    )
}

/// The usual cause is a client that has gone away, so this is no warning.
async fn log_late_failure<T>(fetch: JoinHandle<Result<T>>) {
    if let Ok(Err(error)) = fetch.await {
        info!(%error, "a fetch was cut short");
    }
}

fn read_fetch_request(body: impl Read) -> Result<Vec<u8>> {
    let mut request = Vec::new();
    body.take(MAX_FETCH_REQUEST_SIZE + 1).read_to_end(&mut request)?;
    if request.len() as u64 > MAX_FETCH_REQUEST_SIZE {
        let message = "a fetch request is limited to 8 MiB";
        return Err(Code::TooLarge.error(message, "fetch fewer objects at a time"));
    }
    Ok(request)
}

async fn push(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    request: Request,
) -> Response {
    let size = declared_size(&request);
    let (parts, body) = request.into_parts();
    let is_too_large = transfers.relay.limits().check_declared_size(size).is_err();
    let idle_timeout = if is_too_large { OVERSIZED_IDLE_TIMEOUT } else { IDLE_TIMEOUT };
    let mut reader =
        RequestReader::new(body, NetworkWaiter::new(&transfers.stopping, idle_timeout));
    let tasks = Arc::clone(&transfers.tasks);
    let work = transfers.run(&agent, move |_, agent| {
        let report =
            push::receive(&tasks, agent, &mut inflated(&mut reader, &parts.headers), size)?;
        Ok(reader.reply_and_drain(report))
    });
    match work.await {
        Ok(report) => reply("application/x-git-receive-pack-result".to_owned(), report),
        Err(error) => refusal(&transfers.relay, error),
    }
}
