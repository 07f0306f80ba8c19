//! A child's stdin and stdout, one message a line. Replies find their requests by id, so requests may overlap.

use std::collections::HashMap;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use postern_system::process::Pipes;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::child::{Child, Exit};
use super::{Output, is_json_rpc, is_reply};
use crate::error::MESSAGE_LIMIT;
use crate::inbox::{Inbox, Request};
use crate::{Error, Event, Program, Result, excerpt, json};

const STDERR_KEPT: usize = 8 << 10;
const ODD_LINES_KEPT: usize = 5;
const QUEUED_LINES: usize = 64;
/// Pipes close with the process, unless something that left its group still holds them.
const DRAIN_LIMIT: Duration = Duration::from_millis(500);

pub(crate) struct Stdio {
    child: Child,
    input: Mutex<Option<mpsc::Sender<String>>>,
    shared: Arc<Shared>,
    pipes: JoinSet<()>,
}

struct Shared {
    inbox: Arc<Inbox>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By request id. The waiter under `None` takes a reply that no other wants.
    waiting: HashMap<Option<Value>, oneshot::Sender<Value>>,
    end: Option<End>,
    output: Output,
}

#[derive(Clone, Copy)]
enum End {
    Closed(Option<ExitStatus>),
    TooLarge,
}

impl Stdio {
    pub fn start(program: &Program, inbox: Arc<Inbox>) -> Result<Self> {
        let (child, Pipes { stdin, stdout, stderr }) = Child::start(program)?;
        let shared = Arc::new(Shared { inbox, state: Mutex::default() });
        let (input, lines) = mpsc::channel(QUEUED_LINES);
        let (asked, requests) = Inbox::queue();
        let mut pipes = JoinSet::new();
        pipes.spawn(Arc::clone(&shared).write(stdin, lines));
        pipes.spawn(Arc::clone(&shared).read(stdout, asked, child.exit.clone()));
        pipes.spawn(Arc::clone(&shared).answer(requests, input.downgrade()));
        pipes.spawn(Arc::clone(&shared).log(stderr));
        Ok(Self { child, input: Mutex::new(Some(input)), shared, pipes })
    }

    /// Queues a line. If the server has gone, whoever waits for a reply finds out.
    pub async fn send(&self, line: String) {
        let input = lock(&self.input).clone();
        if let Some(input) = input {
            let _ = input.send(line).await;
        }
    }

    /// The reply with this id or, for `None`, the next that nobody else awaits. Call it before sending.
    pub fn reply(&self, id: Option<Value>) -> impl Future<Output = Result<Value>> {
        let (sender, reply) = oneshot::channel();
        let mut state = lock(&self.shared.state);
        if state.end.is_none() {
            state.waiting.insert(id, sender);
        }
        async {
            reply.await.map_err(|_| match lock(&self.shared.state).end {
                Some(End::TooLarge) => Error::TooLarge,
                Some(End::Closed(status)) => Error::Ended(status),
                None => Error::Ended(None),
            })
        }
    }

    /// Closes the server's input, after the lines that are queued.
    pub fn end_input(&self) {
        lock(&self.input).take();
    }

    pub async fn exits_soon(&self) -> bool {
        self.child.exit.soon().await.is_some()
    }

    pub async fn close(self) -> Output {
        self.end_input();
        self.child.stop().await;
        let _ = tokio::time::timeout(DRAIN_LIMIT, self.pipes.join_all()).await;
        std::mem::take(&mut lock(&self.shared.state).output)
    }
}

impl Shared {
    async fn write(self: Arc<Self>, mut stdin: ChildStdin, mut lines: mpsc::Receiver<String>) {
        while let Some(mut line) = lines.recv().await {
            self.inbox.observe(Event::Sent(&line));
            line.push('\n');
            if stdin.write_all(line.as_bytes()).await.is_err() || stdin.flush().await.is_err() {
                break;
            }
        }
    }

    async fn read(self: Arc<Self>, stdout: ChildStdout, asked: mpsc::Sender<Request>, exit: Exit) {
        let mut stdout = BufReader::with_capacity(64 << 10, stdout);
        let end = loop {
            match read_line(&mut stdout, MESSAGE_LIMIT + 1).await {
                None => break End::Closed(exit.soon().await),
                Some(line) if line.len() > MESSAGE_LIMIT => break End::TooLarge,
                Some(line) => self.receive(&line, &asked),
            }
        };
        let mut state = lock(&self.state);
        state.end = Some(end);
        state.waiting.clear();
    }

    fn receive(&self, line: &str, asked: &mpsc::Sender<Request>) {
        if line.trim().is_empty() {
            return keep(&mut lock(&self.state).output.noise, "(a blank line)");
        }
        self.inbox.observe(Event::Received(line));
        // Noise with no newline runs into the message after it. Saving that message turns a time-out into a diagnosis.
        let start = line.find('{').unwrap_or(0);
        let message = json::parse(&line[start..]).unwrap_or_default();
        let is_message = is_json_rpc(&message);
        let mut state = lock(&self.state);
        if !is_message || !line[..start].trim().is_empty() {
            keep(&mut state.output.noise, if is_message { &line[..start] } else { line });
        }
        // A reply in the wrong form is noise, but still answers the request whose id it has.
        let id =
            message.get("id").cloned().filter(|id| state.waiting.contains_key(&Some(id.clone())));
        if is_reply(&message) && (is_message || id.is_some()) {
            match state.waiting.remove(&id) {
                Some(waiter) => drop(waiter.send(message)),
                None => keep(&mut state.output.strays, line),
            }
        } else if is_message && let Some(request) = self.inbox.receive(message) {
            let _ = asked.try_send(request);
        }
    }

    async fn answer(
        self: Arc<Self>,
        requests: mpsc::Receiver<Request>,
        input: mpsc::WeakSender<String>,
    ) {
        let send = |reply| async {
            if let Some(input) = input.upgrade() {
                let _ = input.send(reply).await;
            }
            Ok(())
        };
        let _ = self.inbox.reply_to_all(requests, send).await;
    }

    async fn log(self: Arc<Self>, stderr: ChildStderr) {
        let mut stderr = BufReader::new(stderr);
        while let Some(line) = read_line(&mut stderr, STDERR_KEPT).await {
            self.inbox.observe(Event::Stderr(&line));
            let kept = &mut lock(&self.state).output.stderr;
            kept.extend([&line, "\n"]);
            kept.drain(..kept.ceil_char_boundary(kept.len().saturating_sub(STDERR_KEPT)));
        }
    }
}

/// The next line without its ending, or its first `limit` bytes.
async fn read_line(pipe: &mut BufReader<impl AsyncRead + Unpin>, limit: usize) -> Option<String> {
    // Lines that are buffered already never yield, so a flood of short ones would hold up the time limits.
    tokio::task::coop::consume_budget().await;
    let mut line = Vec::new();
    pipe.take(limit as u64).read_until(b'\n', &mut line).await.ok().filter(|read| *read > 0)?;
    for ending in [b'\n', b'\r'] {
        line.pop_if(|last| *last == ending);
    }
    Some(
        String::from_utf8(line)
            .unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into_owned()),
    )
}

fn keep(lines: &mut Vec<String>, line: &str) {
    if lines.len() < ODD_LINES_KEPT {
        lines.push(excerpt(line));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
