//! The end of what an agent has printed outside the protocol, which is all that explains a crash.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use postern_text::Tail;

const MAX_SIZE: usize = 1500;

#[derive(Clone)]
pub struct LastWords(Arc<Mutex<Tail>>);

impl LastWords {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Tail::new(MAX_SIZE))))
    }

    pub fn add(&self, bytes: &[u8]) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(bytes);
    }

    pub fn text(&self) -> String {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).text().trim().to_owned()
    }
}

impl Write for LastWords {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
