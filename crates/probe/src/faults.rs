//! What makes the official clients reject a result. Postern reads such a result anyway, so that it can be shown.

use std::time::Duration;

use base64::Engine;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::PAD_INDIFFERENT;
use serde_json::Value;

use crate::json::{elements, field_path};
use crate::validation::{compile, describe, violations_within};
use crate::{Error, Result, Tool};

const MAX_FAULTS: usize = 10;
const BLOCK_TYPES: &str = "text, image, audio, resource_link or resource";

/// A kind of value that an optional field must have.
struct Kind {
    name: &'static str,
    fits: fn(&Value) -> bool,
}

const STRING: Kind = Kind { name: "a string", fits: Value::is_string };
const NUMBER: Kind = Kind { name: "a number", fits: Value::is_number };
const BOOLEAN: Kind = Kind { name: "true or false", fits: Value::is_boolean };
const OBJECT: Kind = Kind { name: "an object", fits: Value::is_object };
const ROLES: Kind = Kind { name: "an array of user and assistant", fits: is_role_list };
const FRACTION: Kind = Kind { name: "a number from 0 to 1", fits: is_fraction };
const TIMESTAMP: Kind = Kind { name: "a date and time with an offset", fits: is_timestamp };

/// The faults of one result, in words. Each method's `path` says where in the result it is looking.
#[derive(Default)]
pub(crate) struct Faults(Vec<String>);

impl Faults {
    /// Finds the faults in the shape of a result of `method`. Only the three methods that return content are known.
    pub fn in_result(method: &str, result: &Value, is_modern: bool) -> Self {
        let mut faults = Self::default();
        match method {
            "tools/call" => faults.check_tool_result(result, is_modern),
            "resources/read" => faults.check_array(result, "contents", Self::check_resource),
            "prompts/get" => {
                faults.check_optional(result, "", "description", STRING);
                faults.check_array(result, "messages", Self::check_message);
            }
            _ => return faults,
        }
        faults.check_optional(result, "", "_meta", OBJECT);
        faults
    }

    /// Adds the ways in which a result breaks its tool's output schema. An error needs no structured content, but the
    /// TypeScript SDK holds any that it has to the schema.
    pub async fn check_output_schema(&mut self, tool: &Tool, result: &Value, time_limit: Duration) {
        let Some(schema) = tool.output_schema() else {
            return;
        };
        let Some(structured) = result.get("structuredContent") else {
            if result["isError"] != true {
                self.add(
                    "the tool has an output schema, but the result has no structuredContent".into(),
                );
            }
            return;
        };
        let validator = match compile(schema) {
            Ok(validator) => validator,
            Err(error) => {
                self.add(format!("the tool's output schema is invalid: {}", describe(&error)));
                return;
            }
        };
        for violation in violations_within(time_limit, validator, structured.clone()).await {
            self.add(format!("structuredContent breaks the output schema: {violation}"));
        }
    }

