//! What a server reports while it works, on stderr: its log messages, and its progress.
//!
//! Progress is a bar on a terminal. Elsewhere it is a line now and then.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use postern_probe::{Event, Progress, excerpt};
use postern_text::{escape, escape_indented};
use serde_json::Value;

use crate::terminal::{self, BOLD, ERROR, WARNING};

const LINE_INTERVAL: Duration = Duration::from_secs(1);
/// Progress may come in fractions, and a bar counts in whole steps.
const BAR_STEPS: f64 = 1000.0;

#[derive(Clone, Default)]
pub struct LiveDisplay(Arc<Mutex<DisplayState>>);

#[derive(Default)]
struct DisplayState {
    bar: Option<ProgressBar>,
    last_line: Option<Instant>,
    is_asking: bool,
}

impl LiveDisplay {
    pub fn show(&self, event: &Event) {
        match event {
            Event::Log { level, logger, data } => {
                let line = log_line(level, *logger, data);
                match &self.state().bar {
                    Some(bar) => bar.suspend(|| terminal::note(line)),
                    None => terminal::note(line),
                }
            }
            Event::Progress(progress) => self.state().advance(progress),
            Event::Finished => {
                self.state().clear();
                self.withdraw_question();
            }
            _ => {}
        }
    }

    /// Keeps the bar off the screen while a question is on it.
    pub fn set_asking(&self, is_asking: bool) {
        let mut state = self.state();
        state.clear();
        state.is_asking = is_asking;
    }

    /// Ends the line of a question that is still on the screen.
    pub fn withdraw_question(&self) {
        if std::mem::take(&mut self.state().is_asking) {
            terminal::note("\n(The question needs no answer any more.)");
        }
    }

    fn state(&self) -> MutexGuard<'_, DisplayState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl DisplayState {
    fn advance(&mut self, Progress { done, total, message }: &Progress) {
        if self.is_asking {
            return;
        }
        let count = total.map_or(done.to_string(), |total| format!("{done} of {total}"));
        let text = match message {
            Some(message) => format!("{count}  {}", escape(&excerpt(message))),
            None => count,
        };
        let bar = self.bar.get_or_insert_with(|| ProgressBar::new(BAR_STEPS as u64));
        if !bar.is_hidden() {
            let template =
                if total.is_some() { "{bar:30} {wide_msg}" } else { "{spinner} {wide_msg}" };
            bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
            bar.update(|state| {
                state.set_pos(total.map_or(0.0, |total| BAR_STEPS * done / total) as u64)
            });
            bar.set_message(text);
        } else if self.last_line.is_none_or(|time| time.elapsed() >= LINE_INTERVAL) {
            self.last_line = Some(Instant::now());
            terminal::note(format_args!("[progress] {text}"));
        }
    }

    fn clear(&mut self) {
        self.last_line = None;
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

/// Writes a log message, such as `[warning] database: slow query`. Further lines are indented, so that none can pass for Postern's own.
fn log_line(level: &str, logger: Option<&str>, data: &Value) -> String {
    let style = match level {
        "debug" | "info" | "notice" => BOLD,
        "warning" => WARNING,
        _ => ERROR,
    };
    let logger = logger.map(|name| format!("{}: ", escape(name))).unwrap_or_default();
    let text = data.as_str().map_or_else(|| data.to_string(), str::to_owned);
    let text = escape_indented(&text);
    format!("{style}[{}]{style:#} {logger}{text}", escape(level))
}
