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
    last_line_at: Option<Instant>,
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
            Event::Progress(progress) => self.state().show_progress(progress),
            Event::CallFinished => {
                self.state().clear_progress();
                self.withdraw_question();
            }
            _ => {}
        }
    }

    /// Keeps the bar off the screen while a question is on it.
    pub fn set_asking(&self, is_asking: bool) {
        let mut state = self.state();
        state.clear_progress();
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
    fn show_progress(&mut self, progress: &Progress) {
        if self.is_asking {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| ProgressBar::new(BAR_STEPS as u64));
        if !bar.is_hidden() {
            draw_bar(bar, progress);
        } else if self.last_line_at.is_none_or(|time| time.elapsed() >= LINE_INTERVAL) {
            self.last_line_at = Some(Instant::now());
            terminal::note(format_args!("[progress] {}", progress_text(progress)));
        }
    }

    fn clear_progress(&mut self) {
        self.last_line_at = None;
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn draw_bar(bar: &ProgressBar, progress: &Progress) {
    let (template, fraction) = match progress.total {
        Some(total) => ("{bar:30} {wide_msg}", progress.done / total),
        None => ("{spinner} {wide_msg}", 0.0),
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    bar.update(|state| state.set_pos((fraction * BAR_STEPS) as u64));
    bar.set_message(progress_text(progress));
}

fn progress_text(progress: &Progress) -> String {
    let mut text = progress.done.to_string();
    if let Some(total) = progress.total {
        text += &format!(" of {total}");
    }
    if let Some(message) = progress.message {
        text += &format!("  {}", escape(&excerpt(message)));
    }
    text
}

/// Formats a log message, such as `[warning] database: slow query`. Further lines are indented, so that none can pass for Postern's own.
fn log_line(level: &str, logger: Option<&str>, data: &Value) -> String {
    let style = match level {
        "debug" | "info" | "notice" => BOLD,
        "warning" => WARNING,
        _ => ERROR,
    };
    let logger = logger.map(|name| format!("{}: ", escape(name))).unwrap_or_default();
    let text = match data {
        Value::String(text) => escape_indented(text),
        other => escape_indented(&other.to_string()),
    };
    format!("{style}[{}]{style:#} {logger}{text}", escape(level))
}
