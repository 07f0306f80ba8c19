//! What a report is asked to be.

use jiff::Timestamp;
use postern_tracker::Item;

use crate::filter::Filter;
use crate::labels::Labels;
use crate::language::Language;
use crate::window::Window;

pub struct Request {
    pub window: Window,
    /// The window to compare with, if any.
    pub previous: Option<Window>,
    pub now: Timestamp,
    pub language: Language,
    pub labels: Labels,
    /// What the items have been narrowed to.
    pub filter: Filter,
}

impl Request {
    /// Asks for everything in the window, in English.
    pub fn new(window: Window, now: Timestamp) -> Self {
        Self {
            window,
            previous: None,
            now,
            language: Language::default(),
            labels: Labels::default(),
            filter: Filter::default(),
        }
    }

    pub fn has_begun(&self) -> bool {
        self.window.start <= self.now
    }

    /// Whether `item` is only counted. Whoever asks for a label or an author wants to see those items, a bot's too.
    pub(crate) fn is_routine(&self, item: &Item) -> bool {
        let is_asked_for = !self.filter.labels.is_empty() || !self.filter.authors.is_empty();
        !is_asked_for && self.labels.is_routine(item)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.window.end <= self.now
    }
}
