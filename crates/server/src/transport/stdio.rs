//! MCP on stdin and stdout, one message a line.
//!
//! People drive this by hand and by pipe, so it is more forgiving than rmcp's own framing: ids may repeat, the
//! handshake may be left out, a bad line gets an error, and every request is answered before the process exits.

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use bytesize::ByteSize;
use postern_text::decode_marked;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, GetExtensions, JsonRpcMessage,
    RequestId, ServerJsonRpcMessage,
};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinError;
use tokio_util::sync::CancellationToken;
use tracing::{Span, info, warn};

use crate::tools::McpServer;
use crate::waiting::Waiting;

pub const MAX_MESSAGE_SIZE: ByteSize = ByteSize::mib(32);
const MAX_CONCURRENT_CALLS: usize = 16;
/// This counts the requests that are only waiting too.
const MAX_UNANSWERED: usize = 256;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const EXAMPLE_REQUEST: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"TOOL","arguments":{"NAME":"VALUE"}}}"#;

/// The requests that have no reply yet.
type Unanswered = Arc<watch::Sender<HashMap<RequestId, RequestState>>>;

#[derive(Clone, Copy, PartialEq)]
enum RequestState {
    Working,
    /// It only waits for news, so it doesn't count among the calls that run at once.
    Waiting,
}

/// Serves until `stop` resolves, or until stdin has ended and every request has been answered.
pub async fn serve(
    server: McpServer,
    limit: ByteSize,
    stop: impl Future<Output = ()>,
) -> Result<(), JoinError> {
    let (sender, messages) = mpsc::channel(1);
    let unanswered = Unanswered::default();
    let reader = StdinReader {
        sender,
        unanswered: Arc::clone(&unanswered),
        runtime: Handle::current(),
        span: Span::current(),
    };
    // This is a plain thread, since the runtime would wait at exit for a read that may never end.
    std::thread::spawn(move || reader.run(limit));
    let service =
        rmcp::service::serve_directly(server, StdioTransport { messages, unanswered }, None);
    tokio::select! {
        ended = service.waiting() => ended.map(drop),
        () = stop => Ok(()),
    }
}

/// Reads stdin on its own thread, and holds a request back until it may run.
struct StdinReader {
    sender: mpsc::Sender<ClientJsonRpcMessage>,
    unanswered: Unanswered,
    runtime: Handle,
    /// The span that each tool call is logged within.
    span: Span,
}

impl StdinReader {
    fn run(self, limit: ByteSize) {
        let mut input = io::stdin().lock();
        loop {
            let mut line = Vec::new();
            match input.by_ref().take(limit.0.saturating_add(1)).read_until(b'\n', &mut line) {
                Ok(0) => break,
                Ok(_) => {}
                Err(error) => {
                    warn!(%error, "cannot read stdin, so no more requests are taken");
                    break;
                }
            }
            if line.len() as u64 > limit.0 && !line.ends_with(b"\n") {
                refuse(
                    leading_id(&line).unwrap_or_default(),
                    INVALID_REQUEST,
                    super::over_limit(limit),
                );
                let _ = input.skip_until(b'\n');
            } else if let Some(message) = parse(&line) {
                self.pass_on(message);
            }
        }
        self.wait_until(HashMap::is_empty);
    }

    fn pass_on(&self, mut message: ClientJsonRpcMessage) {
        // Cancellations are ignored. Work that has begun can't be called off, and rmcp would drop the reply that says
        // how it ended.
        if let JsonRpcMessage::Notification(sent) = &message
            && matches!(sent.notification, ClientNotification::CancelledNotification(_))
        {
            return;
        }
        let JsonRpcMessage::Request(request) = &mut message else {
            // This fails only once the server has stopped.
            let _ = self.sender.blocking_send(message);
            return;
        };
        let id = request.id.clone();
        // Only tool calls run concurrently. Other requests are answered at once, and a handshake has to finish before
        // the next request starts.
        let is_concurrent = matches!(request.request, ClientRequest::CallToolRequest(_));
        self.wait_until(|requests| {
            !requests.contains_key(&id) && (!is_concurrent || has_room_for_a_call(requests))
        });
        self.unanswered.send_modify(|requests| {
            requests.insert(id.clone(), RequestState::Working);
        });
        request.request.extensions_mut().insert(self.waiting(id.clone()));
        request.request.extensions_mut().insert(self.span.clone());
        if self.sender.blocking_send(message).is_ok() && !is_concurrent {
            self.wait_until(|requests| !requests.contains_key(&id));
        }
    }

