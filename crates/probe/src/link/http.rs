//! Streamable HTTP: one POST a message, answered with JSON or with a stream of events.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use postern_net::{BodyError, ClientOptions, Redirects, read_body};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, Url};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::sync::mpsc::Sender;
use tokio::sync::oneshot;

use super::{is_json_rpc, is_reply};
use crate::error::MESSAGE_LIMIT;
use crate::inbox::{Inbox, Request};
use crate::{Endpoint, Error, Event, Result, excerpt, json};

const SESSION: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";
const GOODBYE_LIMIT: Duration = Duration::from_secs(1);
/// The wait before a stream is resumed, unless the server has named one, and the least that it may name.
const USUAL_RETRY: Duration = Duration::from_millis(250);
const SHORTEST_RETRY: Duration = Duration::from_millis(10);
const RESUMING_TRIES: usize = 3;

#[derive(Clone)]
pub(crate) struct Http {
    client: Client,
    url: Url,
    session: Arc<OnceLock<HeaderValue>>,
    inbox: Arc<Inbox>,
}

/// How far a stream of events has been read. A server that gives its events ids may end the stream at any time.
struct Position {
    last_id: Option<HeaderValue>,
    retry: Duration,
}

impl Http {
    pub fn new(endpoint: &Endpoint, inbox: Arc<Inbox>) -> Result<Self> {
        let url = endpoint.url.clone();
        let headers = endpoint.headers.clone();
        // The connection keeps the time limit, for this transport and for stdio alike.
        let client_options =
            ClientOptions { headers, redirects: Redirects::WithinOrigin, time_limit: None };
        let client = postern_net::client(&url, client_options).map_err(unreachable)?;
        Ok(Self { client, url, session: Arc::default(), inbox })
    }

    /// Posts a message that needs no reply.
    pub async fn send(&self, body: String, headers: HeaderMap) -> Result<()> {
        let response = self.post(body, headers).await?;
        match response.status() {
            status if status.is_success() => Ok(()),
            status => Err(Error::Status { status, body: excerpt(&self.read(response).await?) }),
        }
    }

    /// Posts a message and returns its reply, which may be a JSON-RPC error.
    pub async fn exchange(
        &self,
        body: String,
        id: Option<Value>,
        headers: HeaderMap,
    ) -> Result<Value> {
        let response = self.post(body, headers.clone()).await?;
        let status = response.status();
        if is_event_stream(&response) {
            return checked(self.follow(response, headers).await?, id);
        }
        let body = self.read(response).await?;
        // A refusal of the caller, rather than of the request, is no answer whatever its body looks like.
        let turned_away = matches!(status.as_u16(), 401 | 403);
        let reply = json::parse(&body)
            .filter(|message| is_reply(message) && !turned_away)
            .ok_or_else(|| Error::Status { status, body: excerpt(body.trim()) })?;
        // An HTTP error may come before the request is read, so SDKs make up its id.
        if !status.is_success() && reply.get("result").is_none() {
            Ok(reply)
        } else {
            checked(reply, id)
        }
    }

    /// Reads the stream on which an older server sends what belongs to no request, if it has one.
    /// `opening` is dropped once the server has said whether it has.
    pub async fn listen(self, headers: HeaderMap, opening: oneshot::Sender<()>) {
        let stream = self.open_stream(headers.clone(), None).await;
        drop(opening);
        if let Ok(stream) = stream {
            let _ = self.follow(stream, headers).await;
        }
    }

    /// Lets the server free its session. It expires anyway, so a failure doesn't matter.
    pub async fn close(self, headers: HeaderMap) {
        if self.session.get().is_some() {
            let _ = self.request(Method::DELETE, headers).timeout(GOODBYE_LIMIT).send().await;
        }
    }

    fn request(&self, method: Method, mut headers: HeaderMap) -> RequestBuilder {
        if let Some(session) = self.session.get() {
            headers.insert(SESSION, session.clone());
        }
        self.client.request(method, self.url.clone()).headers(headers)
    }

    async fn post(&self, body: String, headers: HeaderMap) -> Result<Response> {
        self.inbox.observe(Event::Sent(&body));
        let request = self
            .request(Method::POST, headers)
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json, text/event-stream");
        let response = request.body(body).send().await.map_err(unreachable)?;
        if let Some(session) =
            response.headers().get(SESSION).filter(|_| response.status().is_success())
        {
            self.session.get_or_init(|| session.clone());
        }
        Ok(response)
    }

    async fn read(&self, mut response: Response) -> Result<String> {
        let body = read_body(&mut response, MESSAGE_LIMIT).await.map_err(|error| match error {
            BodyError::TooLarge => Error::TooLarge,
            BodyError::Transfer(error) => unreachable(error),
        })?;
        let body = String::from_utf8_lossy(&body).into_owned();
        self.inbox.observe(Event::Received(&body));
        Ok(body)
    }

