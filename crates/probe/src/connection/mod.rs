//! One connection to a server. Requests take `&self`, so several can be in flight, and each has a time limit.

mod handshake;
mod listening;
mod lists;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::task::JoinSet;

pub(crate) use self::handshake::initialized;
use crate::faults::Faults;
use crate::inbox::Inbox;
use crate::json::{fields, object};
use crate::link::{self, Http, Link, Stdio};
use crate::options::MODERN_VERSION;
use crate::{
    Error, Object, Options, Output, Prompt, PromptResult, ReadResult, Result, Target, Tool,
    ToolResult, excerpt,
};

/// The methods during which a server may ask questions and report progress.
const CALLS: [&str; 3] = ["tools/call", "resources/read", "prompts/get"];
/// How often one call is repeated for a server that wants more input.
const MAX_ROUNDS: usize = 50;
/// The wait before a call is repeated for a server that asked nothing, and so only wants more time.
const ROUND_PAUSE: Duration = Duration::from_millis(200);

/// Dropping it kills the server, if that is a child. [`Connection::close`] is gentler.
pub struct Connection {
    pub(crate) link: Link,
    pub(crate) time_limit: Duration,
    /// The revision in use, once it is known.
    pub(crate) version: Option<String>,
    inbox: Arc<Inbox>,
    listener: JoinSet<()>,
    next_id: AtomicU64,
}

impl Connection {
    /// Starts the server if it is a program, and sends nothing yet. It needs a Tokio runtime.
    pub fn start(target: &Target, options: Options) -> Result<Self> {
        let (time_limit, inbox) = (options.time_limit, Arc::new(Inbox::new(options)));
        let link = match target {
            Target::Program(program) => Link::Stdio(Stdio::start(program, Arc::clone(&inbox))?),
            Target::Endpoint(endpoint) => Link::Http(Http::new(endpoint, Arc::clone(&inbox))?),
        };
        let (listener, next_id) = (JoinSet::new(), AtomicU64::new(1));
        Ok(Self { link, time_limit, version: None, inbox, listener, next_id })
    }

    /// Calls a tool. A tool that fails is `Ok`, and its result says so.
    pub async fn call(&self, tool: &Tool, arguments: Object) -> Result<ToolResult> {
        let schema = &tool.input_schema;
        if self.is_modern()
            && matches!(self.link, Link::Http(_))
            && let Some(reason) = link::annotation_fault(schema)
        {
            return Err(Error::BadHeaderAnnotation { tool: tool.name.clone(), reason });
        }
        let params = object([("name", tool.name.clone().into()), ("arguments", arguments.into())]);
        Ok(ToolResult { result: self.complete("tools/call", params, schema).await? })
    }

    /// Fails if the official clients would reject this as a result of `tool`.
    pub async fn verdict(&self, tool: &Tool, result: &ToolResult) -> Result<()> {
        let faults = Faults::in_result("tools/call", &result.result, self.is_modern());
        faults.against_schema(tool, &result.result, self.time_limit).await.verdict()
    }

    pub async fn read(&self, uri: &str) -> Result<ReadResult> {
        self.request("resources/read", object([("uri", uri.into())])).await.map(ReadResult)
    }

    pub async fn prompt(&self, prompt: &Prompt, arguments: Object) -> Result<PromptResult> {
        let params =
            object([("name", prompt.name.clone().into()), ("arguments", arguments.into())]);
        self.request("prompts/get", params).await.map(PromptResult)
    }

    /// Ends the connection, and the server with it if that is a child.
    pub async fn close(self) -> Output {
        let headers = self.headers_for_line("");
        drop(self.listener);
        match self.link {
            Link::Stdio(stdio) => stdio.close().await,
            Link::Http(http) => {
                http.close(headers).await;
                Output::default()
            }
        }
    }

    pub(crate) fn is_modern(&self) -> bool {
        self.version.as_deref() == Some(MODERN_VERSION)
    }

    /// The request's result, which is always an object.
    pub(crate) async fn request(&self, method: &str, params: Object) -> Result<Value> {
        if CALLS.contains(&method) {
            self.complete(method, params, &Value::Null).await
        } else {
            self.request_once(method, params, &Value::Null).await
        }
    }