    /// Fails with [`Error::Rejected`] if there is any fault.
    pub fn into_result(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::Rejected(self.0)) }
    }

    fn add(&mut self, fault: String) {
        if self.0.len() < MAX_FAULTS {
            self.0.push(fault);
        }
    }

    fn check_tool_result(&mut self, result: &Value, is_modern: bool) {
        self.check_array(result, "content", Self::check_block);
        self.check_optional(result, "", "isError", BOOLEAN);
        if !is_modern {
            self.check_optional(result, "", "structuredContent", OBJECT);
        }
    }

    fn check_array(&mut self, result: &Value, name: &str, check_item: fn(&mut Self, &Value, &str)) {
        if !result[name].is_array() {
            self.add(format!("it has no `{name}` array"));
        }
        for (index, item) in elements(&result[name]).enumerate() {
            check_item(self, item, &format!("{name}[{index}]"));
        }
    }

    fn check_message(&mut self, message: &Value, path: &str) {
        if !is_role(&message["role"]) {
            self.add(format!("{path}.role is not user or assistant"));
        }
        self.check_block(&message["content"], &format!("{path}.content"));
    }

    fn check_block(&mut self, block: &Value, path: &str) {
        match block["type"].as_str() {
            Some("text") => self.require_string(block, path, "text"),
            Some("image" | "audio") => {
                self.require_string(block, path, "mimeType");
                self.require_base64(block, path, "data");
            }
            Some("resource_link") => {
                self.require_string(block, path, "uri");
                self.require_string(block, path, "name");
                for name in ["title", "description", "mimeType"] {
                    self.check_optional(block, path, name, STRING);
                }
                self.check_optional(block, path, "size", NUMBER);
            }
            Some("resource") => {
                self.check_resource(&block["resource"], &format!("{path}.resource"))
            }
            Some(_) => self.add(format!("{path}.type is not {BLOCK_TYPES}")),
            None => self.add(format!("{path} has no type, which must be {BLOCK_TYPES}")),
        }
        self.check_optional(block, path, "annotations", OBJECT);
        self.check_optional(block, path, "_meta", OBJECT);
        self.check_annotations(&block["annotations"], &format!("{path}.annotations"));
    }

    fn check_annotations(&mut self, annotations: &Value, path: &str) {
        self.check_optional(annotations, path, "audience", ROLES);
        self.check_optional(annotations, path, "priority", FRACTION);
        self.check_optional(annotations, path, "lastModified", TIMESTAMP);
    }

    fn check_resource(&mut self, contents: &Value, path: &str) {
        self.require_string(contents, path, "uri");
        self.check_optional(contents, path, "mimeType", STRING);
        if contents["text"].is_string() {
            return;
        }
        if contents["blob"].is_null() {
            self.add(format!("{path} has neither a text nor a blob"));
        } else {
            self.require_base64(contents, path, "blob");
        }
    }

    fn require_string(&mut self, parent: &Value, path: &str, name: &str) {
        if !parent[name].is_string() {
            self.add(format!("{path}.{name} is missing, or is not a string"));
        }
    }

    fn require_base64(&mut self, parent: &Value, path: &str, name: &str) {
        if decode_base64(&parent[name]).is_none() {
            self.add(format!("{path}.{name} is missing, or is not base64"));
        }
    }

    fn check_optional(&mut self, parent: &Value, path: &str, name: &str, kind: Kind) {
        if let Some(value) = parent.get(name)
            && !(kind.fits)(value)
        {
            self.add(format!("{} must be {}, or be left out", field_path(path, name), kind.name));
        }
    }
}

fn is_role(value: &Value) -> bool {
    value == "user" || value == "assistant"
}

fn is_role_list(value: &Value) -> bool {
    value.is_array() && elements(value).all(is_role)
}

fn is_fraction(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| (0.0..=1.0).contains(&number))
}

fn is_timestamp(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.parse::<jiff::Timestamp>().is_ok())
}

/// Decodes base64 as JavaScript does: it may be wrapped into lines, and its padding is optional.
pub(crate) fn decode_base64(value: &Value) -> Option<Vec<u8>> {
    let unwrapped: String = value.as_str()?.split_ascii_whitespace().collect();
    let config = PAD_INDIFFERENT.with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(unwrapped).ok()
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
            assert_eq!(found.len(), 1, "{found:?}");
            assert!(found[0].contains(fault), "{found:?}");
        }
    }

    #[test]
    fn only_the_modern_revision_takes_structured_content_that_is_no_object() {
        let result = json!({"content": [], "structuredContent": [1]});
        assert!(Faults::in_result("tools/call", &result, true).into_result().is_ok());
        assert!(Faults::in_result("tools/call", &result, false).into_result().is_err());
    }

    #[test]
    fn base64_may_be_wrapped_and_unpadded() {
        assert_eq!(decode_base64(&json!("aGVs\r\nbG8")).unwrap(), b"hello");
        assert_eq!(decode_base64(&json!("QR==")).unwrap(), b"A");
    }
}
