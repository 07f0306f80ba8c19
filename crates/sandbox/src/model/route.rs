//! Answering an agent's requests to its model.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures_util::TryStreamExt;
use postern_net::{ClientOptions, Redirects, read_body};
use serde_json::json;
use subtle::ConstantTimeEq;

use super::api::{Call, Upstream};
use super::usage::{Tokens, UsageReader};

/// What an agent's address for its model ends in.
pub const MODEL_PATH: &str = "/model";
const MAX_ERROR_SIZE: usize = 64 << 10;
/// How the names of the headers that are passed on start. Any other might choose an account, or carry a credential.
const REQUEST_HEADERS: [&str; 9] = [
    "anthropic-",
    "content-",
    "openai-beta",
    "session",
    "user-agent",
    "x-app",
    "x-goog-api-client",
    // It tells the server in which form Codex has written the request.
    "x-openai-internal-codex-responses-lite",
    "x-stainless-",
];
const REPLY_HEADERS: [&str; 6] = [
    "anthropic-ratelimit-",
    "content-type",
    "request-id",
    "retry-after",
    "x-ratelimit-",
    "x-should-retry",
];
const HEADERS_WITH_A_KEY: [&str; 3] = ["authorization", "x-api-key", "x-goog-api-key"];

pub struct ModelRoute {
    upstream: Arc<Upstream>,
    stand_in: String,
    /// The first request makes it, since loading the system's certificates would delay the start.
    client: OnceLock<reqwest::Result<reqwest::Client>>,
    tally: Mutex<Tally>,
    on_change: Box<dyn Fn() + Send + Sync>,
}

#[derive(Default)]
struct Tally {
    tokens_left: u64,
    /// Of the last request in this turn that the model answered.
    answered_size: u64,
    report: ModelReport,
}

/// What has happened since the last report.
#[derive(Default)]
pub struct ModelReport {
    pub tokens: Tokens,
    /// Whether the conversation's last request has failed, if one has ended. A conversation only grows, so a request that
    /// is smaller than the last one answered is some errand of the agent's, such as finding a title.
    pub is_unanswered: Option<bool>,
    /// How long the model's server has asked to be left alone.
    pub retry_after: Option<Duration>,
    /// What the last request that failed came to.
    pub failure: Option<String>,
    pub is_key_refused: bool,
    /// A request has been turned away for it.
    pub is_budget_spent: bool,
}

impl ModelRoute {
    /// It has no budget yet. `on_change` is called whenever there is something to report, and must not block.
    pub fn new(
        upstream: Arc<Upstream>,
        stand_in: String,
        on_change: impl Fn() + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            upstream,
            stand_in,
            client: OnceLock::new(),
            tally: Mutex::default(),
            on_change: Box::new(on_change),
        })
    }

    /// The key that the agent must send.
    pub fn stand_in(&self) -> &str {
        &self.stand_in
    }

    /// `tokens` is what was left at the last report.
    pub fn set_budget(&self, tokens: u64) {
        let mut tally = self.tally();
        tally.tokens_left = tokens.saturating_sub(tally.report.tokens.total());
    }

    pub fn begin_turn(&self) {
        self.tally().answered_size = 0;
    }

    pub fn take_report(&self) -> ModelReport {
        std::mem::take(&mut self.tally().report)
    }

    /// It answers all that is under [`MODEL_PATH`].
    pub fn router(self: &Arc<Self>) -> Router {
        Router::new().nest_service(MODEL_PATH, any(answer).with_state(Arc::clone(self)))
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, change: impl FnOnce(&mut Tally)) {
        change(&mut self.tally());
        (self.on_change)();
    }

    fn has_stand_in(&self, headers: &HeaderMap) -> bool {
        let mut offered = HEADERS_WITH_A_KEY.iter().filter_map(|name| headers.get(*name));
        offered.any(|value| {
            let value = value.as_bytes();
            value.strip_prefix(b"Bearer ").unwrap_or(value).ct_eq(self.stand_in.as_bytes()).into()
        })
    }

    fn client(&self) -> Result<&reqwest::Client, &reqwest::Error> {
        let make = || {
            let mut headers = HeaderMap::new();
            if let Some(key) = &self.upstream.key {
                headers.insert(self.upstream.api.key_header(), key.header_value.clone());
            }
            let options = ClientOptions { headers, redirects: Redirects::Never, time_limit: None };
            postern_net::client(&self.upstream.address, options)
        };
        self.client.get_or_init(make).as_ref()
    }

    async fn pass_on(self: Arc<Self>, request: Request, call: Call) -> Response {
        let client = match self.client() {
            Ok(client) => client,
            Err(cause) => return self.unreachable(cause),
        };
        let (parts, body) = request.into_parts();
        let request_size = Arc::new(AtomicU64::new(0));
        let mut meter = Meter {
            route: Arc::clone(&self),
            reader: UsageReader::default(),
            request_size: Arc::clone(&request_size),
            is_charged: call == Call::Generate,
        };
        let body = body.into_data_stream().inspect_ok(move |chunk| {
            request_size.fetch_add(chunk.len() as u64, Ordering::Relaxed);
        });
        let mut headers = only(&parts.headers, &REQUEST_HEADERS);
        headers
            .extend(parts.headers.get(header::ACCEPT).map(|value| (header::ACCEPT, value.clone())));
        let request = client.post(self.upstream.url_for(&parts.uri)).headers(headers);
        let reply = match request.body(reqwest::Body::wrap_stream(body)).send().await {
            Ok(reply) if reply.status().is_success() => reply,
            failed => {
                meter.is_charged = false;
                return match failed {
                    Ok(reply) => self.pass_on_error(reply).await,
                    Err(cause) => self.unreachable(&cause.without_url()),
                };
            }
        };

        let headers = only(reply.headers(), &REPLY_HEADERS);
        let content_type = headers.get(header::CONTENT_TYPE).map(|value| value.as_bytes());
        meter.reader.is_event_stream =
            content_type.is_some_and(|name| name.starts_with(b"text/event-stream"));
        let status = reply.status();
        let chunks = reply.bytes_stream().inspect_ok(move |chunk| meter.read(chunk));
        (status, headers, Body::from_stream(chunks)).into_response()
    }

    /// A server may quote the key in an error, so that is read whole first.
    async fn pass_on_error(&self, mut reply: reqwest::Response) -> Response {
        let status = reply.status();
        let body = read_body(&mut reply, MAX_ERROR_SIZE).await.unwrap_or_default();
        let mut text = String::from_utf8_lossy(&body).into_owned();
        if status == StatusCode::UNAUTHORIZED || text.contains("API_KEY_INVALID") {
            self.note(|tally| tally.report.is_key_refused = true);
            return refusal(
                StatusCode::UNAUTHORIZED,
                "The model's server refused the owner's key.",
            );
        }
        if let Some(key) = &self.upstream.key {
            text = text.replace(&key.text, "[the owner's key]");
        }
        let failure =
            format!("the model's server answered {}: {:.500}", status.as_u16(), text.trim());
        let retry_after = number_in(reply.headers(), header::RETRY_AFTER).map(Duration::from_secs);
        self.note(|tally| {
            tally.report.failure = Some(failure);
            tally.report.retry_after = retry_after;
        });
        let status = if status.is_redirection() { StatusCode::BAD_GATEWAY } else { status };
        (status, only(reply.headers(), &REPLY_HEADERS), text).into_response()
    }

    fn unreachable(&self, cause: &dyn std::error::Error) -> Response {
        let first_cause = std::iter::successors(Some(cause), |cause| cause.source()).last();
        let host = self.upstream.address.authority();
        let failure = format!("cannot reach {host}: {}", first_cause.unwrap_or(cause));
        self.note(|tally| tally.report.failure = Some(failure));
        refusal(StatusCode::BAD_GATEWAY, "Postern cannot reach the model's server.")
    }
}

