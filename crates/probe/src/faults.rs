//! What makes the official clients reject a result. Postern reads such a result anyway, so that it can be shown.

use std::time::Duration;

use base64::Engine;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::PAD_INDIFFERENT;
use serde_json::Value;

use crate::json::elements;
use crate::validation::{compile, describe, violations_within};
use crate::{Error, Result, Tool};

const FAULTS_KEPT: usize = 10;
const BLOCK_TYPES: &str = "text, image, audio, resource_link or resource";

#[derive(Default)]
pub(crate) struct Faults(Vec<String>);

impl Faults {
    /// Faults in the shape of a result of `method`. Only the three methods that return content are known.
    pub fn in_result(method: &str, result: &Value, is_modern: bool) -> Self {
        let mut faults = Self::default();
        match method {
            "tools/call" => faults.tool_result(result, is_modern),
            "resources/read" => faults.each(result, "contents", Self::resource),
            "prompts/get" => {
                faults.optional(result, "", "description", Value::is_string, "a string");
                faults.each(result, "messages", Self::message);
            }
            _ => return faults,
        }
        faults.optional(result, "", "_meta", Value::is_object, "an object");
        faults
    }

    /// Adds the ways in which a result breaks its tool's output schema. An error needs no structured content, but the
    /// TypeScript SDK holds any that it has to the schema.
    pub async fn against_schema(mut self, tool: &Tool, result: &Value, limit: Duration) -> Self {
        let Some(schema) = tool.output_schema() else { return self };
        match result.get("structuredContent").map(|value| (value, compile(schema))) {
            None if result["isError"] == true => {}
            None => self.add(
                "the tool has an output schema, but the result has no structuredContent".into(),
            ),
            Some((_, Err(error))) => {
                self.add(format!("the tool's output schema is invalid: {}", describe(&error)))
            }
            Some((value, Ok(validator))) => {
                for violation in violations_within(limit, validator, value.clone()).await {
                    self.add(format!("structuredContent breaks the output schema: {violation}"));
                }
            }
        }
        self
    }

    pub fn verdict(&self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::Rejected(self.0.clone())) }
    }

    fn add(&mut self, fault: String) {
        if self.0.len() < FAULTS_KEPT {
            self.0.push(fault);
        }
    }

    fn tool_result(&mut self, result: &Value, is_modern: bool) {
        self.each(result, "content", Self::block);
        self.optional(result, "", "isError", Value::is_boolean, "true or false");
        if !is_modern {
            self.optional(result, "", "structuredContent", Value::is_object, "an object");
        }
    }

    fn each(&mut self, result: &Value, name: &str, check: fn(&mut Self, &Value, &str)) {
        if !result[name].is_array() {
            self.add(format!("it has no `{name}` array"));
        }
        for (index, item) in elements(&result[name]).enumerate() {
            check(self, item, &format!("{name}[{index}]"));
        }
    }

    fn message(&mut self, message: &Value, place: &str) {
        if !is_role(&message["role"]) {
            self.add(format!("{place}.role is not user or assistant"));
        }
        self.block(&message["content"], &format!("{place}.content"));
    }

    fn block(&mut self, block: &Value, place: &str) {
        match block["type"].as_str() {
            Some("text") => self.strings(block, place, &["text"]),
            Some("image" | "audio") => {
                self.strings(block, place, &["mimeType"]);
                self.base64(block, place, "data");
            }
            Some("resource_link") => {
                self.strings(block, place, &["uri", "name"]);
                for name in ["title", "description", "mimeType"] {
                    self.optional(block, place, name, Value::is_string, "a string");
                }
                self.optional(block, place, "size", Value::is_number, "a number");
            }
            Some("resource") => self.resource(&block["resource"], &format!("{place}.resource")),
            Some(_) => self.add(format!("{place}.type is not {BLOCK_TYPES}")),
            None => self.add(format!("{place} has no type, which must be {BLOCK_TYPES}")),
        }
        for name in ["annotations", "_meta"] {
            self.optional(block, place, name, Value::is_object, "an object");
        }
        self.annotations(&block["annotations"], &format!("{place}.annotations"));
    }

    fn annotations(&mut self, annotations: &Value, place: &str) {
        let is_roles = |it: &Value| it.is_array() && elements(it).all(is_role);
        let is_fraction = |it: &Value| it.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it));
        let is_time =
            |it: &Value| it.as_str().is_some_and(|it| it.parse::<jiff::Timestamp>().is_ok());
        self.optional(annotations, place, "audience", is_roles, "an array of user and assistant");
        self.optional(annotations, place, "priority", is_fraction, "a number from 0 to 1");
        self.optional(
            annotations,
            place,
            "lastModified",
            is_time,
            "a date and time with an offset",
        );
    }

    fn resource(&mut self, contents: &Value, place: &str) {
        self.strings(contents, place, &["uri"]);
        self.optional(contents, place, "mimeType", Value::is_string, "a string");
        match (&contents["text"], &contents["blob"]) {
            (Value::String(_), _) => {}
            (_, Value::Null) => self.add(format!("{place} has neither a text nor a blob")),
            _ => self.base64(contents, place, "blob"),
        }
    }

    fn strings(&mut self, value: &Value, place: &str, names: &[&str]) {
        for name in names.iter().filter(|name| !value[name].is_string()) {
            self.add(format!("{place}.{name} is missing, or is not a string"));
        }
    }

    fn base64(&mut self, value: &Value, place: &str, name: &str) {
        if decode(&value[name]).is_none() {
            self.add(format!("{place}.{name} is missing, or is not base64"));
        }
    }

    fn optional(
        &mut self,
        value: &Value,
        place: &str,
        name: &str,
        fits: fn(&Value) -> bool,
        kind: &str,
    ) {
        if value.get(name).is_some_and(|it| !fits(it)) {
            let dot = if place.is_empty() { "" } else { "." };
            self.add(format!("{place}{dot}{name} must be {kind}, or be left out"));
        }
    }
}

