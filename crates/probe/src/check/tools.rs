//! Tool definitions that hosts reject: their names, their optional fields, and through `schemas` their schemas.

use std::collections::HashSet;

use serde_json::Value;

use super::findings::Findings;
use super::{rules, schemas};
use crate::Tool;
use crate::json::{elements, fields};
use crate::transport::annotation_fault;

/// The specification's limit for a tool's name.
const MAX_NAME_LENGTH: usize = 128;
/// The longest name of a tool or a parameter that every model API takes.
const MAX_MODEL_NAME_LENGTH: usize = 64;
const OPTIONAL_FIELDS: [&str; 6] =
    ["title", "description", "annotations", "icons", "execution", "_meta"];

pub(super) fn check(tools: &[Tool], is_modern: bool, findings: &mut Findings) {
    let mut names = HashSet::new();
    for tool in tools {
        let name = &tool.name;
        check_name(name, findings);
        if !names.insert(name) {
            findings.add(&rules::DUPLICATE_TOOL, name);
        }
        if tool.description.as_ref().is_none_or(|text| text.trim().is_empty()) {
            findings.add(&rules::NO_DESCRIPTION, name);
        }
        let input_path = format!("{name}: inputSchema");
        schemas::check_input(&tool.input_schema, &input_path, findings);
        for (parameter, _) in fields(&tool.input_schema["properties"]) {
            if !is_valid_name(parameter, MAX_MODEL_NAME_LENGTH) {
                findings.add(&rules::PARAMETER_NAME, format!("{input_path}.{parameter}"));
            }
        }
        if let Some(fault) = annotation_fault(&tool.input_schema) {
            findings.add(&rules::HEADER_ANNOTATION, format!("{name}: {fault}"));
        }
        if let Some(schema) = tool.rest.get("outputSchema") {
            schemas::check_output(schema, &format!("{name}: outputSchema"), is_modern, findings);
        }
    }
}

/// Finds optional fields that are `null`, in the `pages` of the tool list as the server wrote them.
pub(super) fn check_nulls(pages: &[Value], findings: &mut Findings) {
    for page in pages {
        if page.get("nextCursor").is_some_and(Value::is_null) {
            findings.add(&rules::NULL_FIELD, "nextCursor");
        }
        for tool in elements(&page["tools"]) {
            let name = tool["name"].as_str().unwrap_or_default();
            for field in OPTIONAL_FIELDS {
                if tool.get(field).is_some_and(Value::is_null) {
                    findings.add(&rules::NULL_FIELD, format!("{name}: {field}"));
                }
            }
        }
    }
}

fn check_name(name: &str, findings: &mut Findings) {
    if !is_valid_name(name, MAX_NAME_LENGTH) {
        findings.add(&rules::TOOL_NAME, format!("{name:?}"));
        return;
    }
    if name.contains('.') {
        findings.add(&rules::DOTTED_NAME, name);
    }
    if name.len() > MAX_MODEL_NAME_LENGTH {
        findings.add(&rules::LONG_NAME, name);
    }
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == b'-') {
        findings.add(&rules::TOOL_NAME_STYLE, name);
    }
}

fn is_valid_name(name: &str, max_length: usize) -> bool {
    (1..=max_length).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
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
    fn tool_needs_a_description_and_an_input_schema() {
        assert_eq!(codes(json!([{"name": "t"}])), ["no_description", "schema_root"]);
    }

    #[test]
    fn top_of_each_schema_is_a_plain_object() {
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
