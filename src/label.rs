//! Saying which repository a line is about, where one process serves several.

use std::fmt::Display;

use crate::error::Error;
use crate::terminal;

/// The default one adds nothing.
#[derive(Clone, Default)]
pub struct Label(String);

impl Label {
    pub fn of(name: &str) -> Self {
        Self(format!("{name}: "))
    }

    pub fn note(&self, text: impl Display) {
        terminal::note(format_args!("{}{text}", self.0));
    }

    pub fn warn(&self, text: impl Display) {
        terminal::warn(format_args!("{}{text}", self.0));
    }

    pub fn report_as_warning(&self, error: Error) {
        terminal::report_as_warning(&Error {
            message: format!("{}{}", self.0, error.message),
            ..error
        });
    }
}
