//! The agent's model, through which a test reads each prompt and tells the agent what to do.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

pub const KEY: &str = "made-up-key-0123";
/// What each reply says that it cost.
pub const TOKENS: (u64, u64) = (100, 10);

pub struct Model {
    pub url: String,
    requests: Receiver<Request>,
    _runtime: Runtime,
}

pub struct Request {
    pub path: String,
    pub headers: HeaderMap,
    body: Value,
    reply: oneshot::Sender<(StatusCode, String)>,
}

/// The agent is waiting for its next order.
pub struct Turn<'a> {
    pub prompt: String,
    /// The method by which the agent's session was opened.
    pub opened_by: String,
    model: &'a Model,
    waiting: Option<Request>,
}

impl Model {
    pub fn new() -> Self {
        let (sender, requests) = mpsc::channel();
        let handler = move |uri: Uri, headers: HeaderMap, body: String| async move {
            let (reply, replied) = oneshot::channel();
            let body = serde_json::from_str(&body).unwrap_or_default();
            let _ = sender.send(Request { path: uri.to_string(), headers, body, reply });
            match replied.await {
                Ok(reply) => reply,
                Err(_) => std::future::pending().await,
            }
        };
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self { url, requests, _runtime: runtime }
    }

    /// The limit is only there so that a broken test ends.
    #[track_caller]
    pub fn next_request(&self) -> Request {
        self.requests.recv_timeout(Duration::from_secs(90)).expect("the model was never asked")
    }

    #[track_caller]
    pub fn next_turn(&self) -> Turn<'_> {
        let request = self.next_request();
        Turn {
            prompt: request.body["prompt"].as_str().unwrap().to_owned(),
            opened_by: request.body["openedBy"].as_str().unwrap().to_owned(),
            model: self,
            waiting: Some(request),
        }
    }

    #[track_caller]
    pub fn assert_unasked(&self) {
        assert_eq!(self.requests.try_recv().ok().map(|request| request.body), None);
    }
}

impl Request {
    pub fn answer(self, status: u16, body: &str) {
        let _ = self.reply.send((StatusCode::from_u16(status).unwrap(), body.to_owned()));
    }

    fn order(self, mut order: Value) {
        order["usage"] = json!({"input_tokens": TOKENS.0, "output_tokens": TOKENS.1});
        self.answer(200, &order.to_string());
    }
}

impl Turn<'_> {
    /// Has the agent run a command, which must succeed, and returns what that printed.
    #[track_caller]
    pub fn run(&mut self, command: &str) -> String {
        self.start(command);
        self.output()
    }

    pub fn start(&mut self, command: &str) {
        self.waiting.take().unwrap().order(json!({"run": command}));
    }

    /// Waits for the command that was started.
    #[track_caller]
    pub fn output(&mut self) -> String {
        let request = self.waiting.insert(self.model.next_request());
        let output = request.body["output"].as_str().unwrap().to_owned();
        assert_eq!(request.body["code"], 0, "{output}");
        output
    }

    #[track_caller]
    pub fn commit(&mut self, file: &str, line: &str) {
        self.run(&format!(
            "mkdir -p \"$(dirname {file})\"; echo '{line}' >{file}; git add {file}; git commit -qm Work"
        ));
    }

    #[track_caller]
    pub fn end_with_commit_of(mut self, file: &str) {
        self.commit(file, "work");
        self.end(&format!("I have written {file}."));
    }

    /// Answers with an error in place of an order.
    pub fn fail(mut self, status: u16) {
        self.waiting.take().unwrap().answer(status, "over quota");
    }

    pub fn end(mut self, message: &str) {
        self.waiting.take().unwrap().order(json!({"say": message}));
    }

    /// Checks how often the prompt has these words.
    #[track_caller]
    pub fn has(&self, times: usize, words: &str) -> &Self {
        assert_eq!(self.prompt.matches(words).count(), times, "{words:?} in:\n{}", self.prompt);
        self
    }
}