    fn waiting(&self, id: RequestId) -> Waiting {
        let unanswered = Arc::clone(&self.unanswered);
        let step_aside = move || {
            unanswered.send_modify(|requests| {
                if let Some(state) = requests.get_mut(&id) {
                    *state = RequestState::Waiting;
                }
            });
        };
        Waiting { step_aside: Arc::new(step_aside), ended: CancellationToken::new() }
    }

    fn wait_until(&self, condition: impl FnMut(&HashMap<RequestId, RequestState>) -> bool) {
        let _ = self.runtime.block_on(self.unanswered.subscribe().wait_for(condition));
    }
}

fn has_room_for_a_call(requests: &HashMap<RequestId, RequestState>) -> bool {
    let working = requests.values().filter(|state| **state == RequestState::Working).count();
    working < MAX_CONCURRENT_CALLS && requests.len() < MAX_UNANSWERED
}

/// Decodes a line, or answers it with what is wrong.
fn parse(line: &[u8]) -> Option<ClientJsonRpcMessage> {
    let line = decode_marked(line);
    let line = line.trim_ascii();
    if line.is_empty() {
        return None;
    }
    let value: Value = match serde_json::from_slice(line) {
        Ok(value) => value,
        Err(error) => {
            let message = format!("this line is not JSON ({error}); send {EXAMPLE_REQUEST}");
            refuse(Value::Null, PARSE_ERROR, message);
            return None;
        }
    };
    let id = value.get("id").cloned();
    match serde_json::from_value(value) {
        // A request with an unusable id would otherwise pass for a notification, and get no reply.
        Ok(JsonRpcMessage::Notification(_)) if id.is_some() => {}
        Ok(message) => return Some(message),
        Err(_) => {}
    }
    refuse(
        id.unwrap_or_default(),
        INVALID_REQUEST,
        format!("this is not a JSON-RPC 2.0 request; send {EXAMPLE_REQUEST}"),
    );
    None
}

/// Finds the id in the start of a message that was too large to keep. This works if the id comes before `params`.
fn leading_id(start: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(&start[..start.len().min(1024)]);
    let (head, _) = text.split_once(r#""params""#)?;
    let message: Value = serde_json::from_str(&format!(r#"{head}"params":null}}"#)).ok()?;
    message.get("id").cloned()
}

fn refuse(id: Value, code: i32, message: String) {
    info!(code, "refused a line that is no request");
    // With stdout closed there is nobody to tell.
    let _ = write_line(
        &json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    );
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut output = io::BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    serde_json::to_writer(&mut output, message)?;
    output.write_all(b"\n")?;
    output.flush()
}

/// Gives rmcp the messages that the reader passed on, and writes its replies to stdout.
struct StdioTransport {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    unanswered: Unanswered,
}

impl rmcp::transport::Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let unanswered = Arc::clone(&self.unanswered);
        let writing = tokio::task::spawn_blocking(move || {
            let written = write_line(&message);
            if let Err(error) = &written {
                warn!(%error, "cannot write a reply to stdout");
            }
            let answered = match &message {
                JsonRpcMessage::Response(response) => Some(&response.id),
                JsonRpcMessage::Error(error) => error.id.as_ref(),
                _ => None,
            };
            if let Some(id) = answered {
                unanswered.send_if_modified(|requests| requests.remove(id).is_some());
            }
            written
        });
        async { writing.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
