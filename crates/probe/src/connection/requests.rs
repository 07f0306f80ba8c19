//! Sending one message and waiting for its reply. A request that runs out of time is cancelled.

use std::sync::atomic::Ordering;
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::Connection;
use crate::protocol::{self, CALL_METHODS};
use crate::transport::request_headers;
use crate::{Error, Object, Result, excerpt};

/// How long a server gets to take a cancellation. It has just been too slow, and may have stopped reading.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(1);

impl Connection {
    /// Sends a request, and returns its result, which is always an object.
    pub(crate) async fn request(&self, method: &str, params: Object) -> Result<Value> {
        if CALL_METHODS.contains(&method) {
            return self.run_call(method, params, &Value::Null).await;
        }
        self.renewing_session(|| self.request_once(method, params.clone(), &Value::Null)).await
    }

    /// Sends a request exactly once, even if the server wants more input or has ended the session.
    /// `input_schema` is `null` unless a tool is called.
    pub(crate) async fn request_once(
        &self,
        method: &str,
        params: Object,
        input_schema: &Value,
    ) -> Result<Value> {
        let request = self.compose_request(method, params);
        let headers = request_headers(self.version.as_deref(), &request, input_schema);
        let exchange = self.transport.exchange(request.to_string(), Some(&request["id"]), headers);
        let reply = self.await_or_cancel(method, &request, exchange).await?;
        result_of(method, reply)
    }

    /// Builds a request with a new id, in the form of the connection's era.
    pub(crate) fn compose_request(&self, method: &str, mut params: Object) -> Value {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut meta = if self.is_modern() { self.modern_meta() } else { Object::new() };
        if self.inbox.options.log_level.is_some() && CALL_METHODS.contains(&method) {
            meta.insert("progressToken".into(), id.into());
        }
        if !meta.is_empty()
            && let Value::Object(given_meta) = params.entry("_meta").or_insert(json!({}))
        {
            // What a script has written stays.
            meta.append(given_meta);
            *given_meta = meta;
        }
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }

    /// Sends a line as it is, even a malformed one, and returns the whole reply.
    pub(crate) async fn exchange_line(&self, line: &str) -> Result<Value> {
        let message = serde_json::from_str(line).unwrap_or_default();
        let name = excerpt(line);
        self.renewing_session(|| {
            let id = protocol::request_id(&message);
            let exchange = self.transport.exchange(line.to_owned(), id, self.headers_for(&message));
            self.await_or_cancel(&name, &message, exchange)
        })
        .await
    }

    /// Sends a line as it is, and waits for no reply.
    pub(crate) async fn send_line(&self, line: &str) -> Result<()> {
        self.renewing_session(|| self.send_line_once(line)).await
    }

    /// As [`Self::send_line`], but fails if the server has ended the session.
    pub(crate) async fn send_line_once(&self, line: &str) -> Result<()> {
        let message = serde_json::from_str(line).unwrap_or_default();
        let sending = self.transport.send(line.to_owned(), self.headers_for(&message));
        self.within_time_limit(&excerpt(line), sending).await
    }

    /// Waits for the `reply` to `request`, and cancels the request if time runs out. An error calls it `name`.
    async fn await_or_cancel(
        &self,
        name: &str,
        request: &Value,
        reply: impl Future<Output = Result<Value>>,
    ) -> Result<Value> {
        let outcome = self.within_time_limit(name, reply).await;
        // The specification forbids cancelling `initialize`.
        if let Err(Error::TimedOut { limit, .. }) = &outcome
            && let Some(id) = protocol::request_id(request)
            && request["method"] != "initialize"
        {
            self.cancel(id, &format!("no answer within {limit:?}")).await;
        }
        outcome
    }

    /// Tells the server to stop working on a request whose reply is no longer awaited.
    pub(super) async fn cancel(&self, id: &Value, reason: &str) {
        // There, closing the request's stream is the cancellation, and that has been done by dropping it.
        if self.is_modern_http() {
            return;
        }
        let notification = json!({
            "jsonrpc": "2.0",
            "method": "notifications/cancelled",
            "params": {"requestId": id, "reason": reason},
        });
        let sending = self.transport.send(notification.to_string(), self.common_headers());
        // A failure here would only hide the reason for cancelling.
        let _ = tokio::time::timeout(CANCEL_TIMEOUT, sending).await;
    }

    /// Gives `work` the connection's time limit. An error calls the work `name`.
    pub(crate) async fn within_time_limit<T>(
        &self,
        name: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let limit = self.time_limit;
        tokio::select! {
            biased;
            outcome = work => outcome,
            () = self.inbox.sleep_outside_questions(limit) => {
                Err(Error::TimedOut { request: name.to_owned(), limit })
            }
        }
    }

    pub(super) fn headers_for(&self, message: &Value) -> HeaderMap {
        request_headers(self.version.as_deref(), message, &Value::Null)
    }

    /// Returns the HTTP headers that don't depend on a message.
    pub(super) fn common_headers(&self) -> HeaderMap {
        self.headers_for(&Value::Null)
    }
}

/// Takes the result out of a reply to `method`, or turns its JSON-RPC error into [`Error::Refused`].
pub(super) fn result_of(method: &str, mut reply: Value) -> Result<Value> {
    let error = reply["error"].take();
    if !error.is_null() {
        return Err(Error::Refused { method: method.to_owned(), error });
    }
    let result = reply["result"].take();
    if !result.is_object() {
        return Err(Error::unusable(method, "its result is not an object"));
    }
    Ok(result)
}
