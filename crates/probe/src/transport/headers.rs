//! The HTTP headers that repeat parts of a request, so that a proxy can route it without reading the body.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::json::fields;
use crate::protocol::MODERN_VERSION;
use crate::schema::declared_types;

/// The keyword with which a property names the header that repeats its argument.
const ANNOTATION: &str = "x-mcp-header";

/// Returns the headers for `request`. `version` is `None` before a handshake, and `schema` is the input schema of the
/// tool that is called, or `null`.
pub(crate) fn request_headers(version: Option<&str>, request: &Value, schema: &Value) -> HeaderMap {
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

/// Returns why an input schema's annotations can't be followed. A client must not call such a tool over HTTP.
pub(crate) fn annotation_fault(schema: &Value) -> Option<String> {
    fault_within(schema, &mut HashSet::new())
}

fn fault_within(schema: &Value, used_headers: &mut HashSet<HeaderName>) -> Option<String> {
    for (name, property) in fields(&schema["properties"]) {
        if property.get(ANNOTATION).is_some() {
            if let Err(fault) = check_annotation(property, used_headers) {
                return Some(format!("the {ANNOTATION} of {name} {fault}"));
            }
        } else if let Some(fault) = fault_within(property, used_headers) {
            return Some(fault);
        }
    }
    None
}

fn check_annotation(
    property: &Value,
    used_headers: &mut HashSet<HeaderName>,
) -> Result<(), &'static str> {
    let header = property[ANNOTATION].as_str().unwrap_or_default();
    let Ok(header) = HeaderName::try_from(header) else {
        return Err("is not a header's name");
    };
    let types: Vec<&str> = declared_types(property).filter(|name| *name != "null").collect();
    if !matches!(types[..], ["string" | "integer" | "boolean"]) {
        return Err("is on something other than a string, an integer or a boolean");
    }
    if !used_headers.insert(header) {
        return Err("is used twice");
    }
    Ok(())
}

fn insert(headers: &mut HeaderMap, name: &str, value: &Value) {
    let text = match value {
        Value::String(text) if needs_no_encoding(text) => text.clone(),
        Value::String(text) => format!("=?base64?{}?=", BASE64_STANDARD.encode(text)),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => return,
    };
    if let Ok(name) = HeaderName::try_from(name)
        && let Ok(value) = HeaderValue::try_from(text)
    {
        headers.insert(name, value);
    }
}

fn needs_no_encoding(text: &str) -> bool {
    text.trim() == text
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !text.starts_with("=?base64?")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn headers_of_a_call(version: Option<&str>) -> HeaderMap {
        let schema = json!({"properties": {"city": {"x-mcp-header": "City"}, "days": {}}});
        let params = json!({"name": "forecast", "arguments": {"city": "Köln", "days": 2}});
        request_headers(version, &json!({"method": "tools/call", "params": params}), &schema)
    }

    #[test]
    fn modern_era_repeats_the_method_name_and_marked_arguments() {
        let headers = headers_of_a_call(Some(MODERN_VERSION));
        assert_eq!(headers.len(), 4);
        assert_eq!(headers["mcp-method"], "tools/call");
        assert_eq!(headers["mcp-name"], "forecast");
        assert_eq!(headers["mcp-param-city"], "=?base64?S8O2bG4=?=");
    }

    #[test]
    fn legacy_era_sends_only_its_revision() {
        let headers = headers_of_a_call(Some("2025-11-25"));
        assert_eq!(headers.len(), 1);
        assert_eq!(headers["mcp-protocol-version"], "2025-11-25");
    }

    #[test]
    fn no_header_is_sent_before_a_handshake() {
        assert!(headers_of_a_call(None).is_empty());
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
