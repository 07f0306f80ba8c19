//! The terms of a query, and how each is written in GitHub's syntax.

use std::fmt;

use postern_text::excerpt;

pub const OPERATORS: [&str; 3] = ["AND", "OR", "NOT"];

#[derive(Debug)]
pub enum Term {
    /// A word or a phrase to look for, without its quotes.
    Text(String),
    Qualifier(Qualifier),
}

/// A term such as `is:open` or `-label:bug`.
#[derive(Debug)]
pub struct Qualifier {
    pub is_negated: bool,
    pub key: &'static str,
    /// At least one value, without its quotes. Only `label:a,b` has several, and means any of them.
    pub values: Vec<String>,
}

impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(&quote_unless_plain(text, "-_.")),
            Self::Qualifier(qualifier) => qualifier.fmt(formatter),
        }
    }
}

impl fmt::Display for Qualifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negated { "-" } else { "" };
        let punctuation = if self.key == "label" { "-_./" } else { "-_./@*<>=:+,[]" };
        let values: Vec<String> =
            self.values.iter().map(|value| quote_unless_plain(value, punctuation)).collect();
        write!(formatter, "{sign}{}:{}", self.key, values.join(","))
    }
}

/// Puts `value` in quotes if it could be read as syntax. Letters, digits and `punctuation` can't.
fn quote_unless_plain(value: &str, punctuation: &str) -> String {
    let is_harmless =
        |character: char| character.is_alphanumeric() || punctuation.contains(character);
    let is_operator = OPERATORS.contains(&value.to_uppercase().as_str());
    if value.chars().all(is_harmless) && !value.starts_with('-') && !is_operator {
        return value.to_owned();
    }
    let one_line = excerpt(value, usize::MAX);
    format!("\"{one_line}\"")
}
