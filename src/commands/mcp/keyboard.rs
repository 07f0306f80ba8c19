//! Lines typed at the terminal, for questions that may be withdrawn while the person is still thinking.

use std::io;

use tokio::sync::oneshot;

use crate::terminal;

#[derive(Default)]
pub struct Keyboard {
    /// A read can't be called off, so one that a withdrawn question began serves the next question.
    reading: Option<oneshot::Receiver<Option<String>>>,
}

impl Keyboard {
    /// Drops a line that was typed for a withdrawn question. Call it before any of the next question is shown, or a quick
    /// answer to that one could be dropped too.
    pub fn forget_stale_line(&mut self) {
        self.reading.take_if(|reading| reading.try_recv().is_ok());
    }

    /// Returns `None` at the end of input.
    pub async fn line(&mut self, prompt: &str) -> Option<String> {
        terminal::note_part(prompt);
        let reading = self.reading.get_or_insert_with(|| {
            let (sender, line) = oneshot::channel();
            // A plain thread, since the runtime would wait at exit for a line that may never be typed.
            std::thread::spawn(move || {
                sender.send(io::stdin().lines().next().and_then(Result::ok))
            });
            line
        });
        let line = reading.await.ok().flatten();
        self.reading = None;
        if line.is_none() {
            terminal::note("");
        }
        line
    }

    /// `usual` is the answer that an empty line gives.
    pub async fn confirm(&mut self, question: &str, usual: bool) -> Option<bool> {
        loop {
            let line =
                self.line(&format!("{question} [{}] ", if usual { "Y/n" } else { "y/N" })).await?;
            match line.trim().to_lowercase().as_str() {
                "" => return Some(usual),
                "y" | "yes" => return Some(true),
                "n" | "no" => return Some(false),
                other => terminal::warn(format_args!("{other} is not y or n; Ctrl-D cancels")),
            }
        }
    }
}
