//! Tool names and schemas that hosts reject.
//!
//! An input schema goes on to a model's API, which takes only part of JSON Schema. An output schema stays in the
//! host's SDK, so fewer rules apply to it.

use std::collections::HashSet;

use serde_json::Value;

use super::findings::Findings;
use super::rules;
use crate::Tool;
use crate::json::{elements, fields, one_or_each};
use crate::link::annotation_fault;
use crate::parameters::{TYPES, UNIONS};
use crate::validation::{compile, describe, unresolved_reference};

/// The longest name of a tool or a parameter that every model API takes.
const MODEL_NAME_LIMIT: usize = 64;
const OPTIONAL_FIELDS: [&str; 6] =
    ["title", "description", "annotations", "icons", "execution", "_meta"];

pub(super) fn check(tools: &[Tool], is_modern: bool, findings: &mut Findings) {
    let mut names = HashSet::new();
    for tool in tools {
        let name = &tool.name;
        check_name(name, findings);
        if !names.insert(name) {
            findings.add(&rules::DUPLICATE_NAME, name);
        }
        if tool.description.as_ref().is_none_or(|text| text.trim().is_empty()) {
            findings.add(&rules::NO_DESCRIPTION, name);
        }
        check_input(&tool.input_schema, &format!("{name}: inputSchema"), findings);
        if let Some(fault) = annotation_fault(&tool.input_schema) {
            findings.add(&rules::HEADER_ANNOTATION, format!("{name}: {fault}"));
        }
        if let Some(schema) = tool.rest.get("outputSchema") {
            check_output(schema, &format!("{name}: outputSchema"), is_modern, findings);
        }
    }
}

fn check_name(name: &str, findings: &mut Findings) {
    if !is_name(name, 128) {
        return findings.add(&rules::BAD_NAME, format!("{name:?}"));
    }
    for (is_broken, rule) in [
        (name.contains('.'), &rules::DOTTED_NAME),
        (name.len() > MODEL_NAME_LIMIT, &rules::LONG_NAME),
        (name.contains(|it: char| it.is_ascii_uppercase() || it == '-'), &rules::UNUSUAL_NAME),
    ] {
        if is_broken {
            findings.add(rule, name);
        }
    }
}

fn check_output(schema: &Value, place: &str, is_modern: bool, findings: &mut Findings) {
    // The modern revision lets a result be any JSON value.
    if !is_modern || !schema.is_object() {
        check_root(schema, place, findings);
    }
    walk(schema, place, &mut |schema, place| check_format(schema, place, findings));
    let error = compile(schema).err();
    if let Some(reference) = error.as_ref().and_then(unresolved_reference) {
        findings.add(&rules::BROKEN_REFERENCE, format!("{place}: {reference}"));
    } else if check_keywords(schema, place, findings)
        && schema.is_object()
        && let Some(error) = error
    {
        findings.add(&rules::INVALID_OUTPUT, format!("{place}: {}", describe(&error)));
    }
}

pub(super) fn check_nulls(pages: &[Value], findings: &mut Findings) {
    for page in pages {
        if page.get("nextCursor").is_some_and(Value::is_null) {
            findings.add(&rules::NULL_FIELD, "nextCursor");
        }
        for tool in elements(&page["tools"]) {
            let name = tool["name"].as_str().unwrap_or_default();
            for key in
                OPTIONAL_FIELDS.iter().filter(|key| tool.get(key).is_some_and(Value::is_null))
            {
                findings.add(&rules::NULL_FIELD, format!("{name}: {key}"));
            }
        }
    }
}

/// Returns whether they are sound.
fn check_keywords(schema: &Value, place: &str, findings: &mut Findings) -> bool {
    let is_names = |it: &Value| it.is_array() && elements(it).all(Value::is_string);
    let verdicts = [
        ("properties", schema.get("properties").is_none_or(Value::is_object)),
        ("required", schema.get("required").is_none_or(is_names)),
    ];
    for (keyword, _) in verdicts.iter().filter(|(_, is_sound)| !is_sound) {
        findings.add(&rules::KEYWORD, format!("{place} ({keyword})"));
    }
    verdicts.iter().all(|(_, is_sound)| *is_sound)
}

