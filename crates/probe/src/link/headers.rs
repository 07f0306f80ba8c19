//! The HTTP headers that repeat parts of a request, so that a proxy can route it without reading the body.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::options::MODERN_VERSION;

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
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if let Some(header) = property["x-mcp-header"].as_str() {
            insert(headers, &format!("mcp-param-{header}"), &arguments[name]);
        }
        insert_marked_arguments(headers, property, &arguments[name]);
    }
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
}
