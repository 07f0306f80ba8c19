//! The two formats, JSON with comments and TOML. An edit keeps every byte that it has no reason to change.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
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

/// The servers that a file lists. A fault has the line's number but not its text, which may hold a key.
pub fn servers(client: Client, text: &str) -> Result<Object, String> {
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
        let root = CstRootNode::parse(text, &JSONC);
        root.map_err(|error| format!("line {}: {}", error.line_display(), error.kind()))?
            .to_serde_value()
    };
    let section = client.section();
    match root.unwrap_or(Object::new().into()) {
        Value::Object(mut root) => match root.remove(section) {
            None => Ok(Object::new()),
            Some(Value::Object(servers)) => Ok(servers),
            Some(_) => {
                let line = line_at(text.find(section).unwrap_or(0));
                Err(format!("line {line}: `{section}` must map each server's name to its entry"))
            }
        },
        _ => Err("line 1: the file must be a JSON object".to_owned()),
    }
}

/// Sets `fields` in the entry `name`, and keeps its other fields. `None` if the text has no place for them.
pub fn set(client: Client, text: &str, name: &str, fields: &Object) -> Option<String> {
    let (mark, body) = split_mark(text);
    let edited = if client == Client::Codex {
        lossless::set(body, &[client.section(), name], fields)?
    } else {
        let root = CstRootNode::parse(body, &JSONC).ok()?;
        let servers = root.object_value_or_create()?.object_value_or_create(client.section())?;
        set_json(&servers.object_value_or_create(name)?, fields)?;
        root.to_string()
    };
    Some(format!("{mark}{edited}"))
}

/// The byte order mark, which is empty if there is none, and the rest. The text is UTF-8, so decoding only shortens it.
fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - decode_marked(text.as_bytes()).len())
}

fn set_json(object: &CstObject, fields: &Object) -> Option<()> {
    for (name, value) in fields {
        match (value, object.get(name)) {
            (Value::Object(inner), _) => set_json(&object.object_value_or_create(name)?, inner)?,
            (_, Some(old)) if old.to_serde_value().as_ref() == Some(value) => {}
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

/// An entry holds only strings and arrays of them.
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
