//! Streamable HTTP: one POST a message, answered with JSON or with a stream of events.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use postern_net::{BodyError, ClientOptions, Redirects, read_body};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Response, StatusCode, Url};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::event_stream::EventReader;
use crate::error::MAX_MESSAGE_BYTES;
use crate::inbox::Inbox;
use crate::protocol::{METHOD_NOT_FOUND, is_json_rpc, is_reply};
use crate::{Endpoint, Error, Event, Result, excerpt, json, lock};

const SESSION_HEADER: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_RESUME_ATTEMPTS: usize = 3;
/// The error code that the official SDKs send with the 404 for a session.
const SESSION_NOT_FOUND: i32 = -32001;

pub(crate) struct Http {
    peer: Peer,
    session: Mutex<Session>,
}

/// What a legacy server keeps for this client, from `initialize` on.
#[derive(Default)]
struct Session {
    id: Option<HeaderValue>,
    /// The task that reads the stream which belongs to no request. Dropping it closes that stream.
    listener: JoinSet<()>,
}

/// The server, as every session and stream reaches it.
#[derive(Clone)]
struct Peer {
    client: Client,
    url: Url,
    inbox: Arc<Inbox>,
}

impl Http {
    pub fn new(endpoint: &Endpoint, inbox: Arc<Inbox>) -> Result<Self> {
        let options = ClientOptions {
            headers: endpoint.headers.clone(),
            redirects: Redirects::WithinOrigin,
            // The connection keeps the time limit, for this transport and for stdio alike.
            time_limit: None,
        };
        let client = postern_net::client(&endpoint.url, options).map_err(Error::unreachable)?;
        let peer = Peer { client, url: endpoint.url.clone(), inbox };
        Ok(Self { peer, session: Mutex::default() })
    }

    /// Posts a message that needs no reply.
    pub async fn send(&self, body: String, headers: HeaderMap) -> Result<()> {
        let headers = self.with_session(headers);
        let has_session = headers.contains_key(SESSION_HEADER);
        match self.peer.send(body, headers).await {
            Err(Error::Status { status: StatusCode::NOT_FOUND, .. }) if has_session => {
                Err(Error::SessionEnded)
            }
            outcome => outcome,
        }
    }

    /// Posts a message and returns its reply, which may be a JSON-RPC error.
    pub async fn exchange(
        &self,
        body: String,
        id: Option<&Value>,
        headers: HeaderMap,
    ) -> Result<Value> {
        let mut headers = self.with_session(headers);
        let has_session = headers.contains_key(SESSION_HEADER);
        let response = self.peer.post(body, headers.clone()).await?;
        let status = response.status();
        if !has_session
            && status.is_success()
            && let Some(session_id) = response.headers().get(SESSION_HEADER)
        {
            lock(&self.session).id = Some(session_id.clone());
            headers.insert(SESSION_HEADER, session_id.clone());
        }
        if is_event_stream(&response) {
            let reply = self.peer.follow_stream(response, &headers).await?;
            return validate_reply(reply, id);
        }

        let body = self.peer.read_body(response).await?;
        let reply = json::parse(&body).unwrap_or_default();
        if has_session && status == StatusCode::NOT_FOUND && !refuses_request(&reply, id) {
            return Err(Error::SessionEnded);
        }
        // A refusal of the caller, rather than of the request, is no answer whatever its body looks like.
        let refuses_caller = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        if refuses_caller || !is_reply(&reply) {
            return Err(Error::Status { status, body: excerpt(body.trim()) });
        }
        // An HTTP error may come before the request is read, so SDKs make up its id.
        if !status.is_success() && reply.get("result").is_none() {
            return Ok(reply);
        }
        validate_reply(reply, id)
    }

    /// Starts to read the stream on which a legacy server sends what belongs to no request.
    /// Returns once the server has said whether it has such a stream.
    pub async fn listen(&self, headers: HeaderMap) {
        let headers = self.with_session(headers);
        let peer = self.peer.clone();
        let (tell_answered, answered) = oneshot::channel();
        lock(&self.session).listener.spawn(async move {
            let stream = peer.open_stream(headers.clone(), None).await;
            let _ = tell_answered.send(());
            if let Ok(stream) = stream {
                let _ = peer.follow_stream(stream, &headers).await;
            }
        });
        let _ = answered.await;
    }

    pub fn forget_session(&self) {
        *lock(&self.session) = Session::default();
    }

    /// Lets the server free its session. It expires anyway, so a failure doesn't matter.
    pub async fn close(self, headers: HeaderMap) {
        let headers = self.with_session(headers);
        self.forget_session();
        if headers.contains_key(SESSION_HEADER) {
            let request = self.peer.client.delete(self.peer.url).headers(headers);
            let _ = request.timeout(CLOSE_TIMEOUT).send().await;
        }
    }

