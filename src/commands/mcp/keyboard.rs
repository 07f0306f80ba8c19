//! Lines typed at the terminal, for questions that may be withdrawn while the person is still thinking.

use std::io;

use tokio::sync::oneshot;

use crate::terminal;

#[derive(Default)]
pub struct Keyboard {
    /// The read in progress. It can't be called off, so one that a withdrawn question began serves the next question.
    pending_read: Option<oneshot::Receiver<Option<String>>>,
}

impl Keyboard {
    /// Drops a line that was typed for a withdrawn question. Call it before any of the next question is shown, or a quick
    /// answer to that one could be dropped too.
    pub fn forget_stale_line(&mut self) {
        self.pending_read.take_if(|reading| reading.try_recv().is_ok());
    }

    /// Shows `prompt` and reads a line. Returns `None` at the end of input.
    pub async fn line(&mut self, prompt: &str) -> Option<String> {
        terminal::note_part(prompt);
        let reading = self.pending_read.get_or_insert_with(|| {
            let (sender, line) = oneshot::channel();
            // A plain thread, since the runtime would wait at exit for a line that may never be typed.
            std::thread::spawn(move || {
                sender.send(io::stdin().lines().next().and_then(Result::ok))
            });
            line
        });
        let line = reading.await.ok().flatten();
        self.pending_read = None;
        if line.is_none() {
            terminal::note("");
        }
        line
    }

    /// As [`Self::line`], but an empty line is `None` too.
    pub async fn nonempty_line(&mut self, prompt: &str) -> Option<String> {
        self.line(prompt).await.filter(|line| !line.is_empty())
    }

    /// Asks for yes or no. An empty line gives `default`, and the end of input `None`.
    pub async fn confirm(&mut self, question: &str, default: bool) -> Option<bool> {
        let choices = if default { "Y/n" } else { "y/N" };
        loop {
            let line = self.line(&format!("{question} [{choices}] ")).await?;
            match line.trim().to_lowercase().as_str() {
                "" => return Some(default),
                "y" | "yes" => return Some(true),
                "n" | "no" => return Some(false),
                other => terminal::warn(format_args!("{other} is not y or n; Ctrl-D cancels")),
            }
        }
    }
}