    async fn open_stream(
        &self,
        mut headers: HeaderMap,
        after: Option<HeaderValue>,
    ) -> Result<Response> {
        if let Some(id) = after {
            headers.insert("last-event-id", id);
        }
        let request = self.request(Method::GET, headers).header(ACCEPT, EVENT_STREAM);
        let response = request.send().await.map_err(unreachable)?;
        if is_event_stream(&response) {
            Ok(response)
        } else {
            Err(Error::NotResumed(response.status()))
        }
    }

    /// Reads events until a reply comes. Meanwhile it answers the server's requests, which the server may give up on.
    async fn follow(&self, stream: Response, headers: HeaderMap) -> Result<Value> {
        let (asked, requests) = Inbox::queue();
        let answering =
            self.inbox.reply_to_all(requests, |reply| self.send(reply, headers.clone()));
        tokio::select! {
            outcome = self.read_resuming(stream, &headers, &asked) => outcome,
            Err(error) = answering => Err(error),
        }
    }

    /// Reads as far as a reply, and resumes the stream each time that it ends early.
    async fn read_resuming(
        &self,
        mut stream: Response,
        headers: &HeaderMap,
        asked: &Sender<Request>,
    ) -> Result<Value> {
        let mut position = Position { last_id: None, retry: USUAL_RETRY };
        loop {
            match self.read_events(stream, asked, &mut position).await {
                Err(Error::Ended(_) | Error::Unreachable(_)) if position.last_id.is_some() => {}
                outcome => return outcome,
            }
            let mut tries = 0;
            stream = loop {
                tokio::time::sleep(position.retry).await;
                tries += 1;
                match self.open_stream(headers.clone(), position.last_id.clone()).await {
                    Err(_) if tries < RESUMING_TRIES => {}
                    outcome => break outcome?,
                }
            };
        }
    }

    async fn read_events(
        &self,
        stream: Response,
        asked: &Sender<Request>,
        position: &mut Position,
    ) -> Result<Value> {
        let event_size = AtomicUsize::new(0);
        let is_too_large = || event_size.load(Ordering::Relaxed) > MESSAGE_LIMIT;
        let chunks = stream.bytes_stream().map(|chunk| {
            let chunk = chunk.map_err(unreachable)?;
            event_size.fetch_add(chunk.len(), Ordering::Relaxed);
            if is_too_large() { Err(Error::TooLarge) } else { Ok(chunk) }
        });
        let mut events = std::pin::pin!(SseByteStream::new(chunks));
        let broken = |error| match error {
            _ if is_too_large() => Error::TooLarge,
            sse_stream::Error::Utf8Parse(cause) => {
                Error::unusable("a request", format!("its event stream is not UTF-8: {cause}"))
            }
            other => Error::Unreachable(other.into()),
        };
        while let Some(event) = events.try_next().await.map_err(broken)? {
            event_size.store(0, Ordering::Relaxed);
            if let Some(id) = event.id {
                position.last_id = HeaderValue::try_from(id).ok().filter(|id| !id.is_empty());
            }
            if let Some(millis) = event.retry {
                position.retry = Duration::from_millis(millis).max(SHORTEST_RETRY);
            }
            // Clients pass over an event of any other name.
            let is_message =
                event.event.as_deref().is_none_or(|name| matches!(name, "" | "message"));
            let Some(data) = event.data.filter(|data| is_message && !data.is_empty()) else {
                continue;
            };
            self.inbox.observe(Event::Received(&data));
            let message = json::parse(&data).unwrap_or_default();
            if is_reply(&message) {
                return Ok(message);
            }
            if is_json_rpc(&message)
                && let Some(request) = self.inbox.receive(message)
            {
                let _ = asked.try_send(request);
            }
        }
        Err(Error::Ended(None))
    }
}

fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
    response.status().is_success()
        && kind.is_some_and(|kind| kind.starts_with(EVENT_STREAM.as_bytes()))
}

/// One POST has one reply, but hosts still find it by its id, and drop one in the wrong form.
fn checked(reply: Value, id: Option<Value>) -> Result<Value> {
    let fault = match id {
        _ if !is_json_rpc(&reply) => "is not JSON-RPC 2.0".to_owned(),
        Some(id) if reply["id"] != id => format!("does not have the request's id, {id}"),
        _ => return Ok(reply),
    };
    Err(Error::BadReply { fault, reply: excerpt(&reply.to_string()) })
}

/// The URL is left out, since its query may hold a key.
fn unreachable(error: reqwest::Error) -> Error {
    Error::Unreachable(error.without_url().into())
}
