//! What a JSON Schema says about the values that it allows. Nothing here assumes that the schema is valid.
//!
//! One value is often described by several schemas, through `$ref` and unions. Those are called its shapes.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::json::{elements, one_or_each};

pub(crate) const UNION_KEYWORDS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
pub(crate) const TYPE_NAMES: [&str; 7] =
    ["null", "boolean", "integer", "number", "string", "array", "object"];
/// How many shapes are followed for one value. References may form a cycle.
const MAX_SHAPES: usize = 256;

/// Returns `schemas`, each followed by all that it refers to or combines. A `$ref` is looked up in `root`.
pub(crate) fn shapes_of<'a>(root: &'a Value, schemas: &[&'a Value]) -> Vec<&'a Value> {
    schemas.iter().flat_map(|schema| expand(root, schema)).take(MAX_SHAPES).collect()
}

/// Returns a whole schema and all that it refers to or combines. A long union at its top is not cut short.
pub(crate) fn shapes_of_root(root: &Value) -> Vec<&Value> {
    expand(root, root)
}

fn expand<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut shapes = vec![schema];
    let mut expanded = 0;
    while expanded < shapes.len() && shapes.len() < MAX_SHAPES {
        let shape = shapes[expanded];
        shapes.extend(resolve_reference(root, shape));
        for keyword in UNION_KEYWORDS {
            shapes.extend(elements(&shape[keyword]));
        }
        expanded += 1;
    }
    shapes
}

fn resolve_reference<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    root.pointer(&percent_decode_str(pointer).decode_utf8_lossy())
}

/// Returns the names under a schema's `type`, which may be one name or a list.
pub(crate) fn declared_types(schema: &Value) -> impl Iterator<Item = &str> {
    one_or_each(&schema["type"]).iter().filter_map(Value::as_str)
}

/// Returns the distinct types that `shapes` declare, or imply by listing values, with `null` last.
pub(crate) fn allowed_types<'a>(shapes: &[&'a Value]) -> Vec<&'a str> {
    let mut types = Vec::new();
    for shape in shapes {
        if shape["type"].is_null() {
            types.extend(listed_values(shape).map(type_of));
        } else {
            types.extend(declared_types(shape));
        }
    }
    let mut seen = HashSet::new();
    types.retain(|name| seen.insert(*name));
    types.sort_by_key(|name| *name == "null");
    types
}

/// Returns the only values that `shapes` allow. A `const` beside a free type, as in `"auto"` or any number, gives none.
pub(crate) fn allowed_values<'a>(shapes: &[&'a Value]) -> Vec<&'a Value> {
    if shapes.iter().any(|shape| allows_unlisted_values(shape)) {
        return Vec::new();
    }
    let mut values: Vec<&Value> = shapes.iter().flat_map(|shape| listed_values(shape)).collect();
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(*value));
    values
}

fn listed_values(schema: &Value) -> impl Iterator<Item = &Value> {
    elements(&schema["enum"]).chain(schema.get("const"))
}

fn allows_unlisted_values(schema: &Value) -> bool {
    let has = |keyword: &str| schema.get(keyword).is_some();
    let defers_to_others = has("$ref") || UNION_KEYWORDS.into_iter().any(has);
    let lists_values = has("enum") || has("const") || schema["type"] == "null";
    !defers_to_others && !lists_values
}

/// Whether `shapes` invite names that they don't list.
///
/// JSON Schema allows unlisted names by default, but most servers then ignore them, and a typo goes unseen.
pub(crate) fn takes_any_name(shapes: &[&Value]) -> bool {
    let has = |keyword| shapes.iter().any(|shape| shape.get(keyword).is_some());
    let allows_additional = shapes
        .iter()
        .filter_map(|shape| shape.get("additionalProperties"))
        .any(|additional| *additional != false);
    let says_nothing_of_names = !has("properties") && !has("additionalProperties");
    has("patternProperties") || allows_additional || says_nothing_of_names
}

/// Returns JSON Schema's name for the type of `value`.
pub(crate) fn type_of(value: &Value) -> &str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
