//! Setting and removing keys in TOML.
//!
//! The text is changed in place, since toml_edit's own output regroups dotted keys, respells headers and ends every line
//! with LF. An unusual layout may come out wrong, so a caller reads the result back before it writes it.

use std::ops::Range;

use serde::Deserialize;
use serde_json::{Map, Value};
use toml::de::ValueDeserializer;
use toml_edit::{Document, Item, Key};

use super::list;

/// Sets `fields` in the table that the keys in `table` lead to. `None` if the text has no place for them.
pub fn set(text: &str, table: &[&str], fields: &Map<String, Value>) -> Option<String> {
    let document = Document::parse(text).ok()?;
    // A table that only the headers of its own tables mention has no lines to add to.
    let is_written = |it: &Item| it.as_table().is_none_or(|it| it.is_dotted() || !it.is_implicit());
    if fields.is_empty() || find(&document, table).is_some_and(is_written) {
        let set_one =
            |text: String, (key, value): (&String, _)| set_field(&text, table, key, value);
        return fields.iter().try_fold(text.to_owned(), set_one);
    }
    let pairs: Vec<_> =
        fields.iter().map(|(key, value)| pair(key, value)).collect::<Option<_>>()?;
    let (name, above) = table.split_last()?;
    if let Some(parent) = find(&document, above).and_then(Item::as_inline_table) {
        let at = parent.span()?.start + 1;
        let comma = if parent.is_empty() { "" } else { "," };
        return Some(splice(text, at..at, &format!(" {name} = {{ {} }}{comma}", pairs.join(", "))));
    }
    // Anywhere but at the end, a new header could come between a table and its comments.
    let gap = if text.is_empty() { "" } else { "\n" };
    Some(add_lines(
        text,
        text.len(),
        &format!("{gap}[{}]\n{}\n", table.join("."), pairs.join("\n")),
    ))
}

/// Removes a key, or a table with all that it holds. A comment beside a value stays.
pub fn remove(text: &str, table: &[&str], name: &str) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let parent = find(&document, table)?;
    let (key, item) = parent.as_table_like()?.get_key_value(name)?;
    if let Some(inner) = item.as_table() {
        let path = [table, &[name]].concat();
        let text =
            inner.iter().try_fold(text.to_owned(), |text, (key, _)| remove(&text, &path, key))?;
        // Only a header is left, if the table had one.
        let header = find(&Document::parse(text.as_str()).ok()?, &path).and_then(Item::span);
        return Some(header.map(|place| remove_lines(&text, place)).unwrap_or(text));
    }
    let place = key.span()?.start..item.span()?.end;
    if !parent.is_inline_table() {
        return Some(remove_lines(text, place));
    }
    let (before, after) = (&text[..place.start], &text[place.end..]);
    Some(match (after.trim_start().strip_prefix(','), before.trim_end().strip_suffix(',')) {
        (Some(rest), _) => [before, rest.trim_start_matches(' ')].concat(),
        (None, Some(start)) => [start, after].concat(),
        (None, None) => [before, after].concat(),
    })
}

/// Removes the lines that `place` is on, but for a comment after it.
fn remove_lines(text: &str, place: Range<usize>) -> String {
    let next = next_line(text, place.end);
    splice(text, line_start(text, place.start)..next, text[place.end..next].trim_start())
}

fn find<'a>(document: &'a Document<&str>, table: &[&str]) -> Option<&'a Item> {
    table.iter().try_fold(document.as_item(), |item, key| item.get(key))
}

fn set_field(text: &str, table: &[&str], key: &str, value: &Value) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let table = find(&document, table)?;
    let Some(old) = table.get(key) else { return add_pair(text, table, &pair(key, value)?) };
    let place = old.span()?;
    let new = match (old.as_array(), value) {
        (Some(old), Value::Array(new)) => {
            let item = |item: &toml_edit::Value| {
                let Range { start, end } = item.span()?;
                let value = Value::deserialize(ValueDeserializer::parse(&text[start..end]).ok()?);
                Some((start - place.start..end - place.start, value.ok()?))
            };
            let old: Vec<_> = old.iter().map(item).collect::<Option<_>>()?;
            list::edit(&text[place.clone()], &old, new)?
        }
        _ if old.as_str().is_some_and(|old| value == old) => return Some(text.to_owned()),
        _ => toml_text(value)?,
    };
    Some(splice(text, place, &new))
}

/// It goes after the table's last plain value, or else at its start.
fn add_pair(text: &str, table: &Item, pair: &str) -> Option<String> {
    let (entries, is_inline) = (table.as_table_like()?, table.is_inline_table());
    let start_of = |key: &str| Some(entries.key(key)?.span()?.start);
    // What comes before a key on its line is the indentation, and the first parts of a dotted key.
    let line_like = |start: usize| format!("{}{pair}\n", &text[line_start(text, start)..start]);
    if let Some((key, value)) = entries.iter().filter(|(_, item)| !item.is_table_like()).last() {
        let end = value.span()?.end;
        return Some(match is_inline {
            true => splice(text, end..end, &format!(", {pair}")),
            false => add_lines(text, next_line(text, end), &line_like(start_of(key)?)),
        });
    }
    if entries.is_dotted() {
        let start = start_of(entries.iter().next()?.0)?;
        return Some(add_lines(text, line_start(text, start), &line_like(start)));
    }
    let (at, comma) = (table.span()?.start + 1, if entries.is_empty() { "" } else { "," });
    Some(match is_inline {
        true => splice(text, at..at, &format!(" {pair}{comma}")),
        false => add_lines(text, next_line(text, at), &format!("{pair}\n")),
    })
}

fn pair(key: &str, value: &Value) -> Option<String> {
    Some(format!("{} = {}", Key::new(key), toml_text(value)?))
}

fn toml_text(value: &Value) -> Option<String> {
    let value: toml_edit::Value = match value {
        Value::Array(items) => items.iter().map(Value::as_str).collect::<Option<_>>()?,
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(key, value)| Some((key, value.as_str()?)));
            pairs.collect::<Option<_>>()?
        }
        Value::Bool(it) => (*it).into(),
        _ => value.as_str()?.into(),
    };
    Some(value.to_string())
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

fn next_line(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length + 1)
}

/// The new lines end as the first line of `text` does.
fn add_lines(text: &str, at: usize, lines: &str) -> String {
    let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let unended = if at == 0 || text[..at].ends_with('\n') { "" } else { "\n" };
    let lines = format!("{unended}{lines}").replace('\n', if is_crlf { "\r\n" } else { "\n" });
    splice(text, at..at, &lines)
}

fn splice(text: &str, place: Range<usize>, new: &str) -> String {
    [&text[..place.start], new, &text[place.end..]].concat()
}
