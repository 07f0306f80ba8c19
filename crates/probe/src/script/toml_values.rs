//! A script's TOML values, as the JSON that is sent and compared.

use serde_json::{Value, json};

use crate::Object;

/// TOML has no null, so a script writes one as a table with this key: `{ "$null" = true }`.
pub(super) const NULL_KEY: &str = "$null";

/// Converts a value by hand, since Serde would turn a date into a private table, and `nan` into `null`.
pub(super) fn to_json(value: toml::Value) -> Result<Value, String> {
    match value {
        toml::Value::String(text) => Ok(text.into()),
        toml::Value::Integer(number) => Ok(number.into()),
        toml::Value::Float(number) if number.is_finite() => Ok(number.into()),
        toml::Value::Float(number) => Err(format!("JSON has no number {number}")),
        toml::Value::Boolean(flag) => Ok(flag.into()),
        toml::Value::Datetime(date) => Ok(date.to_string().into()),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect(),
        toml::Value::Table(table) => table_to_json(table).map(Value::Object),
    }
}

pub(super) fn table_to_json(table: toml::Table) -> Result<Object, String> {
    let mut object = Object::new();
    for (name, value) in table {
        object.insert(name, to_json(value)?);
    }
    Ok(object)
}

/// Replaces each `{ "$null" = true }` in a value that is to be sent with `null`.
pub(super) fn restore_nulls(value: &mut Value) {
    if *value == json!({NULL_KEY: true}) {
        *value = Value::Null;
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(restore_nulls),
        Value::Array(items) => items.iter_mut().for_each(restore_nulls),
        _ => {}
    }
}
