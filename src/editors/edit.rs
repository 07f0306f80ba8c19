//! The two formats, JSON with comments and TOML. An edit keeps every byte that it has no reason to change.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use postern_probe::Object;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::Client;

const BYTE_ORDER_MARK: &str = "\u{feff}";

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
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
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
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    let mark = &text[..text.len() - body.len()];
    let edited = if client == Client::Codex {
        let mut document: DocumentMut = body.parse().ok()?;
        let mut section = Table::new();
        section.set_implicit(true);
        let servers = document.entry(client.section()).or_insert(section.into());
        let entry = if servers.is_inline_table() {
            toml_edit::InlineTable::new().into()
        } else {
            toml_edit::table()
        };
        set_toml(
            servers.as_table_like_mut()?.entry(name).or_insert(entry).as_table_like_mut()?,
            fields,
        )?;
        restore_line_ends(body, &document.to_string())
    } else {
        let root = CstRootNode::parse(body, &JSONC).ok()?;
        let servers = root.object_value_or_create()?.object_value_or_create(client.section())?;
        set_json(&servers.object_value_or_create(name)?, fields)?;
        root.to_string()
    };
    Some(format!("{mark}{edited}"))
}

fn set_json(object: &CstObject, fields: &Object) -> Option<()> {
    for (name, value) in fields {
        match (value, object.get(name)) {
            (Value::Object(inner), _) => set_json(&object.object_value_or_create(name)?, inner)?,
            (_, Some(old)) if old.to_serde_value().as_ref() == Some(value) => {}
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

fn set_toml(table: &mut dyn TableLike, fields: &Object) -> Option<()> {
    for (name, value) in fields {
        let mut new: toml_edit::Value = match value {
            Value::Array(items) => items.iter().map(Value::as_str).collect::<Option<_>>()?,
            _ => value.as_str()?.into(),
        };
        match table.get_mut(name).and_then(Item::as_value_mut) {
            Some(old) if strings(old) == strings(&new) => {}
            Some(old) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            None => drop(table.insert(name, new.into())),
        }
    }
    Some(())
}

fn strings(value: &toml_edit::Value) -> Vec<Option<&str>> {
    value.as_array().map_or_else(
        || vec![value.as_str()],
        |items| items.iter().map(|item| item.as_str()).collect(),
    )
}

/// toml_edit ends every line with LF. Lines that were there get their own ending back, and new ones the first line's.
fn restore_line_ends(old: &str, new: &str) -> String {
    let usual = if old.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) {
        "\r\n"
    } else {
        "\n"
    };
    let (plain_old, plain_new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let patch =
        diffy::DiffOptions::new().set_context_len(old.len()).create_patch(&plain_old, &plain_new);
    let mut old_lines = old.split_inclusive('\n');
    let mut text = String::new();
    for line in patch.hunks().iter().flat_map(diffy::Hunk::lines) {
        match line {
            diffy::Line::Context(_) => text.extend(old_lines.next()),
            diffy::Line::Delete(_) => drop(old_lines.next()),
            diffy::Line::Insert(line) => text += &line.replace('\n', usual),
        }
    }
    text + &String::from_iter(old_lines)
}
