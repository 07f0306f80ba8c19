//! The two formats, JSON with comments and TOML. An edit keeps every byte that it has no reason to change.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use postern_probe::Object;
use postern_text::decode_marked;
use serde_json::Value;

use super::client::Client;
use crate::lossless::{self, list};

/// Comments and trailing commas, as editors allow, but none of JSON5: a host would refuse that.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The file's top level. A fault has the line's number but not its text, which may hold a key.
pub fn parse(client: Client, text: &str) -> Result<Object, String> {
    let (_, text) = split_mark(text);
    let line_at =
        |offset: usize| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
    let root: Option<Value> = if client == Client::Codex {
        toml::from_str(text).map_err(|error| {
            format!(
                "line {}: {}",
                line_at(error.span().map_or(0, |span| span.start)),
                error.message()
            )
        })?
    } else {
        CstRootNode::parse(text, &JSONC).map_err(describe)?.to_serde_value()
    };
    let Value::Object(root) = root.unwrap_or(Object::new().into()) else {
        return Err("line 1: the file must be a JSON object".to_owned());
    };
    let section = client.section();
    if root.get(section).is_some_and(|servers| !servers.is_object()) {
        let line = line_at(text.find(section).unwrap_or(0));
        return Err(format!("line {line}: `{section}` must map each server's name to its entry"));
    }
    Ok(root)
}

/// The first thing in `text` that [`parse`] allows and its host does not.
pub fn host_fault(client: Client, text: &str) -> Option<String> {
    let allow_comments = match client {
        Client::Vscode | Client::Codex => return None,
        Client::Gemini => true,
        Client::ClaudeCode | Client::ClaudeDesktop | Client::Cursor => false,
    };
    if !split_mark(text).0.is_empty() {
        return Some(
            "line 1: The file starts with a byte order mark, which is invisible".to_owned(),
        );
    }
    let options = ParseOptions { allow_comments, allow_trailing_commas: false, ..JSONC };
    jsonc_parser::parse_to_value(text, &options).err().map(describe).or_else(|| {
        // Even at its strictest, that parser takes any Unicode space, and a tab inside a string.
        let error = serde_json::from_str::<Value>(text).err().filter(|it| !it.is_eof())?;
        (!allow_comments).then(|| {
            format!(
                "line {}: JSON forbids the character in column {}",
                error.line(),
                error.column()
            )
        })
    })
}

fn describe(error: ParseError) -> String {
    format!("line {}: {}", error.line_display(), error.kind())
}

/// Changes the entry `name` from `old` to `new`. `None` if the text has no place for it.
pub fn set(client: Client, text: &str, name: &str, old: &Object, new: &Object) -> Option<String> {
    let (mark, body) = split_mark(text);
    let edited = if client == Client::Codex {
        set_toml(body, &[client.section(), name], old, new)?
    } else {
        let root = CstRootNode::parse(body, &JSONC).ok()?;
        let servers = root.object_value_or_create()?.object_value_or_create(client.section())?;
        set_json(&servers.object_value_or_create(name)?, new)?;
        root.to_string()
    };
    Some(format!("{mark}{edited}"))
}

/// The byte order mark, which is empty if there is none, and the rest. The text is UTF-8, so decoding only shortens it.
fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - decode_marked(text.as_bytes()).len())
}

fn set_toml(text: &str, table: &[&str], old: &Object, new: &Object) -> Option<String> {
    let (mut text, mut changed) = (text.to_owned(), Object::new());
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        match (old.get(key), value) {
            (Some(Value::Object(old)), Value::Object(new)) => {
                text = set_toml(&text, &[table, &[key]].concat(), old, new)?;
            }
            _ => drop(changed.insert(key.clone(), value.clone())),
        }
    }
    let mut gone = old.keys().filter(|key| !new.contains_key(*key));
    gone.try_fold(lossless::set(&text, table, &changed)?, |text, key| {
        lossless::remove(&text, table, key)
    })
}

fn set_json(object: &CstObject, fields: &Object) -> Option<()> {
    for property in object.properties() {
        if !fields.contains_key(&property.name()?.decoded_value().ok()?) {
            property.remove();
        }
    }
    for (name, value) in fields {
        match (value, object.get(name)) {
            (_, Some(old)) if old.to_serde_value().as_ref() == Some(value) => {}
            (Value::Object(inner), _) => set_json(&object.object_value_or_set(name), inner)?,
            (Value::Array(items), Some(old)) if old.array_value().is_some() => {
                let edited = edit_json_list(&old.array_value()?, items)?;
                // A string is the only node that takes text as it is.
                old.set_value("".into());
                old.value()?.as_string_lit()?.set_raw_value(edited);
            }
            (_, Some(old)) => old.set_value(json_input(value)?),
            (_, None) => drop(object.append(name, json_input(value)?)),
        }
    }
    Some(())
}

/// Postern sets only strings and arrays of them.
fn json_input(value: &Value) -> Option<CstInputValue> {
    Some(match value {
        Value::Array(items) => {
            CstInputValue::Array(items.iter().map(json_input).collect::<Option<_>>()?)
        }
        _ => value.as_str()?.into(),
    })
}

fn edit_json_list(array: &CstArray, new: &[Value]) -> Option<String> {
    let (mut text, mut old) = (String::new(), Vec::new());
    for node in array.children() {
        let start = text.len();
        text += &node.to_string();
        old.extend(node.to_serde_value().map(|item| (start..text.len(), item)));
    }
    list::edit(&text, &old, new)
}
