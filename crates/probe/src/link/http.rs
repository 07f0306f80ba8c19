//! Streamable HTTP: one POST a message, answered with JSON or with a stream of events.

use std::sync::OnceLock;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use postern_net::{BodyError, ClientOptions, Redirects, read_body};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, Url};
use serde_json::Value;
use sse_stream::SseStream;

use super::{MESSAGE_LIMIT, is_json_rpc, is_reply, reply_to};
use crate::{Endpoint, Error, Event, Options, Result, excerpt};

const SESSION: &str = "mcp-session-id";
const GOODBYE_LIMIT: Duration = Duration::from_secs(1);

pub(crate) struct Http {
    client: Client,
    url: Url,
    session: OnceLock<HeaderValue>,
    options: Options,
}

impl Http {
    pub fn new(endpoint: &Endpoint, options: Options) -> Result<Self> {
        let url = endpoint.url.clone();
        let headers = endpoint.headers.clone();
        // The connection keeps the time limit, for this transport and for stdio alike.
        let client_options =
            ClientOptions { headers, redirects: Redirects::WithinOrigin, time_limit: None };
        let client = postern_net::client(&url, client_options).map_err(unreachable)?;
        Ok(Self { client, url, session: OnceLock::new(), options })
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
        let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
        if status.is_success() && kind.is_some_and(|kind| kind.starts_with(b"text/event-stream")) {
            return checked(self.follow(response, headers).await?, id);
        }
        let body = self.read(response).await?;
        // A refusal of the caller, rather than of the request, is no answer whatever its body looks like.
        let turned_away = matches!(status.as_u16(), 401 | 403);
        let reply = serde_json::from_str(&body)
            .ok()
            .filter(|message| is_reply(message) && !turned_away)
            .ok_or_else(|| Error::Status { status, body: excerpt(body.trim()) })?;
        // An HTTP error may come before the request is read, so SDKs make up its id.
        if !status.is_success() && reply.get("result").is_none() {
            Ok(reply)
        } else {
            checked(reply, id)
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
        (self.options.trace)(Event::Sent(&body));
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
        (self.options.trace)(Event::Received(&body));
        Ok(body)
    }

    /// Reads events until the reply comes, answering the server's own requests on the way.
    async fn follow(&self, response: Response, headers: HeaderMap) -> Result<Value> {
        let mut size = 0;
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(unreachable)?;
            size += chunk.len();
            if size > MESSAGE_LIMIT { Err(Error::TooLarge) } else { Ok(chunk) }
        });
        let mut events = std::pin::pin!(SseStream::from_bytes_stream(chunks));
        while let Some(event) =
            events.try_next().await.map_err(|it| Error::Unreachable(it.into()))?
        {
            let Some(data) = event.data.filter(|data| !data.is_empty()) else { continue };
            (self.options.trace)(Event::Received(&data));
            let message = serde_json::from_str(&data).unwrap_or_default();
            if is_reply(&message) {
                return Ok(message);
            }
            if let Some(reply) = reply_to(&message) {
                self.send(reply, headers.clone()).await?;
            }
        }
        Err(Error::Ended(None))
    }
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
