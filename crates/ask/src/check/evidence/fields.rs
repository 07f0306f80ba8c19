//! Reads the fields of a tool's JSON result. A field that is missing, or of another type, is read as empty.

use jiff::Timestamp;
use serde_json::Value;

pub fn list(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

pub fn strings(field: &Value) -> impl Iterator<Item = &str> {
    list(field).iter().filter_map(Value::as_str)
}

pub fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

pub fn time(field: &Value) -> Option<Timestamp> {
    field.as_str()?.parse().ok()
}

/// Returns the length of a list, or `None` if the tool didn't return that list.
pub fn length(field: &Value) -> Option<u64> {
    field.as_array().map(|entries| entries.len() as u64)
}
