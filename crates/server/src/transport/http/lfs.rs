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
use super::limits::{IDLE_TIMEOUT, declared_size};
use super::refusal::disclose;
use super::streams::{NetworkWaiter, RequestReader};
use super::transfers::Transfers;
use crate::messages::{self, Reader};

const CONTENT_TYPE: [(header::HeaderName, &str); 1] =
    [(header::CONTENT_TYPE, "application/vnd.git-lfs+json")];
/// Room for about 10,000 objects. Git LFS names 100 at a time.
const MAX_BATCH_SIZE: usize = 1 << 20;

pub fn router(transfers: Transfers) -> Router {
    let limits =
        (DefaultBodyLimit::max(MAX_BATCH_SIZE), RequestBodyTimeoutLayer::new(IDLE_TIMEOUT));
    // With a 404, Git LFS quietly does without locks.
    let no_locks = async || {
        (
            StatusCode::NOT_FOUND,
            CONTENT_TYPE,
            json!({"message": "Postern has no LFS locks"}).to_string(),
        )
    };
    Router::new()
        .route("/objects/batch", post(batch).layer(limits))
        .route("/objects/{oid}", get(download).put(upload))
        .route("/locks", any(no_locks))
        .route("/locks/{*rest}", any(no_locks))
        .with_state(transfers)
}

#[derive(Deserialize)]
struct BatchRequest {
    operation: Operation,
    objects: Vec<BatchObject>,
    transfers: Option<Vec<String>>,
    hash_algo: Option<String>,
}

impl BatchRequest {
    /// Whether it allows basic transfers and SHA-256, as it does by naming no others.
    fn is_supported(&self) -> bool {
        let transfers = self.transfers.as_deref().unwrap_or_default();
        let allows_basic = transfers.is_empty() || transfers.iter().any(|name| name == "basic");
        allows_basic && matches!(self.hash_algo.as_deref(), None | Some("" | "sha256"))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Download,
    Upload,
}

#[derive(Deserialize)]
struct BatchObject {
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
    let folder_url = format!("{base_url}{}", uri.path().trim_end_matches("batch"));
    let work = transfers.run(&agent, move |relay, agent| {
        let too_large =
            |_| Code::TooLarge.error("a batch is limited to 1 MiB", "name fewer objects at a time");
        answer(relay, agent, &body.map_err(too_large)?, &folder_url)
    });
    match work.await {
        Ok(objects) => (CONTENT_TYPE, json!({"transfer": "basic", "objects": objects}).to_string())
            .into_response(),
        Err(error) => refusal(&transfers.relay, error).into_response(),
    }
}

/// Returns the objects of the reply to a batch. No action says `authenticated`, which would have Git LFS send it
/// without the token, for ever.
fn answer(relay: &Relay, agent: &Agent, request: &[u8], folder_url: &str) -> Result<Vec<Value>> {
    let invalid = |why: String| {
        Code::InvalidInput.error(
            format!("this is no LFS batch that Postern serves: {why:.200}"),
            "use Git LFS's basic transfers, with SHA-256",
        )
    };
    let batch: BatchRequest =
        serde_json::from_slice(request).map_err(|error| invalid(error.to_string()))?;
    if !batch.is_supported() {
        return Err(invalid("it asks for another transfer or hash".to_owned()));
    }
    let pointers: Vec<_> =
        batch.objects.iter().map(|&BatchObject { oid, size }| Pointer { oid, size }).collect();
    let describe = |Pointer { oid, size }: &Pointer| json!({"oid": oid, "size": size});
    let link = |pointer: &Pointer| json!({"href": format!("{folder_url}{}", pointer.oid)});
    let mut objects: Vec<Value> = pointers.iter().map(describe).collect();
    match batch.operation {
        Operation::Download => {
            let found = relay.serving(agent)?.check_lfs(agent, &pointers)?;
            for (index, outcome) in found.into_iter().enumerate() {
                match outcome {
                    Ok(()) => {
                        objects[index]["actions"] = json!({"download": link(&pointers[index])})
                    }
                    Err(problem) => {
                        objects[index]["error"] =
                            json!({"code": 404, "message": in_one_line(&problem)});
                    }
                }
            }
        }
        Operation::Upload => {
            let wanted = relay.receiving(agent)?.wanted(&pointers)?;
            for (index, is_wanted) in wanted.into_iter().enumerate() {
                if is_wanted {
                    objects[index]["actions"] = json!({"upload": link(&pointers[index])});
                }
            }
        }
    }
    Ok(objects)
}

async fn download(
    State(transfers): State<Transfers>,
    Extension(agent): Extension<Agent>,
    Path(oid): Path<String>,
) -> Response {
    let work = transfers
        .run(&agent, move |relay, agent| relay.serving(agent)?.download_lfs(agent, oid.parse()?));
    match work.await {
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
    let size = declared_size(&request);
    let mut body = RequestReader::new(
        request.into_body(),
        NetworkWaiter::new(&transfers.stopping, IDLE_TIMEOUT),
    );
    let work = transfers.run(&agent, move |relay, agent| {
        let received = receive(relay, agent, &oid, size, &mut body);
        Ok((received, body))
    });
    match work.await {
        Ok((Ok(()), _)) => StatusCode::OK.into_response(),
        Ok((Err(error), body)) => {
            let (status, headers, text) = refusal(&transfers.relay, error);
            (status, headers, body.reply_and_drain(text.into_bytes())).into_response()
        }
        Err(error) => refusal(&transfers.relay, error).into_response(),
    }
}

fn receive(
    relay: &Relay,
    agent: &Agent,
    oid: &str,
    size: Option<u64>,
    body: &mut RequestReader,
) -> Result<()> {
    let oid = oid.parse()?;
    let Some(size) = size else {
        let message = "this upload doesn't give its size";
        return Err(Code::InvalidInput.error(message, "send Content-Length"));
    };
    relay.receiving(agent)?.receive(&Pointer { oid, size }, body)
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