async fn answer(State(route): State<Arc<ModelRoute>>, request: Request) -> Response {
    if !route.has_stand_in(request.headers()) {
        return refusal(StatusCode::UNAUTHORIZED, "Send the key that Postern started you with.");
    }
    // Codex tries a WebSocket first, and takes this status as the sign to use plain HTTP.
    if request.headers().contains_key(header::UPGRADE) {
        return refusal(StatusCode::UPGRADE_REQUIRED, "Postern passes on no WebSocket.");
    }
    let call = match route.upstream.api.call_at(request.uri().path()) {
        Some(call) if request.method() == Method::POST => call,
        _ => return refusal(StatusCode::FORBIDDEN, "Postern passes on only calls to the model."),
    };
    // Clients would try a 429 again.
    if route.tally().tokens_left == 0 {
        route.note(|tally| tally.report.is_budget_spent = true);
        return refusal(StatusCode::FORBIDDEN, "This task has used all of its tokens.");
    }
    let size = number_in(request.headers(), header::CONTENT_LENGTH).unwrap_or_default();
    let response = Arc::clone(&route).pass_on(request, call).await;
    if call == Call::Generate {
        route.tally().note_outcome(size, response.status().is_success());
    }
    response
}

impl Tally {
    fn note_outcome(&mut self, request_size: u64, is_answered: bool) {
        if is_answered {
            self.answered_size = request_size;
            self.report.is_unanswered = Some(false);
        } else if request_size >= self.answered_size {
            self.report.is_unanswered = Some(true);
        }
    }
}

fn number_in(headers: &HeaderMap, name: HeaderName) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

/// Charges for one call when it is dropped, however the call has ended.
struct Meter {
    route: Arc<ModelRoute>,
    reader: UsageReader,
    request_size: Arc<AtomicU64>,
    is_charged: bool,
}

impl Meter {
    fn read(&mut self, chunk: &[u8]) {
        self.reader.read(chunk);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if !self.is_charged {
            return;
        }
        let request_size = self.request_size.load(Ordering::Relaxed);
        let tokens = std::mem::take(&mut self.reader).finish(request_size);
        self.route.note(|tally| {
            tally.report.tokens += tokens;
            tally.tokens_left = tally.tokens_left.saturating_sub(tokens.total());
        });
    }
}

fn only(headers: &HeaderMap, starts: &[&str]) -> HeaderMap {
    let mut kept = HeaderMap::new();
    for (name, value) in headers {
        if starts.iter().any(|start| name.as_str().starts_with(start)) {
            kept.append(name, value.clone());
        }
    }
    kept
}

/// The clients of all three APIs find the message in this shape.
fn refusal(status: StatusCode, message: &str) -> Response {
    let error = json!({"type": "permission_error", "code": status.as_u16(), "message": message});
    let body = json!({"type": "error", "error": error}).to_string();
    (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
}