fn check_root(schema: &Value, place: &str, findings: &mut Findings) {
    if schema["type"] != "object" {
        findings.add(&rules::ROOT_TYPE, place);
    }
    for (name, _) in fields(&schema["properties"]).filter(|(_, it)| !it.is_object()) {
        findings.add(&rules::NOT_A_SCHEMA, format!("{place}.{name}"));
    }
}

fn check_input(root: &Value, place: &str, findings: &mut Findings) {
    check_root(root, place, findings);
    if UNIONS.iter().any(|key| root.get(key).is_some()) {
        findings.add(&rules::ROOT_UNION, place);
    }
    for (name, _) in
        fields(&root["properties"]).filter(|(name, _)| !is_name(name, MODEL_NAME_LIMIT))
    {
        findings.add(&rules::PARAMETER_NAME, format!("{place}.{name}"));
    }
    let unresolved = compile(root).err().and_then(|error| unresolved_reference(&error));
    if let Some(reference) = &unresolved {
        findings.add(&rules::BROKEN_REFERENCE, format!("{place}: {reference}"));
    }
    walk(root, place, &mut |schema, place| {
        check_keywords(schema, place, findings);
        check_format(schema, place, findings);
        let broken = match &schema["type"] {
            _ if schema.get("$ref").is_some() => unresolved.is_none().then_some(&rules::REFERENCE),
            Value::Null if std::ptr::eq(schema, root) => None,
            Value::Null => Some(&rules::NO_SINGLE_TYPE),
            Value::Array(kinds) if kinds.iter().all(is_type) => Some(&rules::TYPE_LIST),
            kind if !is_type(kind) => Some(&rules::UNKNOWN_TYPE),
            kind if kind == "array" && schema.get("items").is_none() => Some(&rules::NO_ITEMS),
            _ => None,
        };
        if let Some(rule) = broken {
            findings.add(rule, place);
        }
        for name in elements(&schema["required"]).filter_map(Value::as_str) {
            if schema["type"] == "object" && schema["properties"].get(name).is_none() {
                findings.add(&rules::UNDEFINED_REQUIRED, format!("{place}.{name}"));
            }
        }
    });
}

fn check_format(schema: &Value, place: &str, findings: &mut Findings) {
    let is_number = one_or_each(&schema["type"]).iter().any(|it| it == "integer" || it == "number");
    if is_number
        && let Some(format) = schema["format"].as_str()
        && !["int32", "int64", "float", "double"].contains(&format)
    {
        findings.add(&rules::FORMAT, format!("{place} ({format})"));
    }
}

/// Visits a schema and those inside it. It never enters data, such as a `default`, which may use the same words.
fn walk(schema: &Value, place: &str, visit: &mut impl FnMut(&Value, &str)) {
    if !schema.is_object() {
        return;
    }
    visit(schema, place);
    for (name, inner) in fields(&schema["properties"]) {
        walk(inner, &format!("{place}.{name}"), visit);
    }
    for key in ["$defs", "definitions", "patternProperties"] {
        for (name, inner) in fields(&schema[key]) {
            walk(inner, &format!("{place}.{key}.{name}"), visit);
        }
    }
    for key in UNIONS.into_iter().chain(["items", "prefixItems"]) {
        for (index, inner) in elements(&schema[key]).enumerate() {
            walk(inner, &format!("{place}.{key}[{index}]"), visit);
        }
    }
    walk(&schema["items"], &format!("{place}[]"), visit);
    // `{}` there means "anything else is allowed", which is no field to give a type to.
    if fields(&schema["additionalProperties"]).next().is_some() {
        walk(&schema["additionalProperties"], &format!("{place}.*"), visit);
    }
}

fn is_type(kind: &Value) -> bool {
    TYPES.iter().any(|known| kind == known)
}

