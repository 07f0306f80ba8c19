//! What a server on stdio writes besides its answers. Only a bounded part is kept, since it may write without end.

use serde::Serialize;

use crate::excerpt;

pub(crate) const MAX_STDERR_BYTES: usize = 8 << 10;
const MAX_LINES_KEPT: usize = 5;

#[derive(Debug, Default, Serialize)]
pub struct Output {
    /// The end of the server's stderr.
    pub stderr: String,
    /// The first lines on its stdout that were not JSON-RPC.
    pub noise: Vec<String>,
    /// The first replies that matched no request.
    pub strays: Vec<String>,
}

impl Output {
    pub(crate) fn add_stderr(&mut self, line: &str) {
        self.stderr.push_str(line);
        self.stderr.push('\n');
        let excess = self.stderr.len().saturating_sub(MAX_STDERR_BYTES);
        self.stderr.drain(..self.stderr.ceil_char_boundary(excess));
    }

    pub(crate) fn add_noise(&mut self, line: &str) {
        if self.noise.len() < MAX_LINES_KEPT {
            self.noise.push(excerpt(line));
        }
    }

    pub(crate) fn add_stray(&mut self, line: &str) {
        if self.strays.len() < MAX_LINES_KEPT {
            self.strays.push(excerpt(line));
        }
    }
}
