//! The end of a program's output, which may be of any length.

use std::collections::VecDeque;
use std::io::{self, Write};

/// Keeps the last `max_size` bytes of all that is written to it.
pub struct Tail {
    max_size: usize,
    bytes: VecDeque<u8>,
    total: u64,
}

impl Tail {
    pub fn new(max_size: usize) -> Self {
        Self { max_size, bytes: VecDeque::new(), total: 0 }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.total += chunk.len() as u64;
        let start_of_kept = chunk.len().saturating_sub(self.max_size);
        self.bytes.extend(&chunk[start_of_kept..]);
        let excess = self.bytes.len().saturating_sub(self.max_size);
        self.bytes.drain(..excess);
    }

    /// Returns how many bytes have come, kept or not.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// Returns whether any bytes have been dropped.
    pub fn is_cut(&self) -> bool {
        self.total > self.bytes.len() as u64
    }

    pub fn text(&mut self) -> String {
        String::from_utf8_lossy(self.bytes.make_contiguous()).into_owned()
    }
}

impl Write for Tail {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.push(chunk);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_is_kept_however_it_comes() {
        let mut tail = Tail::new(4);
        tail.push(b"abcd");
        assert!(!tail.is_cut());
        tail.push(b"e");
        assert_eq!(tail.text(), "bcde");
        tail.push(b"fghijk");
        assert_eq!(tail.text(), "hijk");
        assert!(tail.is_cut());
        assert_eq!(tail.total(), 11);
    }
}
