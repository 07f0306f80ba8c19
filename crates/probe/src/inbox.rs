//! What a server sends of its own accord: notifications, which are passed on, and requests, which are answered.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{Instant, timeout};

use crate::protocol::{METHOD_NOT_FOUND, USER_REJECTED};
use crate::{Answer, Error, Event, Feature, Object, Options, Question, Result, excerpt, lock};

const MAX_QUEUED_REQUESTS: usize = 10_000;
const MAX_CONCURRENT_REQUESTS: usize = 64;

/// A request that the server has sent to this client.
pub(crate) struct ServerRequest {
    message: Value,
    withdrawn: oneshot::Receiver<()>,
}

pub(crate) struct Inbox {
    pub options: Options,
    pub subscription_acknowledged: Notify,
    calls_in_flight: AtomicUsize,
    /// The server's requests that have no reply yet, by id. Dropping a sender withdraws its request.
    pending_requests: Mutex<HashMap<Value, oneshot::Sender<()>>>,
    open_questions: watch::Sender<usize>,
}

impl Inbox {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            subscription_acknowledged: Notify::new(),
            calls_in_flight: AtomicUsize::new(0),
            pending_requests: Mutex::default(),
            open_questions: watch::Sender::new(0),
        }
    }

    pub fn observe(&self, event: Event) {
        (self.options.observer)(event);
    }

    /// Returns the client's capabilities, which tell the server what it may ask.
    pub fn capabilities(&self) -> Value {
        let mut capabilities = Object::new();
        for feature in Feature::ALL {
            let has_fixed_answer = feature == Feature::Roots && !self.options.roots.is_empty();
            if has_fixed_answer || self.options.features.contains(&feature) {
                capabilities.insert(feature.name().into(), feature.capability());
            }
        }
        capabilities.into()
    }

    /// Makes a queue that [`Self::receive`] fills and [`Self::reply_to_all`] empties.
    pub fn request_queue() -> (mpsc::Sender<ServerRequest>, mpsc::Receiver<ServerRequest>) {
        mpsc::channel(MAX_QUEUED_REQUESTS)
    }

    /// Takes a request or a notification from the server.
    pub fn receive(&self, message: Value, request_queue: &mpsc::Sender<ServerRequest>) {
        if message.get("id").is_some() {
            self.receive_request(message, request_queue);
        } else {
            self.receive_notification(&message);
        }
    }

    fn receive_request(&self, message: Value, request_queue: &mpsc::Sender<ServerRequest>) {
        let mut pending_requests = lock(&self.pending_requests);
        // A server that asks without reading must neither stop this side from reading nor fill its memory.
        if pending_requests.len() >= MAX_QUEUED_REQUESTS {
            return;
        }
        let (withdraw, withdrawn) = oneshot::channel();
        pending_requests.insert(message["id"].clone(), withdraw);
        let _ = request_queue.try_send(ServerRequest { message, withdrawn });
    }

    fn receive_notification(&self, notification: &Value) {
        if notification["method"] == "notifications/cancelled" {
            lock(&self.pending_requests).remove(&notification["params"]["requestId"]);
        }
        if notification["method"] == "notifications/subscriptions/acknowledged" {
            self.subscription_acknowledged.notify_waiters();
        }
        self.observe(Event::Notification(notification));
        if let Some(event) = Event::from_notification(notification, self.options.log_level) {
            self.observe(event);
        }
    }

    /// Replies to several requests at a time, so that a ping needn't wait for a person.
    pub async fn reply_to_all<Sending: Future<Output = Result<()>>>(
        &self,
        mut requests: mpsc::Receiver<ServerRequest>,
        send: impl Fn(String) -> Sending,
    ) -> Result<()> {
        let requests = futures_util::stream::poll_fn(|context| requests.poll_recv(context));
        let reply = |request| async {
            match self.reply_to(request).await {
                Some(reply) => send(reply.to_string()).await,
                None => Ok(()),
            }
        };
        requests.map(Ok).try_for_each_concurrent(MAX_CONCURRENT_REQUESTS, reply).await
    }

    /// Returns the reply to a request, or `None` if the server withdraws the request first.
    async fn reply_to(&self, request: ServerRequest) -> Option<Value> {
        let ServerRequest { message, withdrawn } = request;
        let outcome = if message["method"] == "ping" {
            Ok(json!({}))
        } else {
            tokio::select! {
                biased;
                outcome = self.answer(&message) => outcome,
                _ = withdrawn => return None,
            }
        };
        let id = &message["id"];
        lock(&self.pending_requests).remove(id);
        Some(match outcome {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": self.error_object(&error)}),
        })
    }

    fn error_object(&self, error: &Error) -> Value {
        match error {
            Error::Unanswered(feature) if self.options.features.contains(feature) => {
                json!({"code": USER_REJECTED, "message": "the user gave no answer"})
            }
            _ => json!({"code": METHOD_NOT_FOUND, "message": "this client does not offer that"}),
        }
    }

    /// Puts the question in `request` to the responder, and returns the result for the server.
    pub async fn answer(&self, request: &Value) -> Result<Value> {
        let Some(question) = Question::from_request(request) else {
            return Err(Error::UnknownQuestion(excerpt(&request["method"].to_string())));
        };
        let feature = question.feature();
        // Many servers ask for roots as they start, whatever is called. Nobody is troubled with that.
        let is_outside_call = self.calls_in_flight.load(Ordering::Relaxed) == 0;
        if feature == Feature::Roots && (is_outside_call || !self.options.roots.is_empty()) {
            return Ok(Answer::roots(&self.options.roots).0);
        }
        self.open_questions.send_modify(|count| *count += 1);
        let _question = OnDrop(|| self.open_questions.send_modify(|count| *count -= 1));
        match (self.options.responder)(question).await {
            Some(answer) => Ok(answer.0),
            None => Err(Error::Unanswered(feature)),
        }
    }

    /// Marks a call, during which the server may ask questions and report progress, until the guard is dropped.
    pub fn begin_call(&self) -> impl Drop {
        self.calls_in_flight.fetch_add(1, Ordering::Relaxed);
        OnDrop(|| {
            self.calls_in_flight.fetch_sub(1, Ordering::Relaxed);
            self.observe(Event::CallFinished);
        })
    }

    /// Waits until `duration` has passed with no question open, since a person may think for as long as they like.
    pub async fn sleep_outside_questions(&self, duration: Duration) {
        let mut open_questions = self.open_questions.subscribe();
        let mut remaining = duration;
        while !remaining.is_zero() {
            let _ = open_questions.wait_for(|count| *count == 0).await;
            let start = Instant::now();
            if timeout(remaining, open_questions.changed()).await.is_err() {
                return;
            }
            remaining = remaining.saturating_sub(start.elapsed());
        }
    }
}

/// Runs its closure even when the future that holds it is dropped, as at a time limit.
struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
