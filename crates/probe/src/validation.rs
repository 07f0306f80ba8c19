//! JSON Schema, applied as the official clients apply it: formats count, and a `$ref` never leaves its document.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::excerpt;

const VIOLATIONS_KEPT: usize = 10;

/// An error says why the schema itself can't be used.
pub(crate) fn compile(schema: &Value) -> Result<Validator, String> {
    build(schema).map_err(|error| describe(&error))
}

/// What is wrong with the first `$ref` that leads nowhere.
pub(crate) fn unresolved_reference(schema: &Value) -> Option<String> {
    let error = build(schema).err()?;
    matches!(error.kind(), ValidationErrorKind::Referencing(_)).then(|| excerpt(&error.to_string()))
}

/// The first ways in which `value` breaks `schema`.
pub(crate) fn violations(schema: &Value, value: &Value) -> Result<Vec<String>, String> {
    let validator = compile(schema)?;
    Ok(validator.iter_errors(value).take(VIOLATIONS_KEPT).map(|error| describe(&error)).collect())
}

fn build(schema: &Value) -> Result<Validator, ValidationError<'static>> {
    jsonschema::options().should_validate_formats(true).build(schema)
}

/// Such as `items.0.count: "three" is not of type "integer"`.
fn describe(error: &ValidationError) -> String {
    let path = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    // The value at fault may be huge, and the reason comes after it.
    let reason = error.masked_with(excerpt(&error.instance().to_string()));
    if path.is_empty() { reason.to_string() } else { format!("{}: {reason}", excerpt(&path)) }
}
