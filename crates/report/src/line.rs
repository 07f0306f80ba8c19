//! One line of a report, before it has a format. Whatever goes in stays text: only [`Line::link`] makes a link.

use std::fmt;

use postern_text::excerpt;
use serde::{Serialize, Serializer};

/// Serializes as plain text.
#[derive(Clone, Debug, Default)]
pub struct Line(pub(crate) Vec<Span>);

#[derive(Clone, Debug)]
pub(crate) enum Span {
    Text(String),
    Link { text: String, url: String },
}

impl Line {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub fn text(mut self, text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        // The journal's text hasn't been through the tracker's cleaning.
        let space = |present| if present { " " } else { "" };
        let words = excerpt(text, usize::MAX);
        let after = space(text.ends_with(' ') && !words.is_empty());
        let text = format!("{}{words}{after}", space(text.starts_with(' ')));
        match self.0.last_mut() {
            Some(Span::Text(last)) => last.push_str(&text),
            _ => self.0.push(Span::Text(text)),
        }
        self
    }

    /// `text` must be Postern's own words.
    pub fn link(mut self, text: impl Into<String>, url: &str) -> Self {
        self.0.push(Span::Link { text: text.into(), url: url.to_owned() });
        self
    }

    pub(crate) fn append(self, other: Self) -> Self {
        other.0.into_iter().fold(self, |line, span| match span {
            Span::Text(text) => line.text(text),
            Span::Link { text, url } => line.link(text, &url),
        })
    }
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::new().text(text)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(Span::Text(text) | Span::Link { text, .. })| formatter.write_str(text))
    }
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// `text` in parts, each with whether it was between backticks. Both trackers show that part of a title as code.
pub(crate) fn code_parts(text: &str) -> Vec<(&str, bool)> {
    let pieces: Vec<_> = text.split('`').collect();
    let is_code = |piece: &&str| !piece.is_empty() && piece.trim() == *piece;
    if pieces.len() % 2 == 0 || !pieces.iter().skip(1).step_by(2).all(is_code) {
        return vec![(text, false)];
    }
    pieces.into_iter().zip([false, true].into_iter().cycle()).collect()
}
