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
use postern_relay::{Agent, Code};

use super::limits::{IDLE_LIMIT, declared_size};
use super::push;
use super::refusal::refusal;
use super::streams::{Download, Upload, Waiter};
use super::transfers::Transfers;

/// This is enough to name 100,000 commits that a client wants or has.
const LARGEST_FETCH_REQUEST: u64 = 8 << 20;
/// A push that declares too large a size is read only as far as its refs, so that it can be refused in a report that
/// Git understands. This is how long its client may keep silent.
const OVERSIZED_IDLE_LIMIT: Duration = Duration::from_secs(2);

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
    let fetcher = agent.clone();
    let (service, work) = match query.as_deref().and_then(|query| query.strip_prefix("service=")) {
        Some(name @ "git-upload-pack") => (
            name,
            transfers
                .start(&agent, move |relay| {
                    relay
                        .serving(&fetcher)?
                        .advertise_for_fetch(&fetcher, wants_version_2(&headers))
                })
                .await,
        ),
        Some(name @ "git-receive-pack") => (
            name,
            transfers
                .start(&agent, move |relay| relay.serving(&fetcher)?.advertise_for_push())
                .await,
        ),
        _ => {
            return (StatusCode::BAD_REQUEST, "only Git's smart protocol is served\n")
                .into_response();
        }
    };
    match work.await {
        Ok(Ok(refs)) => reply(format!("application/x-{service}-advertisement"), refs),
        Ok(Err(error)) => refusal(&transfers.relay, error),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

async fn fetch(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let waiter = || Waiter::new(&transfers.stopping, IDLE_LIMIT);
    let mut upload = Upload::new(body, waiter());
    let (mut download, mut chunks) = Download::new(waiter());
    let fetcher = agent.clone();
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
        relay.serving(&fetcher)?.answer_fetch(
            &fetcher,
            wants_version_2(&headers),
            request,
            &mut download,
        )
    });
    let work = work.await;
    // A failure before the first chunk can still set the HTTP status. A later one can only cut the reply short.
    let first = chunks.recv().await;
    if first.is_none()
        && let Ok(Err(error)) = work.await
    {
        return refusal(&transfers.relay, error);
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
    let is_too_large = transfers.relay.limits().check_declared_size(size).is_err();
    let idle_limit = if is_too_large { OVERSIZED_IDLE_LIMIT } else { IDLE_LIMIT };
    let mut upload = Upload::new(body, Waiter::new(&transfers.stopping, idle_limit));
    let (pusher, tasks) = (agent.clone(), Arc::clone(&transfers.tasks));
    let work = transfers.start(&agent, move |_| {
        let report =
            push::receive(&tasks, &pusher, &mut inflated(&mut upload, &parts.headers), size);
        (report, upload)
    });
    match work.await.await {
        Ok((Ok(report), upload)) => reply(
            "application/x-git-receive-pack-result".to_owned(),
            upload.reply_and_drain(report),
        ),
        Ok((Err(error), _)) => refusal(&transfers.relay, error),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
