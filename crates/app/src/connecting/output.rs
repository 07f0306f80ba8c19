//! What the way in prints. The sandbox may have written any of it, so only so much is passed on.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::time::timeout;

use crate::news::{News, Reporter};

const MAX_LINES_SHOWN: usize = 50;
const MAX_LINES_KEPT: usize = 10;
const MAX_LINE_LENGTH: usize = 500;
/// A line that stays unfinished for this long may be a question, and is shown as it is.
const LINE_TIMEOUT: Duration = Duration::from_millis(300);

/// One run's output.
#[derive(Clone)]
pub struct WayInOutput {
    reporter: Reporter,
    /// The last of the lines that weren't shown.
    kept: Arc<Mutex<VecDeque<String>>>,
}

impl WayInOutput {
    pub fn new(reporter: Reporter) -> Self {
        Self { reporter, kept: Arc::default() }
    }

    /// Shows stderr as it comes, since it may say where to sign in. It is read to its end, or the command would stall.
    pub async fn show(self, stderr: impl AsyncRead + Unpin) {
        let mut stderr = BufReader::new(stderr);
        let mut lines_shown = 0;
        while stderr.fill_buf().await.is_ok_and(|bytes| !bytes.is_empty()) {
            let mut line = Vec::new();
            let mut limited = (&mut stderr).take(MAX_LINE_LENGTH as u64);
            // However the read ends, `line` has what has come.
            let _ = timeout(LINE_TIMEOUT, limited.read_until(b'\n', &mut line)).await;
            let text = String::from_utf8_lossy(&line);
            if lines_shown < MAX_LINES_SHOWN && !text.trim().is_empty() {
                lines_shown += 1;
                self.reporter.tell(News::WayInPrinted(&text));
            } else {
                self.keep(&text);
            }
        }
    }

    /// Keeps a line in case the command fails. On stdout it is usually a login banner, but Docker's errors come there too.
    pub fn keep(&self, line: &str) {
        if line.trim().is_empty() {
            return;
        }
        let mut kept = self.kept();
        kept.push_back(format!("{line:.MAX_LINE_LENGTH$}"));
        if kept.len() > MAX_LINES_KEPT {
            kept.pop_front();
        }
    }

    pub fn show_kept(&self) {
        for line in self.kept().drain(..) {
            self.reporter.tell(News::WayInPrinted(&line));
        }
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
