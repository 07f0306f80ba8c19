//! The HTTP headers that repeat parts of a request, so that a proxy can route it without reading the body.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::json::{fields, one_or_each};
use crate::options::MODERN_VERSION;

/// On a property, it names the header that repeats that argument.
const ANNOTATION: &str = "x-mcp-header";

/// `version` is `None` before a handshake. `schema` is the input schema, if the request calls a tool.
pub(crate) fn for_request(version: Option<&str>, request: &Value, schema: &Value) -> HeaderMap {
    let mut headers = HeaderMap::new();
    insert(&mut headers, "mcp-protocol-version", &version.into());
    if version == Some(MODERN_VERSION) {
        let params = &request["params"];
        insert(&mut headers, "mcp-method", &request["method"]);
        insert(&mut headers, "mcp-name", params.get("name").unwrap_or(&params["uri"]));
        insert_marked_arguments(&mut headers, schema, &params["arguments"]);
    }
    headers
}

fn insert_marked_arguments(headers: &mut HeaderMap, schema: &Value, arguments: &Value) {
    for (name, property) in fields(&schema["properties"]) {
        if let Some(header) = property[ANNOTATION].as_str() {
            insert(headers, &format!("mcp-param-{header}"), &arguments[name]);
        }
        insert_marked_arguments(headers, property, &arguments[name]);
    }
}

/// Why an input schema's annotations can't be followed. A client must not call such a tool over HTTP.
pub(crate) fn annotation_fault(schema: &Value) -> Option<String> {
    fault_within(schema, &mut HashSet::new())
}

fn fault_within(schema: &Value, taken: &mut HashSet<HeaderName>) -> Option<String> {
    fields(&schema["properties"]).find_map(|(name, property)| {
        let Some(annotation) = property.get(ANNOTATION) else {
            return fault_within(property, taken);
        };
        let kinds = one_or_each(&property["type"]).iter().filter_map(Value::as_str);
        let kinds = Vec::from_iter(kinds.filter(|kind| *kind != "null"));
        let fault = match annotation.as_str().and_then(|text| HeaderName::try_from(text).ok()) {
            None => "is not a header's name",
            Some(_) if !matches!(kinds[..], ["string" | "integer" | "boolean"]) => {
                "is on something other than a string, an integer or a boolean"
            }
            Some(header) => (!taken.insert(header)).then_some("is used twice")?,
        };
        Some(format!("the {ANNOTATION} of {name} {fault}"))
    })
}

fn insert(headers: &mut HeaderMap, name: &str, value: &Value) {
    let text = match value {
        Value::String(text) if is_plain(text) => text.clone(),
        Value::String(text) => format!("=?base64?{}?=", BASE64_STANDARD.encode(text)),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => return,
    };
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(text)) {
        headers.insert(name, value);
    }
}

fn is_plain(text: &str) -> bool {
    text.trim() == text
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !text.starts_with("=?base64?")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_modern_era_repeats_the_method_name_and_marked_arguments() {
        let schema = json!({"properties": {"city": {"x-mcp-header": "City"}, "days": {}}});
        let params = json!({"name": "forecast", "arguments": {"city": "Köln", "days": 2}});
        let request = json!({"method": "tools/call", "params": params});
        let headers = for_request(Some(MODERN_VERSION), &request, &schema);
        assert_eq!(headers.len(), 4);
        assert_eq!(headers["mcp-method"], "tools/call");
        assert_eq!(headers["mcp-name"], "forecast");
        assert_eq!(headers["mcp-param-city"], "=?base64?S8O2bG4=?=");
        assert_eq!(for_request(Some("2025-11-25"), &request, &schema).len(), 1);
        assert!(for_request(None, &request, &schema).is_empty());
    }

    #[test]
    fn annotation_needs_a_plain_type_and_a_header_name_of_its_own() {
        let fault = |kind: &str, header: &str| {
            let first = json!({"type": "string", ANNOTATION: "City"});
            let second = json!({"properties": {"b": {"type": kind, ANNOTATION: header}}});
            annotation_fault(&json!({"properties": {"a": first, "inner": second}}))
        };
        assert_eq!(fault("integer", "Days"), None);
        for (kind, header) in
            [("number", "Days"), ("string", ""), ("string", "A B"), ("string", "city")]
        {
            assert!(fault(kind, header).is_some(), "{kind} {header}");
        }
    }
}