fn is_name(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_.-".contains(it))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn codes(tools: Value) -> Vec<&'static str> {
        let mut findings = Findings::default();
        check(&serde_json::from_value::<Vec<Tool>>(tools).unwrap(), false, &mut findings);
        findings.all.iter().map(|finding| finding.rule.code).collect()
    }

    fn tool(name: &str, field: Value) -> Value {
        let schema = json!({"type": "object", "properties": {"x": field}});
        json!({"name": name, "description": "Does it.", "inputSchema": schema})
    }

    #[test]
    fn each_faulty_field_breaks_its_rule_and_no_other() {
        for (field, code) in [
            (json!(true), "boolean_schema"),
            (json!({"$ref": "#"}), "schema_ref"),
            (json!({"$ref": "#/$defs/x"}), "unresolved_ref"),
            (json!({"$ref": "https://example.invalid/x.json"}), "unresolved_ref"),
            (json!({"type": "number", "x-mcp-header": "X"}), "header_annotation"),
            (json!({"type": ["int", "null"]}), "unknown_type"),
            (json!({"type": ["integer", "null"]}), "type_list"),
            (json!({"type": "int"}), "unknown_type"),
            (json!({"type": "string", "required": true}), "schema_keyword"),
            (json!({"type": "object", "properties": []}), "schema_keyword"),
            (json!({"type": "array"}), "array_items"),
            (json!({"type": "array", "items": {"type": "array"}}), "array_items"),
            (json!({"type": "object", "required": ["y"]}), "undefined_required"),
            (json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), "no_single_type"),
            (json!({"type": "integer", "format": "uint32"}), "unknown_format"),
        ] {
            assert_eq!(codes(json!([tool("t", field)])), [code]);
        }
    }

    #[test]
    fn names_are_held_to_what_model_apis_take() {
        let named = |name: &str| tool(name, json!({"type": "string"}));
        for name in ["a b", "", "é", &"x".repeat(129)] {
            assert_eq!(codes(json!([named(name)])), ["tool_name"]);
        }
        assert_eq!(codes(json!([named("files.read")])), ["dotted_name"]);
        assert_eq!(codes(json!([named(&"x".repeat(65))])), ["long_name"]);
        assert_eq!(codes(json!([named("get-sum")])), ["tool_name_style"]);
        assert_eq!(codes(json!([named("a"), named("a")])), ["duplicate_tool"]);
    }

    #[test]
    fn top_of_each_schema_is_a_plain_object() {
        assert_eq!(codes(json!([{"name": "t"}])), ["no_description", "schema_root"]);
        let mut tool = tool("t", json!({}));
        tool["inputSchema"] =
            json!({"type": "object", "oneOf": [], "properties": {"a b": {"type": "string"}}});
        tool["outputSchema"] =
            json!({"type": "object", "properties": {"any": true, "y": {"$ref": "#"}}});
        assert_eq!(codes(json!([tool])), ["schema_root_union", "parameter_name", "boolean_schema"]);
    }

    #[test]
    fn output_schema_must_be_one_that_a_client_can_apply() {
        let mut tool = tool("t", json!({"type": "string"}));
        tool["outputSchema"] = json!({"type": "object", "properties": {"n": {"type": "int"}}});
        assert_eq!(codes(json!([tool])), ["invalid_output_schema"]);
    }

    #[test]
    fn keywords_have_their_own_shapes() {
        for (key, value) in
            [("properties", json!([])), ("required", json!("x")), ("required", json!(null))]
        {
            let mut tool = tool("t", json!({"type": "string"}));
            tool["inputSchema"][key] = value;
            assert_eq!(codes(json!([tool])), ["schema_keyword"]);
        }
    }

    #[test]
    fn null_is_not_taken_for_a_field_left_out() {
        let mut findings = Findings::default();
        let tools = json!([{"name": "t", "description": null, "custom": null}]);
        check_nulls(&[json!({"tools": tools, "nextCursor": null})], &mut findings);
        assert_eq!(findings.all[0].evidence, ["nextCursor", "t: description"]);
    }

    #[test]
    fn data_and_field_names_are_not_taken_for_keywords() {
        let field = json!({
            "type": "object",
            "properties": {"type": {"type": "string"}, "$ref": {"type": "string"}},
            "additionalProperties": {},
            "default": {"type": ["a"], "$ref": "b"},
        });
        assert_eq!(codes(json!([tool("t", field)])), [""; 0]);
    }
}
