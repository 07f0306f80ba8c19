//! The one queue on which a run waits: for its agent's events, and for a bell that any other thread may ring.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use postern_driver::Event;

/// An agent that gets this far ahead has to wait.
const MAX_EVENTS_WAITING: usize = 256;

/// `None` is a ring of the bell.
type Message = Option<Event>;

pub struct Inbox {
    messages: Receiver<Message>,
    bell: Bell,
}

/// It says only that something may have changed. Whoever rings it has put the news somewhere else first.
#[derive(Clone)]
pub struct Bell(Arc<Mutex<SyncSender<Message>>>);

impl Bell {
    /// It never blocks. If the queue is full, the run is about to look anyway.
    pub fn ring(&self) {
        let _ = self.0.lock().unwrap_or_else(PoisonError::into_inner).try_send(None);
    }
}

impl Inbox {
    pub fn new() -> Self {
        let (sender, messages) = mpsc::sync_channel(MAX_EVENTS_WAITING);
        Self { messages, bell: Bell(Arc::new(Mutex::new(sender))) }
    }

    pub fn bell(&self) -> Bell {
        self.bell.clone()
    }

    /// Returns where a new agent's events go. Those of an earlier one are dropped.
    pub fn open_to_new_agent(&mut self) -> impl Fn(Event) + Send + use<> {
        let (sender, messages) = mpsc::sync_channel(MAX_EVENTS_WAITING);
        self.messages = messages;
        *self.bell.0.lock().unwrap_or_else(PoisonError::into_inner) = sender.clone();
        self.bell.ring();
        move |event| drop(sender.send(Some(event)))
    }

    /// Returns `None` if nothing is waiting.
    pub fn try_next(&self) -> Option<Message> {
        self.messages.try_recv().ok()
    }

    /// Returns `None` at a ring, or when the time is up.
    pub fn wait(&self, time: Duration) -> Option<Event> {
        self.messages.recv_timeout(time).ok().flatten()
    }
}
