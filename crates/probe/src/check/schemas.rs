//! Schemas that hosts reject. Each function's `path` names the schema in a finding.
//!
//! An input schema goes on to a model's API, which takes only part of JSON Schema. An output schema stays in the
//! host's SDK, so fewer rules apply to it.

use serde_json::Value;

use super::findings::Findings;
use super::rules;
use crate::json::{elements, fields, has_fields};
use crate::schema::{TYPE_NAMES, UNION_KEYWORDS, declared_types};
use crate::validation::{compile, describe, unresolved_reference};

const KNOWN_NUMBER_FORMATS: [&str; 4] = ["int32", "int64", "float", "double"];

pub(super) fn check_input(root: &Value, path: &str, findings: &mut Findings) {
    check_root(root, path, findings);
    if UNION_KEYWORDS.iter().any(|keyword| root.get(keyword).is_some()) {
        findings.add(&rules::SCHEMA_ROOT_UNION, path);
    }
    let unresolved = compile(root).err().and_then(|error| unresolved_reference(&error));
    if let Some(reference) = &unresolved {
        findings.add(&rules::UNRESOLVED_REF, format!("{path}: {reference}"));
    }
    walk(root, path, &mut |schema, path| {
        check_keywords(schema, path, findings);
        check_format(schema, path, findings);
        if schema.get("$ref").is_some() {
            if unresolved.is_none() {
                findings.add(&rules::SCHEMA_REF, path);
            }
        } else if !schema["type"].is_null() {
            check_type(schema, path, findings);
        } else if !std::ptr::eq(schema, root) {
            findings.add(&rules::NO_SINGLE_TYPE, path);
        }
        check_required_are_defined(schema, path, findings);
    });
}

pub(super) fn check_output(root: &Value, path: &str, is_modern: bool, findings: &mut Findings) {
    // The modern revision lets a result be any JSON value.
    if !is_modern || !root.is_object() {
        check_root(root, path, findings);
    }
    walk(root, path, &mut |schema, path| check_format(schema, path, findings));
    let error = compile(root).err();
    if let Some(reference) = error.as_ref().and_then(unresolved_reference) {
        findings.add(&rules::UNRESOLVED_REF, format!("{path}: {reference}"));
        return;
    }
    check_keywords(root, path, findings);
    let is_already_reported = !root.is_object() || !malformed_keywords(root).is_empty();
    if let Some(error) = error
        && !is_already_reported
    {
        findings.add(&rules::INVALID_OUTPUT_SCHEMA, format!("{path}: {}", describe(&error)));
    }
}

fn check_root(root: &Value, path: &str, findings: &mut Findings) {
    if root["type"] != "object" {
        findings.add(&rules::SCHEMA_ROOT, path);
    }
    for (name, property) in fields(&root["properties"]) {
        if !property.is_object() {
            findings.add(&rules::BOOLEAN_SCHEMA, format!("{path}.{name}"));
        }
    }
}

fn check_keywords(schema: &Value, path: &str, findings: &mut Findings) {
    for keyword in malformed_keywords(schema) {
        findings.add(&rules::SCHEMA_KEYWORD, format!("{path} ({keyword})"));
    }
}

fn malformed_keywords(schema: &Value) -> Vec<&'static str> {
    let is_name_list = |value: &Value| value.is_array() && elements(value).all(Value::is_string);
    let mut keywords = Vec::new();
    if !schema.get("properties").is_none_or(Value::is_object) {
        keywords.push("properties");
    }
    if !schema.get("required").is_none_or(is_name_list) {
        keywords.push("required");
    }
    keywords
}

fn check_type(schema: &Value, path: &str, findings: &mut Findings) {
    let declared = &schema["type"];
    if declared.is_array() && elements(declared).all(is_type_name) {
        findings.add(&rules::TYPE_LIST, path);
    } else if !is_type_name(declared) {
        findings.add(&rules::UNKNOWN_TYPE, path);
    } else if declared == "array" && schema.get("items").is_none() {
        findings.add(&rules::ARRAY_ITEMS, path);
    }
}

fn check_required_are_defined(schema: &Value, path: &str, findings: &mut Findings) {
    if schema["type"] != "object" {
        return;
    }
    for name in elements(&schema["required"]).filter_map(Value::as_str) {
        if schema["properties"].get(name).is_none() {
            findings.add(&rules::UNDEFINED_REQUIRED, format!("{path}.{name}"));
        }
    }
}

fn check_format(schema: &Value, path: &str, findings: &mut Findings) {
    let is_number = declared_types(schema).any(|name| name == "integer" || name == "number");
    if is_number
        && let Some(format) = schema["format"].as_str()
        && !KNOWN_NUMBER_FORMATS.contains(&format)
    {
        findings.add(&rules::UNKNOWN_FORMAT, format!("{path} ({format})"));
    }
}

/// Visits a schema and those inside it. It never enters data, such as a `default`, which may use the same words.
fn walk(schema: &Value, path: &str, visit: &mut impl FnMut(&Value, &str)) {
    if !schema.is_object() {
        return;
    }
    visit(schema, path);
    for (name, inner) in fields(&schema["properties"]) {
        walk(inner, &format!("{path}.{name}"), visit);
    }
    for key in ["$defs", "definitions", "patternProperties"] {
        for (name, inner) in fields(&schema[key]) {
            walk(inner, &format!("{path}.{key}.{name}"), visit);
        }
    }
    for key in UNION_KEYWORDS.into_iter().chain(["items", "prefixItems"]) {
        for (index, inner) in elements(&schema[key]).enumerate() {
            walk(inner, &format!("{path}.{key}[{index}]"), visit);
        }
    }
    walk(&schema["items"], &format!("{path}[]"), visit);
    // `{}` there means "anything else is allowed", which is no field to give a type to.
    if has_fields(&schema["additionalProperties"]) {
        walk(&schema["additionalProperties"], &format!("{path}.*"), visit);
    }
}

fn is_type_name(value: &Value) -> bool {
    TYPE_NAMES.iter().any(|name| value == name)
}
