//! What a server sends of its own accord: notifications, which are passed on, and requests, which are answered.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{Instant, timeout};

use crate::{Answer, Error, Event, Feature, Options, Question, Result};

pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
/// What the specification has a client answer when its user turns a request down.
const REJECTED: i32 = -1;
const QUEUED_REQUESTS: usize = 10_000;
const REQUESTS_AT_ONCE: usize = 64;

/// A request of the server's.
pub(crate) struct Request {
    message: Value,
    withdrawn: oneshot::Receiver<()>,
}

pub(crate) struct Inbox {
    pub options: Options,
    /// Rings when the server confirms a subscription.
    pub acknowledged: Notify,
    calls: AtomicUsize,
    /// By the id of each request of the server's that has no reply yet. Dropping one withdraws the request.
    unreplied: Mutex<HashMap<Value, oneshot::Sender<()>>>,
    open_questions: watch::Sender<usize>,
}

impl Inbox {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            acknowledged: Notify::new(),
            calls: AtomicUsize::new(0),
            unreplied: Mutex::default(),
            open_questions: watch::Sender::new(0),
        }
    }

    pub fn observe(&self, event: Event) {
        (self.options.observer)(event);
    }

    pub fn capabilities(&self) -> Value {
        let Options { features, roots, .. } = &self.options;
        let offered = Feature::ALL
            .into_iter()
            .filter(|it| features.contains(it) || *it == Feature::Roots && !roots.is_empty());
        offered.map(|feature| (feature.name(), feature.capability())).collect()
    }

    /// Takes a message that has a method. A request is handed back, for the [`Self::queue`].
    pub fn receive(&self, message: Value) -> Option<Request> {
        if let Some(id) = message.get("id") {
            let (sender, withdrawn) = oneshot::channel();
            let mut unreplied = self.unreplied();
            // A server that asks without reading must neither stop this side from reading nor fill its memory.
            if unreplied.len() >= QUEUED_REQUESTS {
                return None;
            }
            unreplied.insert(id.clone(), sender);
            return Some(Request { message, withdrawn });
        }
        if message["method"] == "notifications/cancelled" {
            self.unreplied().remove(&message["params"]["requestId"]);
        }
        if message["method"] == "notifications/subscriptions/acknowledged" {
            self.acknowledged.notify_waiters();
        }
        self.observe(Event::Notification(&message));
        if let Some(event) = Event::within(&message, self.options.log_level) {
            self.observe(event);
        }
        None
    }

    /// Requests wait here for [`Self::reply_to_all`].
    pub fn queue() -> (mpsc::Sender<Request>, mpsc::Receiver<Request>) {
        mpsc::channel(QUEUED_REQUESTS)
    }

    /// Replies to several requests at a time, so that a ping needn't wait for a person.
    pub async fn reply_to_all<Sending: Future<Output = Result<()>>>(
        &self,
        mut requests: mpsc::Receiver<Request>,
        send: impl Fn(String) -> Sending,
    ) -> Result<()> {
        let requests = futures_util::stream::poll_fn(|context| requests.poll_recv(context));
        let reply = |request| async {
            match self.reply_to(request).await {
                Some(reply) => send(reply).await,
                None => Ok(()),
            }
        };
        requests.map(Ok).try_for_each_concurrent(REQUESTS_AT_ONCE, reply).await
    }

    /// `None` if the server withdraws the request first.
    async fn reply_to(&self, Request { message: request, withdrawn }: Request) -> Option<String> {
        let answering = async {
            if request["method"] == "ping" { Ok(json!({})) } else { self.answer(&request).await }
        };
        let outcome = tokio::select! {
            biased;
            outcome = answering => outcome,
            _ = withdrawn => return None,
        };
        self.unreplied().remove(&request["id"]);
        let reply = match outcome {
            Ok(result) => json!({"jsonrpc": "2.0", "id": request["id"], "result": result}),
            Err(error) => {
                let is_offered = matches!(error, Error::Unanswered(feature) if self.options.features.contains(&feature));
                let (code, message) = if is_offered {
                    (REJECTED, "the user gave no answer")
                } else {
                    (METHOD_NOT_FOUND, "this client does not offer that")
                };
                json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": message}})
            }
        };
        Some(reply.to_string())
    }

    fn unreplied(&self) -> MutexGuard<'_, HashMap<Value, oneshot::Sender<()>>> {
        self.unreplied.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn answer(&self, request: &Value) -> Result<Value> {
        let question = Question::new(request).ok_or_else(|| {
            Error::UnknownQuestion(crate::excerpt(&request["method"].to_string()))
        })?;
        let feature = question.feature();
        // Many servers ask for roots as they start, whatever is called. Nobody is troubled with that.
        let is_routine = self.calls.load(Ordering::Relaxed) == 0;
        if feature == Feature::Roots && (is_routine || !self.options.roots.is_empty()) {
            return Ok(Answer::roots(&self.options.roots).0);
        }
        self.open_questions.send_modify(|open| *open += 1);
        let _closed = OnDrop(|| self.open_questions.send_modify(|open| *open -= 1));
        let answer = (self.options.responder)(question).await;
        answer.map(|answer| answer.0).ok_or(Error::Unanswered(feature))
    }

    /// Runs a request on whose behalf the server may ask questions and report progress.
    pub async fn during_call<T>(&self, call: impl Future<Output = T>) -> T {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let _finished = OnDrop(|| {
            self.calls.fetch_sub(1, Ordering::Relaxed);
            self.observe(Event::Finished);
        });
        call.await
    }

    /// Waits until `time` has passed with no question open, since a person may think for as long as they like.
    pub async fn wait_out(&self, mut time: Duration) {
        let mut open = self.open_questions.subscribe();
        loop {
            let _ = open.wait_for(|open| *open == 0).await;
            let start = Instant::now();
            if timeout(time, open.changed()).await.is_err() || start.elapsed() >= time {
                return;
            }
            time = time.saturating_sub(start.elapsed());
        }
    }
}

/// Runs even when the future that holds it is dropped, as at a time limit.
struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
