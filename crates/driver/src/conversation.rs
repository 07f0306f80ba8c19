//! The handle on a conversation. None of its methods waits for the agent.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::event::Event;
use crate::last_words::LastWords;
use crate::listening::{FIRST_PROMPT_ID, Listener, NO_PROMPT, Opening};
use crate::outbox::Outbox;

/// How long a program's stderr is awaited once its stdout has ended.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_millis(500);

pub struct AgentStreams {
    pub input: Box<dyn Write + Send>,
    pub output: Box<dyn Read + Send>,
    pub errors: Box<dyn Read + Send>,
}

pub struct Conversation {
    outbox: Outbox,
    next_id: u64,
    /// The id of the prompt that has yet to be answered.
    open_prompt: Arc<AtomicU64>,
}

impl Conversation {
    /// Begins to open a session. `on_event` is called on another thread, and the agent waits for as long as it does.
    pub fn start(
        streams: AgentStreams,
        opening: Opening,
        on_event: impl Fn(Event) + Send + 'static,
    ) -> io::Result<Self> {
        let AgentStreams { input, output, mut errors } = streams;
        let outbox = Outbox::start(input)?;
        let last_words = LastWords::new();
        let (errors_ended, has_errors_ended) = mpsc::channel();
        let mut errors_sink = last_words.clone();
        thread::Builder::new()
            .spawn(move || errors_ended.send(io::copy(&mut errors, &mut errors_sink).is_ok()))?;

        let open_prompt = Arc::new(AtomicU64::new(NO_PROMPT));
        let listener = Listener::new(outbox.clone(), opening, Arc::clone(&open_prompt));
        thread::Builder::new().spawn(move || {
            listener.listen(output, &last_words, &on_event);
            let _ = has_errors_ended.recv_timeout(LAST_WORDS_TIMEOUT);
            on_event(Event::Gone { last_words: last_words.text() });
        })?;
        Ok(Self { outbox, next_id: FIRST_PROMPT_ID, open_prompt })
    }

    /// Starts a turn. `session` is the one that [`Event::Opened`] gave.
    pub fn prompt(&mut self, session: &str, text: &str) {
        let id = self.next_id;
        self.next_id += 1;
        self.open_prompt.store(id, Ordering::SeqCst);
        let params = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
        self.outbox.send(json!({"id": id, "method": "session/prompt", "params": params}));
    }

    /// Asks the agent to end its turn.
    pub fn cancel(&self, session: &str) {
        self.outbox.send(json!({"method": "session/cancel", "params": {"sessionId": session}}));
    }
}
