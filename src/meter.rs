//! A tracker's progress on stderr: a spinner on a terminal, and elsewhere a line now and then once a fetch is long.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::ProgressBar;
use postern_app::forge::OnProgress;
use postern_tracker::Progress;

use crate::terminal;

/// Enough that an ordinary run from cron says nothing.
const ITEMS_PER_LINE: usize = 2000;

#[derive(Clone)]
pub struct Meter {
    spinner: ProgressBar,
    lines_shown: Arc<AtomicUsize>,
}

impl Meter {
    pub fn new() -> Self {
        Self { spinner: ProgressBar::new_spinner(), lines_shown: Arc::default() }
    }

    /// Spins until `work` is done, and leaves nothing on the screen.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        self.spinner.set_message("Asking the tracker");
        self.spinner.enable_steady_tick(Duration::from_millis(120));
        let outcome = work.await;
        self.spinner.finish_and_clear();
        outcome
    }

    pub fn on_progress(&self) -> OnProgress {
        let meter = self.clone();
        Arc::new(move |progress| meter.show(progress))
    }

    fn show(&self, progress: Progress) {
        let message = match progress {
            Progress::Listed(items) => format!("Read {items} items so far"),
            Progress::LookedUp { done, of } => format!("Looked up {done} of {of} open items"),
            Progress::Waiting(pause) => {
                format!("Waiting {:.0} s for the rate limit", pause.as_secs_f32().ceil())
            }
        };
        if self.is_worth_a_line(progress)
            && (self.spinner.is_hidden() || self.spinner.is_finished())
        {
            terminal::note(&message);
        }
        self.spinner.set_message(message);
    }

    fn is_worth_a_line(&self, progress: Progress) -> bool {
        match progress {
            Progress::Listed(items) => {
                let lines_due = items / ITEMS_PER_LINE;
                self.lines_shown.fetch_max(lines_due, Ordering::Relaxed) < lines_due
            }
            Progress::LookedUp { .. } => false,
            Progress::Waiting(_) => true,
        }
    }
}
