//! Git LFS's batch API and basic transfers, under `/NAME.git/info/lfs`.

use axum::body::{Body, Bytes};
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, OriginalUri, Path, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Extension, Router};
use postern_git::lfs::{Oid, Pointer};
use postern_relay::{Agent, Code, Download, Error, Problem, Relay, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::io::ReaderStream;
use tower_http::timeout::RequestBodyTimeoutLayer;

use super::address::BaseUrl;
use super::limits::{IDLE_LIMIT, declared_size};
use super::refusal::disclose;
use super::streams::{Upload, Waiter};
use super::transfers::Transfers;
use crate::messages::{self, Reader};

const CONTENT_TYPE: [(header::HeaderName, &str); 1] =
    [(header::CONTENT_TYPE, "application/vnd.git-lfs+json")];
/// Room for about 10,000 objects. Git LFS names 100 at a time.
const LARGEST_BATCH: usize = 1 << 20;

pub fn router(transfers: Transfers) -> Router {
    let limits = (DefaultBodyLimit::max(LARGEST_BATCH), RequestBodyTimeoutLayer::new(IDLE_LIMIT));
    // With a 404, Git LFS quietly does without locks.
    let nothing = async || {
        (
            StatusCode::NOT_FOUND,
            CONTENT_TYPE,
            json!({"message": "Postern has no LFS locks"}).to_string(),
        )
    };
    Router::new()
        .route("/objects/batch", post(batch).layer(limits))
        .route("/objects/{oid}", get(download).put(upload))
        .route("/locks", any(nothing))
        .route("/locks/{*rest}", any(nothing))
        .with_state(transfers)
}

#[derive(Deserialize)]
struct Batch {
    operation: Operation,
    objects: Vec<Object>,
    transfers: Option<Vec<String>>,
    hash_algo: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Download,
    Upload,
}

#[derive(Deserialize)]
struct Object {
    oid: Oid,
    size: u64,
}

async fn batch(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    Extension(BaseUrl(base_url)): Extension<BaseUrl>,
    OriginalUri(uri): OriginalUri,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let (folder_url, asker) =
        (format!("{base_url}{}", uri.path().trim_end_matches("batch")), agent.clone());
    let work = transfers.start(&agent, move |relay| {
        let too_large =
            |_| Code::TooLarge.error("a batch is limited to 1 MiB", "name fewer objects at a time");
        answer(relay, &asker, &body.map_err(too_large)?, &folder_url)
    });
    match joined(work.await.await) {
        Ok(objects) => (CONTENT_TYPE, json!({"transfer": "basic", "objects": objects}).to_string())
            .into_response(),
        Err(error) => refusal(&transfers.relay, error).into_response(),
    }
}

/// No action says `authenticated`, which would have Git LFS send it without the token, for ever.
fn answer(relay: &Relay, agent: &Agent, request: &[u8], folder_url: &str) -> Result<Vec<Value>> {
    let invalid = |why: String| {
        Code::InvalidInput.error(
            format!("this is no LFS batch that Postern serves: {why:.200}"),
            "use Git LFS's basic transfers, with SHA-256",
        )
    };
    let batch: Batch =
        serde_json::from_slice(request).map_err(|error| invalid(error.to_string()))?;
    let lacks_basic =
        batch.transfers.is_some_and(|it| !it.is_empty() && !it.iter().any(|it| it == "basic"));
    if lacks_basic || batch.hash_algo.is_some_and(|it| !matches!(&*it, "" | "sha256")) {
        return Err(invalid("it asks for another transfer or hash".to_owned()));
    }
    let pointers: Vec<_> =
        batch.objects.iter().map(|&Object { oid, size }| Pointer { oid, size }).collect();
    let actions: Vec<Result<Option<&str>, Problem>> = match batch.operation {
        Operation::Download => {
            let found = relay.serving(agent)?.check_lfs(agent, &pointers)?.into_iter();
            found.map(|it| it.map(|()| Some("download"))).collect()
        }
        Operation::Upload => {
            let wanted = relay.receiving(agent)?.wanted(&pointers)?.into_iter();
            wanted.map(|is_wanted| Ok(is_wanted.then_some("upload"))).collect()
        }
    };
    let describe = |(Pointer { oid, size }, action): (Pointer, Result<Option<&str>, Problem>)| {
        match action {
            Ok(Some(name)) => {
                json!({"oid": oid, "size": size, "actions": {name: {"href": format!("{folder_url}{oid}")}}})
            }
            Ok(None) => json!({"oid": oid, "size": size}),
            Err(problem) => {
                json!({"oid": oid, "size": size, "error": {"code": 404, "message": in_one_line(&problem)}})
            }
        }
    };
    Ok(pointers.into_iter().zip(actions).map(describe).collect())
}

async fn download(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    Path(oid): Path<String>,
) -> Response {
    let asker = agent.clone();
    let work = transfers
        .start(&agent, move |relay| relay.serving(&asker)?.download_lfs(&asker, oid.parse()?));
    match joined(work.await.await) {
        Ok(Download { file, size }) => {
            let headers = [
                (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
                (header::CONTENT_LENGTH, size.to_string()),
            ];
            let content = ReaderStream::with_capacity(tokio::fs::File::from_std(file), 128 << 10);
            (headers, Body::from_stream(content)).into_response()
        }
        Err(error) => refusal(&transfers.relay, error).into_response(),
    }
}

/// No refusal has the status 422, after which Git LFS would push the commits without their content.
async fn upload(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    Path(oid): Path<String>,
    request: Request,
) -> Response {
    let (size, sender) = (declared_size(&request), agent.clone());
    let mut body = Upload::new(request.into_body(), Waiter::new(&transfers.stopping, IDLE_LIMIT));
    let work = transfers.start(&agent, move |relay| {
        let mut receive = || {
            let unsized_upload = || {
                Code::InvalidInput.error("this upload doesn't give its size", "send Content-Length")
            };
            let pointer = Pointer { oid: oid.parse()?, size: size.ok_or_else(unsized_upload)? };
            relay.receiving(&sender)?.receive(&pointer, &mut body)
        };
        Ok((receive(), body))
    });
    match joined(work.await.await) {
        Ok((Ok(()), _)) => StatusCode::OK.into_response(),
        Ok((Err(error), body)) => {
            let (status, headers, text) = refusal(&transfers.relay, error);
            (status, headers, body.reply_and_drain(text.into_bytes())).into_response()
        }
        Err(error) => refusal(&transfers.relay, error).into_response(),
    }
}

fn joined<T>(work: Result<Result<T>, tokio::task::JoinError>) -> Result<T> {
    work.map_err(|error| Error::Stream(error.into()))?
}

fn refusal(
    relay: &Relay,
    error: Error,
) -> (StatusCode, [(header::HeaderName, &'static str); 1], String) {
    let (status, problem) = disclose(relay, error);
    (status, CONTENT_TYPE, json!({"message": in_one_line(&problem)}).to_string())
}

fn in_one_line(problem: &Problem) -> String {
    format!("{problem}; {}", messages::hint(&problem.hint, Reader::Git))
}