fn is_role(value: &Value) -> bool {
    value == "user" || value == "assistant"
}

/// Base64 as JavaScript reads it: it may be wrapped into lines, and its padding is optional.
pub(crate) fn decode(value: &Value) -> Option<Vec<u8>> {
    GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        PAD_INDIFFERENT.with_decode_allow_trailing_bits(true),
    )
    .decode(String::from_iter(value.as_str()?.split_ascii_whitespace()))
    .ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_faulty_block_is_named() {
        for (block, fault) in [
            (json!({"text": "a"}), "content[0] has no type"),
            (json!("a"), "content[0] has no type"),
            (json!({"type": "json"}), "content[0].type is not text"),
            (json!({"type": "text", "text": 4}), "content[0].text is missing"),
            (
                json!({"type": "text", "text": "", "annotations": null}),
                "annotations must be an object",
            ),
            (json!({"type": "text", "text": "", "annotations": {"priority": 5}}), "from 0 to 1"),
            (
                json!({"type": "resource_link", "uri": "a:b", "name": "b", "size": "1"}),
                "size must be a number",
            ),
            (json!({"type": "image", "data": "AA=="}), "content[0].mimeType is missing"),
            (json!({"type": "audio", "mimeType": "a/b", "data": "data:a"}), "is not base64"),
            (json!({"type": "resource_link", "uri": "a:b"}), "content[0].name is missing"),
            (json!({"type": "resource", "resource": {"uri": "a:b"}}), "neither a text nor a blob"),
        ] {
            let Faults(found) =
                Faults::in_result("tools/call", &json!({"content": [block]}), false);
            assert!(found.len() == 1 && found[0].contains(fault), "{found:?}");
        }
    }

    #[test]
    fn only_the_modern_revision_takes_structured_content_that_is_no_object() {
        let result = json!({"content": [], "structuredContent": [1]});
        assert!(Faults::in_result("tools/call", &result, true).verdict().is_ok());
        assert!(Faults::in_result("tools/call", &result, false).verdict().is_err());
    }

    #[test]
    fn base64_may_be_wrapped_and_unpadded() {
        assert_eq!(decode(&json!("aGVs\r\nbG8")).unwrap(), b"hello");
        assert_eq!(decode(&json!("QR==")).unwrap(), b"A");
    }
}
