//! One line of a report, before it has a format. Whatever goes in stays text: only [`Line::link`] makes a link.

use std::fmt;

use postern_text::excerpt;
use serde::{Serialize, Serializer};

/// A series of texts and links. It is displayed and serialized as plain text.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub(crate) spans: Vec<Span>,
}

#[derive(Clone, Debug)]
pub(crate) enum Span {
    Text(String),
    Link { text: String, url: String },
}

impl Line {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// Returns a link such as `#12`.
    pub(crate) fn item_link(number: u64, url: &str) -> Self {
        Self::new().link(format!("#{number}"), url)
    }

    /// Adds text, without its line breaks and invisible characters.
    pub fn text(mut self, text: impl AsRef<str>) -> Self {
        // The journal's text hasn't been through the tracker's cleaning.
        let text = clean_but_keep_outer_spaces(text.as_ref());
        match self.spans.last_mut() {
            Some(Span::Text(last)) => last.push_str(&text),
            _ => self.spans.push(Span::Text(text)),
        }
        self
    }

    /// Adds a link. Its `text` must be Postern's own words.
    pub fn link(mut self, text: impl Into<String>, url: &str) -> Self {
        self.spans.push(Span::Link { text: text.into(), url: url.to_owned() });
        self
    }

    pub(crate) fn append(mut self, other: Self) -> Self {
        for span in other.spans {
            self = match span {
                Span::Text(text) => self.text(text),
                Span::Link { text, url } => self.link(text, &url),
            };
        }
        self
    }
}

fn clean_but_keep_outer_spaces(text: &str) -> String {
    let mut cleaned = excerpt(text, usize::MAX);
    if text.ends_with(' ') && !cleaned.is_empty() {
        cleaned.push(' ');
    }
    if text.starts_with(' ') {
        cleaned.insert(0, ' ');
    }
    cleaned
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::new().text(text)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for span in &self.spans {
            match span {
                Span::Text(text) | Span::Link { text, .. } => formatter.write_str(text)?,
            }
        }
        Ok(())
    }
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
