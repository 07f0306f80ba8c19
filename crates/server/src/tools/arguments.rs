//! Every tool's arguments, as models and hosts really send them.
//!
//! Some models fill each optional field with `""`, `null` or `false`, and some hosts send an array or a number as its JSON
//! text. The tool's schema says where that has one plain meaning. Anything else is left as it came, for the error to name.

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::error::ToolError;

pub fn decode<Input: DeserializeOwned>(
    tool: &str,
    schema: &JsonObject,
    mut arguments: JsonObject,
) -> Result<Input, ToolError> {
    mend_fields(&mut arguments, schema);
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        // The error quotes the value, which may be a whole patch.
        let message: String = error.to_string().chars().take(400).collect();
        ToolError::new(
            "invalid_input",
            message,
            format!("check the arguments against the input schema of {tool}"),
        )
    })
}

fn mend_fields(fields: &mut JsonObject, schema: &JsonObject) {
    let required = schema.get("required").and_then(Value::as_array);
    fields.retain(|name, value| {
        let Some(own) = schema.get("properties").and_then(|all| all.get(name)) else {
            return !value.is_null();
        };
        mend(value, own);
        let is_required =
            required.is_some_and(|names| names.iter().any(|required_name| required_name == name));
        !value.is_null() && (is_required || !stands_for_nothing(value, own))
    });
}

/// A string whose schema has a `minLength` of 0 may be empty on purpose.
fn stands_for_nothing(value: &Value, schema: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty() && schema["minLength"] != 0,
        Value::Bool(false) => schema["type"] != "boolean",
        Value::Number(number) => number.as_u64() == Some(0) && schema["minimum"] == 1,
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

fn mend(value: &mut Value, schema: &Value) {
    let kind = schema["type"].as_str().unwrap_or("string");
    let is_of_the_kind = |parsed: &Value| match parsed {
        Value::Null => true,
        Value::Bool(_) => kind == "boolean",
        Value::Number(_) => matches!(kind, "integer" | "number"),
        Value::String(_) => false,
        Value::Array(_) => kind == "array",
        Value::Object(_) => matches!(kind, "object" | "array"),
    };
    if kind != "string"
        && let Some(text) = value.as_str()
        && let Ok(parsed) = serde_json::from_str(text)
        && is_of_the_kind(&parsed)
    {
        *value = parsed;
    }
    if kind == "array" && is_lone_item(value, &schema["items"]) {
        *value = json!([value.take()]);
    }
    match (kind, &mut *value, schema.as_object()) {
        ("array", Value::Array(items), _) => {
            items.retain(|item| !item.is_null() && item != "");
            for item in items {
                mend(item, &schema["items"]);
            }
        }
        ("object", Value::Object(fields), Some(schema)) => mend_fields(fields, schema),
        _ => {}
    }
}

/// Whether `value` is one item, where a list of them belongs.
fn is_lone_item(value: &Value, item_schema: &Value) -> bool {
    let lists_objects = item_schema["type"] == "object";
    match value {
        Value::Object(_) => lists_objects,
        Value::String(text) => !lists_objects && !text.is_empty() && !text.starts_with('['),
        _ => false,
    }
}