    fn with_session(&self, mut headers: HeaderMap) -> HeaderMap {
        if let Some(id) = &lock(&self.session).id {
            headers.insert(SESSION_HEADER, id.clone());
        }
        headers
    }
}

impl Peer {
    async fn post(&self, body: String, headers: HeaderMap) -> Result<Response> {
        self.inbox.observe(Event::Sent(&body));
        let request = self
            .client
            .post(self.url.clone())
            .headers(headers)
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json, text/event-stream");
        request.body(body).send().await.map_err(Error::unreachable)
    }

    async fn send(&self, body: String, headers: HeaderMap) -> Result<()> {
        let response = self.post(body, headers).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let body = self.read_body(response).await?;
        Err(Error::Status { status, body: excerpt(&body) })
    }

    async fn read_body(&self, mut response: Response) -> Result<String> {
        let bytes = match read_body(&mut response, MAX_MESSAGE_BYTES).await {
            Ok(bytes) => bytes,
            Err(BodyError::TooLarge) => return Err(Error::TooLarge),
            Err(BodyError::Transfer(error)) => return Err(Error::unreachable(error)),
        };
        let body = String::from_utf8_lossy(&bytes).into_owned();
        self.inbox.observe(Event::Received(&body));
        Ok(body)
    }

    async fn open_stream(
        &self,
        mut headers: HeaderMap,
        last_event_id: Option<&HeaderValue>,
    ) -> Result<Response> {
        if let Some(id) = last_event_id {
            headers.insert("last-event-id", id.clone());
        }
        let request =
            self.client.get(self.url.clone()).headers(headers).header(ACCEPT, EVENT_STREAM);
        let response = request.send().await.map_err(Error::unreachable)?;
        if !is_event_stream(&response) {
            return Err(Error::NotResumed(response.status()));
        }
        Ok(response)
    }

    /// Reads events until a reply comes, and meanwhile answers the server's own requests.
    async fn follow_stream(&self, stream: Response, headers: &HeaderMap) -> Result<Value> {
        let (request_queue, requests) = Inbox::request_queue();
        let reader = EventReader::new(&self.inbox, request_queue);
        let answering =
            self.inbox.reply_to_all(requests, |reply| self.send(reply, headers.clone()));
        tokio::select! {
            outcome = self.read_until_reply(reader, stream, headers) => outcome,
            Err(error) = answering => Err(error),
        }
    }

    /// Reads as far as a reply. A server that gives its events ids may end the stream at any time, to have it resumed.
    async fn read_until_reply(
        &self,
        mut reader: EventReader<'_>,
        mut stream: Response,
        headers: &HeaderMap,
    ) -> Result<Value> {
        loop {
            let outcome = reader.read_reply(stream).await;
            let has_broken_off = matches!(outcome, Err(Error::Ended(_) | Error::Unreachable(_)));
            if !has_broken_off || reader.last_event_id.is_none() {
                return outcome;
            }
            stream = self.resume_stream(&reader, headers).await?;
        }
    }

    async fn resume_stream(
        &self,
        reader: &EventReader<'_>,
        headers: &HeaderMap,
    ) -> Result<Response> {
        let mut attempts = 0;
        loop {
            tokio::time::sleep(reader.retry_delay).await;
            let stream = self.open_stream(headers.clone(), reader.last_event_id.as_ref()).await;
            attempts += 1;
            if stream.is_ok() || attempts == MAX_RESUME_ATTEMPTS {
                return stream;
            }
        }
    }
}

fn is_event_stream(response: &Response) -> bool {
    let Some(content_type) = response.headers().get(CONTENT_TYPE) else {
        return false;
    };
    response.status().is_success() && content_type.as_bytes().starts_with(EVENT_STREAM.as_bytes())
}

/// Whether the body of a 404 is about the request with this `id`, and not about its session. A server that has read the
/// request may have acted on it, so it must not be sent again.
fn refuses_request(reply: &Value, id: Option<&Value>) -> bool {
    let code = &reply["error"]["code"];
    // A server that also speaks the modern revision may answer an unknown method with 404, as that revision does.
    if *code == METHOD_NOT_FOUND {
        return true;
    }
    code.is_number() && *code != SESSION_NOT_FOUND && id.is_some_and(|id| reply["id"] == *id)
}

/// Fails on a reply that hosts would drop. One POST has one reply, but they still find it by its id.
fn validate_reply(reply: Value, id: Option<&Value>) -> Result<Value> {
    let bad_reply = |fault| Error::BadReply { fault, reply: excerpt(&reply.to_string()) };
    if !is_json_rpc(&reply) {
        return Err(bad_reply("is not JSON-RPC 2.0".to_owned()));
    }
    if let Some(id) = id
        && reply["id"] != *id
    {
        return Err(bad_reply(format!("does not have the request's id, {id}")));
    }
    Ok(reply)
}
