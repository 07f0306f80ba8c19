//! A child's stdin and stdout, one message a line. Replies find their requests by id, so requests may overlap.

use std::collections::HashMap;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use postern_system::process::Pipes;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::child::{Child, ExitWatcher};
use crate::error::MAX_MESSAGE_BYTES;
use crate::inbox::{Inbox, ServerRequest};
use crate::output::MAX_STDERR_BYTES;
use crate::protocol::{is_json_rpc, is_reply};
use crate::{Error, Event, Output, Program, Result, json, lock};

const MAX_QUEUED_LINES: usize = 64;
const STDOUT_BUFFER_BYTES: usize = 64 << 10;
/// The wait for the pipes to close. They close with the process, unless something that left its group still holds them.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Stdio {
    child: Child,
    /// The queue of lines for the server's stdin, until that is closed.
    input: Mutex<Option<mpsc::Sender<String>>>,
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
}

/// What the transport shares with the tasks that serve its pipes.
struct Shared {
    inbox: Arc<Inbox>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Whoever waits for a reply, by request id. The waiter under `None` takes a reply that no other wants.
    waiting: HashMap<Option<Value>, oneshot::Sender<Value>>,
    end: Option<End>,
    output: Output,
}

/// Why the server's stdout is no longer read.
#[derive(Clone, Copy)]
enum End {
    Closed(Option<ExitStatus>),
    TooLarge,
}

impl Stdio {
    pub fn start(program: &Program, inbox: Arc<Inbox>) -> Result<Self> {
        let (child, Pipes { stdin, stdout, stderr }) = Child::start(program)?;
        let shared = Arc::new(Shared { inbox, state: Mutex::default() });
        let (input, lines) = mpsc::channel(MAX_QUEUED_LINES);
        let (request_queue, requests) = Inbox::request_queue();
        let mut tasks = JoinSet::new();
        tasks.spawn(Arc::clone(&shared).write_stdin(stdin, lines));
        tasks.spawn(Arc::clone(&shared).read_stdout(stdout, request_queue, child.exit.clone()));
        tasks.spawn(Arc::clone(&shared).answer_requests(requests, input.downgrade()));
        tasks.spawn(Arc::clone(&shared).read_stderr(stderr));
        Ok(Self { child, input: Mutex::new(Some(input)), shared, tasks })
    }

    /// Queues a line. If the server has gone, whoever waits for a reply finds out.
    pub async fn send(&self, line: String) {
        let input = lock(&self.input).clone();
        if let Some(input) = input {
            let _ = input.send(line).await;
        }
    }

    /// Awaits the reply with this id or, for `None`, the next that nobody else awaits. Call it before sending.
    pub fn expect_reply(&self, id: Option<Value>) -> impl Future<Output = Result<Value>> {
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
        self.child.exit.wait_briefly().await.is_some()
    }

    pub async fn close(self) -> Output {
        self.end_input();
        self.child.stop().await;
        let _ = tokio::time::timeout(DRAIN_TIMEOUT, self.tasks.join_all()).await;
        std::mem::take(&mut lock(&self.shared.state).output)
    }
}

impl Shared {
    async fn write_stdin(
        self: Arc<Self>,
        mut stdin: ChildStdin,
        mut lines: mpsc::Receiver<String>,
    ) {
        while let Some(mut line) = lines.recv().await {
            self.inbox.observe(Event::Sent(&line));
            line.push('\n');
            if stdin.write_all(line.as_bytes()).await.is_err() || stdin.flush().await.is_err() {
                break;
            }
        }
    }

    async fn read_stdout(
        self: Arc<Self>,
        stdout: ChildStdout,
        request_queue: mpsc::Sender<ServerRequest>,
        exit: ExitWatcher,
    ) {
        let mut stdout = BufReader::with_capacity(STDOUT_BUFFER_BYTES, stdout);
        let end = loop {
            match read_line(&mut stdout, MAX_MESSAGE_BYTES + 1).await {
                None => break End::Closed(exit.wait_briefly().await),
                Some(line) if line.len() > MAX_MESSAGE_BYTES => break End::TooLarge,
                Some(line) => self.receive_line(&line, &request_queue),
            }
        };
        let mut state = lock(&self.state);
        state.end = Some(end);
        state.waiting.clear();
    }

    fn receive_line(&self, line: &str, request_queue: &mpsc::Sender<ServerRequest>) {
        if line.trim().is_empty() {
            lock(&self.state).output.add_noise("(a blank line)");
            return;
        }
        self.inbox.observe(Event::Received(line));
        // Noise with no newline runs into the message after it. Saving that message turns a time-out into a diagnosis.
        let (prefix, text) = line.split_at(line.find('{').unwrap_or(0));
        let message = json::parse(text).unwrap_or_default();
        let is_valid = is_json_rpc(&message);
        if !is_valid {
            lock(&self.state).output.add_noise(line);
        } else if !prefix.trim().is_empty() {
            lock(&self.state).output.add_noise(prefix);
        }
        if is_reply(&message) {
            lock(&self.state).deliver_reply(message, line);
        } else if is_valid {
            self.inbox.receive(message, request_queue);
        }
    }

    async fn answer_requests(
        self: Arc<Self>,
        requests: mpsc::Receiver<ServerRequest>,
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

    async fn read_stderr(self: Arc<Self>, stderr: ChildStderr) {
        let mut stderr = BufReader::new(stderr);
        while let Some(line) = read_line(&mut stderr, MAX_STDERR_BYTES).await {
            self.inbox.observe(Event::Stderr(&line));
            lock(&self.state).output.add_stderr(&line);
        }
    }
}

impl State {
    /// Hands `reply`, which was read from `line`, to whoever waits for it.
    fn deliver_reply(&mut self, reply: Value, line: &str) {
        // A reply in the wrong form is noise, but still answers the request whose id it has.
        if let Some(id) = reply.get("id")
            && let Some(waiter) = self.waiting.remove(&Some(id.clone()))
        {
            let _ = waiter.send(reply);
            return;
        }
        if !is_json_rpc(&reply) {
            return;
        }
        match self.waiting.remove(&None) {
            Some(waiter) => {
                let _ = waiter.send(reply);
            }
            None => self.output.add_stray(line),
        }
    }
}

/// Returns the next line without its ending, or its first `max_bytes`.
async fn read_line(
    pipe: &mut BufReader<impl AsyncRead + Unpin>,
    max_bytes: usize,
) -> Option<String> {
    // Lines that are buffered already never yield, so a flood of short ones would hold up the time limits.
    tokio::task::coop::consume_budget().await;
    let mut line = Vec::new();
    pipe.take(max_bytes as u64).read_until(b'\n', &mut line).await.ok()?;
    if line.is_empty() {
        return None;
    }
    line.pop_if(|last| *last == b'\n');
    line.pop_if(|last| *last == b'\r');
    match String::from_utf8(line) {
        Ok(text) => Some(text),
        Err(invalid) => Some(String::from_utf8_lossy(invalid.as_bytes()).into_owned()),
    }
}
