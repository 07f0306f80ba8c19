//! What the way in prints. The sandbox may have written any of it, so it is escaped, set apart and limited.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use postern_text::escape;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::time::timeout;

use crate::terminal;

const MOST_SHOWN: usize = 50;
const MOST_KEPT: usize = 10;
const LONGEST_LINE: usize = 500;
/// A line that stays unfinished for this long may be a question, and is shown as it is.
const PAUSE: Duration = Duration::from_millis(300);

/// One run's output.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Lines>>);

#[derive(Default)]
struct Lines {
    shown: usize,
    /// The last of those that weren't shown.
    kept: VecDeque<String>,
}

impl Output {
    /// Shows stderr as it comes, since it may say where to sign in. It is read to its end, or the command would stall.
    pub async fn show(self, stderr: impl AsyncRead + Unpin) {
        let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
        while stderr.fill_buf().await.is_ok_and(|bytes| !bytes.is_empty()) {
            let _ = timeout(
                PAUSE,
                (&mut stderr).take(LONGEST_LINE as u64).read_until(b'\n', &mut line),
            )
            .await;
            let text = String::from_utf8_lossy(&line);
            if self.lines().shown < MOST_SHOWN && !text.trim().is_empty() {
                self.lines().shown += 1;
                terminal::note(set_apart(&text));
            } else {
                self.keep(&text);
            }
            line.clear();
        }
    }

    /// Keeps a line in case the command fails. On stdout it is usually a login banner, but Docker's errors come there too.
    pub fn keep(&self, line: &str) {
        let kept = &mut self.lines().kept;
        kept.extend((!line.trim().is_empty()).then(|| format!("{line:.LONGEST_LINE$}")));
        if kept.len() > MOST_KEPT {
            kept.pop_front();
        }
    }

    pub fn show_kept(&self) {
        self.lines().kept.drain(..).for_each(|line| terminal::note(set_apart(&line)));
    }

    fn lines(&self) -> MutexGuard<'_, Lines> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn set_apart(line: &str) -> String {
    format!("  | {}", escape(&line.trim_end().replace('\t', "    ")))
}
