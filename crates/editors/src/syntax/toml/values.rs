//! Changes the values of one table, and lays out a new value as its neighbours are.

use postern_probe::Object;
use serde_json::Value as Json;
use toml_edit::{Array, InlineTable, Item, Key, Table, Value};

use super::comments::{self, prefix, suffix};
use crate::syntax::list::{ListEdit, list_edits};

/// Changes `table`, which holds `old`, to hold `new`.
pub fn set_fields(table: &mut Item, old: &Object, new: &Object) -> Option<()> {
    for (name, wanted) in new {
        match old.get(name) {
            Some(present) if present == wanted => {}
            Some(present) => change(table.as_table_like_mut()?.get_mut(name)?, present, wanted)?,
            None => match table {
                Item::Table(table) => add_line(table, name, new_value(wanted)?),
                _ => add_inline(table.as_inline_table_mut()?, name, new_value(wanted)?),
            },
        }
    }
    for name in old.keys().filter(|name| !new.contains_key(*name)) {
        match table {
            Item::Table(table) => comments::remove_key(table, name),
            _ => remove_inline(table.as_inline_table_mut()?, name),
        }
    }
    Some(())
}

fn change(item: &mut Item, present: &Json, wanted: &Json) -> Option<()> {
    match (present, wanted) {
        (Json::Object(old), Json::Object(new)) => set_fields(item, old, new),
        (Json::Array(old), Json::Array(new)) => set_items(item.as_array_mut()?, old, new),
        _ => {
            let mut value = new_value(wanted)?;
            if let Some(old) = item.as_value() {
                value.decor_mut().clone_from(old.decor());
            }
            *item = Item::Value(value);
            Some(())
        }
    }
}

/// Adds a key below the table's last plain value, and indents it alike.
fn add_line(table: &mut Table, name: &str, value: Value) {
    let mut key = Key::new(name);
    let mut tables_after = Vec::new();
    for (other_name, item) in table.iter() {
        if item.is_table_like() {
            tables_after.push(other_name.to_owned());
        } else if let Some(other) = table.key(other_name) {
            tables_after.clear();
            let indent = prefix(other.leaf_decor()).rsplit('\n').next();
            key.leaf_decor_mut().set_prefix(indent.unwrap_or_default());
        }
    }
    table.insert_formatted(&key, Item::Value(value));
    // A table can only be appended to, so what should follow the new key is appended again.
    for name in tables_after {
        if let Some((key, item)) = table.remove_entry(&name) {
            table.insert_formatted(&key, item);
        }
    }
}

fn add_inline(table: &mut InlineTable, name: &str, mut value: Value) {
    if let Some((_, last)) = table.iter_mut().last() {
        move_suffix(last, &mut value);
    }
    table.insert(name, value);
}

fn remove_inline(table: &mut InlineTable, name: &str) {
    if let Some(mut removed) = table.remove(name)
        && !suffix(removed.decor()).is_empty()
        && let Some((_, last)) = table.iter_mut().last()
    {
        move_suffix(&mut removed, last);
    }
}

/// Moves the space before a closing bracket to the value that is now last.
fn move_suffix(from: &mut Value, to: &mut Value) {
    let joined = format!("{}{}", suffix(to.decor()), suffix(from.decor()));
    to.decor_mut().set_suffix(joined);
    from.decor_mut().set_suffix("");
}

fn set_items(array: &mut Array, old: &[Json], new: &[Json]) -> Option<()> {
    for edit in list_edits(old, new) {
        match edit {
            ListEdit::Insert(index, item) => insert_item(array, index, new_value(item)?),
            ListEdit::Remove(index) => comments::remove_item(array, index),
            ListEdit::Replace(index, item) => {
                array.replace(index, new_value(item)?);
            }
        }
    }
    Some(())
}

fn insert_item(array: &mut Array, index: usize, mut value: Value) {
    if index == array.len() {
        if let Some(last) = array.iter_mut().last() {
            move_suffix(last, &mut value);
        }
    } else if index == 0
        && let Some(first) = array.get_mut(0)
    {
        value.decor_mut().set_prefix(prefix(first.decor()));
        first.decor_mut().set_prefix(" ");
    }
    array.insert_formatted(index, value);
}

/// Converts any value but a number or `null`, which Postern never sets.
fn new_value(value: &Json) -> Option<Value> {
    match value {
        Json::String(text) => Some(text.into()),
        Json::Bool(truth) => Some((*truth).into()),
        Json::Array(items) => items.iter().map(new_value).collect(),
        Json::Object(fields) => {
            fields.iter().map(|(name, value)| Some((name, new_value(value)?))).collect()
        }
        Json::Null | Json::Number(_) => None,
    }
}
