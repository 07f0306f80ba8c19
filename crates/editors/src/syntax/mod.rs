//! The two formats, JSON with comments and TOML. An edit keeps every line that it has no reason to change.

mod json;
mod list;
mod toml;

use postern_probe::Object;
use postern_system::text_file::line_number;
use postern_text::decode_marked;
use serde_json::Value;

pub use self::toml::update_toml_table;
use crate::fault::SyntaxFault;

#[derive(Clone, Copy, Debug)]
pub enum Syntax {
    Json(JsonDialect),
    Toml,
}

/// What a host allows beyond JSON. Postern itself reads every file as [`Self::Lenient`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JsonDialect {
    Plain,
    WithComments,
    /// Comments, trailing commas and a byte order mark.
    Lenient,
}

impl Syntax {
    /// Returns the file's top level, which is a table, as is anything under `servers_key`.
    pub fn parse(self, text: &str, servers_key: &str) -> Result<Value, SyntaxFault> {
        let (_, text) = split_mark(text);
        let root = match self {
            Self::Json(_) => json::parse(text)?,
            Self::Toml => toml::parse(text)?,
        };
        if !root.is_object() {
            let message = "the file must be a JSON object".to_owned();
            return Err(SyntaxFault { line: 1, message });
        }
        if root.get(servers_key).is_some_and(|servers| !servers.is_object()) {
            return Err(SyntaxFault {
                line: line_number(text, text.find(servers_key).unwrap_or(0)),
                message: format!("`{servers_key}` must map each server's name to its entry"),
            });
        }
        Ok(root)
    }

    /// Makes the table that `keys` lead to hold exactly `fields`. `None` if the text has no place for it.
    pub fn update(self, text: &str, keys: &[&str], fields: &Object) -> Option<String> {
        let (mark, text) = split_mark(text);
        let updated = match self {
            Self::Json(_) => json::update_object(text, keys, fields)?,
            Self::Toml => update_toml_table(text, keys, fields)?,
        };
        Some(format!("{mark}{updated}"))
    }
}

impl JsonDialect {
    pub fn description(self) -> &'static str {
        match self {
            Self::Plain => "plain JSON",
            Self::WithComments | Self::Lenient => "JSON, with or without comments",
        }
    }

    /// Finds the first thing in `text` that Postern allows and this dialect does not.
    pub fn first_fault(self, text: &str) -> Option<SyntaxFault> {
        if self == Self::Lenient {
            return None;
        }
        let (mark, _) = split_mark(text);
        if !mark.is_empty() {
            let message = "The file starts with a byte order mark, which is invisible".to_owned();
            return Some(SyntaxFault { line: 1, message });
        }
        json::first_strict_fault(text, self == Self::WithComments)
    }
}

/// Splits off the byte order mark, which is empty if there is none. The text is UTF-8, so decoding only shortens it.
fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - decode_marked(text.as_bytes()).len())
}
