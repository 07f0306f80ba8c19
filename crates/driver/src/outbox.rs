//! Writing to the agent, on a thread, so that one which doesn't read holds nobody up.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use serde_json::{Value, json};

const MAX_MESSAGES_WAITING: usize = 1000;

/// The agent's input is closed once every clone has been dropped.
#[derive(Clone)]
pub struct Outbox(SyncSender<String>);

impl Outbox {
    pub fn start(mut input: Box<dyn Write + Send>) -> io::Result<Self> {
        let (sender, lines) = mpsc::sync_channel::<String>(MAX_MESSAGES_WAITING);
        thread::Builder::new().spawn(move || {
            for line in lines {
                if input.write_all(line.as_bytes()).and_then(|()| input.flush()).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self(sender))
    }

    /// A message to an agent that has gone, or has stopped reading, is dropped. Its caller hears of the first, and has a
    /// deadline for the second.
    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let _ = self.0.try_send(format!("{message}\n"));
    }
}
