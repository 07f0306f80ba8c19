//! JSON schemas in the subset that every MCP host accepts: objects are inline, each field has a single `type`, and
//! there is no `format`.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use super::error::ToolError;

pub fn input<T: JsonSchema>() -> JsonObject {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12());
    schema.entry("properties").or_insert(json!({}));
    schema
}

/// Some clients check failures against the output schema too, so the schema admits both and requires no field.
/// It never admits `null`: leave an absent field out with `skip_serializing_if`.
pub fn output<T: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut schema = generate::<T>(settings.clone());
    schema.shift_remove("required");
    if let (Some(Value::Object(fields)), Some(Value::Object(failure))) =
        (schema.get_mut("properties"), generate::<ToolError>(settings).remove("properties"))
    {
        for (name, field) in failure {
            fields.entry(name).or_insert(field);
        }
    }
    schema
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings
        .with_transform(RecursiveTransform(narrow))
        .into_generator()
        .into_root_schema_for::<T>();
    let mut object = std::mem::take(schema.ensure_object());
    object.shift_remove("title");
    object.shift_remove("description");
    object
}

fn narrow(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.shift_remove("format");
    if schema.get("default") == Some(&Value::Null) {
        schema.shift_remove("default");
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(kind) = types.iter().find(|kind| *kind != "null")
    {
        schema.insert("type".into(), kind.clone());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
