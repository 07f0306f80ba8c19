//! Reading messages from a stream of server-sent events, and remembering where to resume it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::Response;
use reqwest::header::HeaderValue;
use serde_json::Value;
use sse_stream::{Sse, SseByteStream};
use tokio::sync::mpsc;

use crate::error::MAX_MESSAGE_BYTES;
use crate::inbox::{Inbox, ServerRequest};
use crate::protocol::{is_json_rpc, is_reply};
use crate::{Error, Event, Result, json};

const DEFAULT_RETRY_DELAY: Duration = Duration::from_millis(250);
const MIN_RETRY_DELAY: Duration = Duration::from_millis(10);

pub(super) struct EventReader<'a> {
    inbox: &'a Inbox,
    request_queue: mpsc::Sender<ServerRequest>,
    pub last_event_id: Option<HeaderValue>,
    /// The wait before the stream is resumed, which the server may set.
    pub retry_delay: Duration,
}

impl<'a> EventReader<'a> {
    pub fn new(inbox: &'a Inbox, request_queue: mpsc::Sender<ServerRequest>) -> Self {
        Self { inbox, request_queue, last_event_id: None, retry_delay: DEFAULT_RETRY_DELAY }
    }

    /// Returns the first reply in `stream`. The messages before it go to the inbox.
    pub async fn read_reply(&mut self, stream: Response) -> Result<Value> {
        let event_size = AtomicUsize::new(0);
        let is_too_large = || event_size.load(Ordering::Relaxed) > MAX_MESSAGE_BYTES;
        let chunks = stream.bytes_stream().map(|chunk| {
            let chunk = chunk.map_err(Error::unreachable)?;
            event_size.fetch_add(chunk.len(), Ordering::Relaxed);
            if is_too_large() { Err(Error::TooLarge) } else { Ok(chunk) }
        });
        let mut events = std::pin::pin!(SseByteStream::new(chunks));
        while let Some(event) = events.next().await {
            let event = match event {
                Ok(event) => event,
                Err(_) if is_too_large() => return Err(Error::TooLarge),
                Err(sse_stream::Error::Utf8Parse(cause)) => {
                    let reason = format!("its event stream is not UTF-8: {cause}");
                    return Err(Error::unusable("a request", reason));
                }
                Err(error) => return Err(Error::Unreachable(error.into())),
            };
            event_size.store(0, Ordering::Relaxed);
            self.record_position(&event);
            let Some(text) = message_text(&event) else {
                continue;
            };
            self.inbox.observe(Event::Received(text));
            let message = json::parse(text).unwrap_or_default();
            if is_reply(&message) {
                return Ok(message);
            }
            if is_json_rpc(&message) {
                self.inbox.receive(message, &self.request_queue);
            }
        }
        Err(Error::Ended(None))
    }

    fn record_position(&mut self, event: &Sse) {
        if let Some(id) = &event.id {
            self.last_event_id = HeaderValue::try_from(id).ok().filter(|id| !id.is_empty());
        }
        if let Some(milliseconds) = event.retry {
            self.retry_delay = Duration::from_millis(milliseconds).max(MIN_RETRY_DELAY);
        }
    }
}

/// Returns the message that an event carries. Clients pass over an event with any other name than `message`.
fn message_text(event: &Sse) -> Option<&str> {
    match event.event.as_deref() {
        None | Some("" | "message") => event.data.as_deref().filter(|data| !data.is_empty()),
        Some(_) => None,
    }
}