    /// Repeats a call, each time with the answers that the server last asked for, until it has a final result.
    /// `schema` is the input schema, if it calls a tool.
    async fn complete(&self, method: &str, params: Object, schema: &Value) -> Result<Value> {
        let rounds = async {
            let mut additions = Object::new();
            for _ in 0..MAX_ROUNDS {
                let params = params.clone().into_iter().chain(additions).collect();
                let result = self.request_once(method, params, schema).await?;
                additions = match result["resultType"].as_str() {
                    None | Some("complete") => return Ok(result),
                    Some("input_required") => self.inputs_for(&result).await?,
                    // The field means nothing to an older revision.
                    Some(_) if !self.is_modern() => return Ok(result),
                    Some(kind) => {
                        let reason = format!(
                            "its resultType is {kind:?}, which this client did not offer to take"
                        );
                        return Err(Error::unusable(method, excerpt(&reason)));
                    }
                };
            }
            Err(Error::unusable(
                method,
                format!("it still wants more input after {MAX_ROUNDS} rounds"),
            ))
        };
        self.inbox.during_call(rounds).await
    }

    /// The parameters to add to a call when it is repeated.
    async fn inputs_for(&self, result: &Value) -> Result<Object> {
        let (mut additions, mut answers) = (Object::new(), Object::new());
        for (key, request) in fields(&result["inputRequests"]) {
            answers.insert(key.clone(), self.inbox.answer(request).await?);
        }
        if answers.is_empty() {
            tokio::time::sleep(ROUND_PAUSE).await;
        } else {
            additions.insert("inputResponses".into(), answers.into());
        }
        if !result["requestState"].is_null() {
            additions.insert("requestState".into(), result["requestState"].clone());
        }
        Ok(additions)
    }

    async fn request_once(&self, method: &str, params: Object, schema: &Value) -> Result<Value> {
        let (id, request) = self.compose(method, params);
        let headers = link::for_request(self.version.as_deref(), &request, schema);
        let exchange = self.exchange(request.to_string(), Some(id.into()), headers);
        result_of(method, self.in_time(method, exchange).await?)
    }

    /// A request with a new id, in the form of the connection's era.
    pub(crate) fn compose(&self, method: &str, mut params: Object) -> (u64, Value) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut ours = if self.is_modern() { self.introduction() } else { Object::new() };
        if self.inbox.options.log_level.is_some() && CALLS.contains(&method) {
            ours.insert("progressToken".into(), id.into());
        }
        if !ours.is_empty()
            && let Value::Object(meta) = params.entry("_meta").or_insert(json!({}))
        {
            // What a script has written stays.
            ours.append(meta);
            *meta = ours;
        }
        (id, json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
    }

    /// Sends a line as it is, and returns the whole reply.
    pub(crate) async fn raw(&self, line: String) -> Result<Value> {
        let (id, headers) = (id_owed(&line), self.headers_for_line(&line));
        self.in_time(&excerpt(&line), self.exchange(line, id, headers)).await
    }

    /// Sends a line as it is, and waits for no reply.
    pub(crate) async fn send(&self, line: String) -> Result<()> {
        let name = excerpt(&line);
        let sending = async {
            match &self.link {
                Link::Stdio(stdio) => stdio.send(line).await,
                Link::Http(http) => http.send(line.clone(), self.headers_for_line(&line)).await?,
            }
            Ok(())
        };
        self.in_time(&name, sending).await
    }

    async fn exchange(&self, line: String, id: Option<Value>, headers: HeaderMap) -> Result<Value> {
        match &self.link {
            Link::Stdio(stdio) => {
                let reply = stdio.reply(id);
                stdio.send(line).await;
                reply.await
            }
            Link::Http(http) => http.exchange(line, id, headers).await,
        }
    }

    fn headers_for_line(&self, line: &str) -> HeaderMap {
        let message = serde_json::from_str(line).unwrap_or_default();
        link::for_request(self.version.as_deref(), &message, &Value::Null)
    }

    pub(crate) async fn in_time<T>(
        &self,
        request: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let limit = self.time_limit;
        tokio::select! {
            biased;
            outcome = work => outcome,
            () = self.inbox.wait_out(limit) => Err(Error::Silent { request: request.to_owned(), limit }),
        }
    }
}

fn result_of(method: &str, mut reply: Value) -> Result<Value> {
    match (reply["error"].take(), reply["result"].take()) {
        (Value::Null, result) if result.is_object() => Ok(result),
        (Value::Null, _) => Err(Error::unusable(method, "its result is not an object")),
        (error, _) => Err(Error::Refused { method: method.to_owned(), error }),
    }
}

/// The id that a reply to `line` must have. A server can't be held to the id of a malformed request.
fn id_owed(line: &str) -> Option<Value> {
    let message: Value = serde_json::from_str(line).ok()?;
    let is_request = message["jsonrpc"] == "2.0"
        && message["method"].is_string()
        && message.get("params").is_none_or(Value::is_object);
    message.get("id").filter(|id| is_request && (id.is_string() || id.is_i64())).cloned()
}
