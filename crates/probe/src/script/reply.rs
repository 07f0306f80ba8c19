//! What came back for a step, held to what the step expects.

use serde_json::Value;

use super::matching::Expected;
use super::variables::Variables;
use super::{Failure, Step};
use crate::ToolResult;

pub(super) struct Reply {
    is_error: bool,
    text: String,
    value: Value,
    /// Whether `value` is the server's own, rather than made out of `text`.
    is_structured: bool,
}

impl Reply {
    /// Takes the result of a `request` step.
    pub fn from_result(result: Value) -> Self {
        Self::from_json(result["isError"] == true, result)
    }

    /// Takes the error object with which the server refused a `call` or a `request` step.
    pub fn from_refusal(error: Value) -> Self {
        Self::from_json(true, error)
    }

    /// Takes the whole reply to a `raw` step.
    pub fn from_message(message: Value) -> Self {
        let is_error = message["error"].is_object() || message["result"]["isError"] == true;
        Self::from_json(is_error, message)
    }

    pub fn from_tool_result(result: ToolResult) -> Self {
        Self {
            is_error: result.is_error(),
            is_structured: result.structured().is_some(),
            text: result.text(),
            value: result.into_value(),
        }
    }

    fn from_json(is_error: bool, value: Value) -> Self {
        Self { is_error, text: value.to_string(), value, is_structured: true }
    }

    /// Fails unless the reply is as `step` expects. What the step saves is then added to `variables`.
    pub fn check_and_save(self, step: &Step, variables: &mut Variables) -> Result<(), Failure> {
        if self.is_error && !step.expects_error {
            return Err(Failure::UnexpectedError { text: self.text });
        }
        if !self.is_error && step.expects_error {
            return Err(Failure::UnexpectedSuccess { text: self.text });
        }
        if let Some(written) = &step.expect {
            let expected = Expected::new(written, variables).map_err(Failure::Template)?;
            let differences = expected.differences(&self.value);
            if !differences.is_empty() {
                return Err(Failure::Differs { differences, result: self.value });
            }
        }
        for template in &step.contains {
            let wanted = variables.fill_search_text(template).map_err(Failure::Template)?;
            if !self.any_text(&|text| text.contains(&wanted)) {
                return Err(Failure::MissingText { wanted, text: self.text });
            }
        }
        for template in &step.matches {
            let pattern = variables.fill_pattern(template).map_err(Failure::Template)?;
            if !self.any_text(&|text| pattern.is_match(text)) {
                return Err(Failure::Unmatched { pattern: pattern.to_string(), text: self.text });
            }
        }
        for (name, path) in &step.save {
            let Some(value) = value_at(&self.value, path) else {
                return Err(Failure::NothingToSave { path: path.clone(), result: self.value });
            };
            variables.set(name, value.clone());
        }
        Ok(())
    }

    /// Whether the reply's text passes `test`, or any string in its structured content does.
    fn any_text(&self, test: &dyn Fn(&str) -> bool) -> bool {
        test(&self.text) || (self.is_structured && any_string(&self.value, test))
    }
}

/// Follows a path such as `items.0.number`. A lone `.` is the whole value.
fn value_at<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    let mut value = root;
    for part in path.split(['.', '[', ']']).filter(|part| !part.is_empty()) {
        value = match value {
            Value::Array(items) => items.get(part.parse::<usize>().ok()?)?,
            _ => value.get(part)?,
        };
    }
    Some(value)
}

/// Looks inside a result's strings, whose quotes and line breaks are escaped in its text.
fn any_string(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_string(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_string(field, test)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn path_goes_through_objects_and_arrays() {
        let value = json!({"items": [{"number": 7}]});
        assert_eq!(value_at(&value, "items.0.number"), Some(&json!(7)));
        assert_eq!(value_at(&value, "items[0].number"), Some(&json!(7)));
        assert_eq!(value_at(&value, "."), Some(&value));
        assert_eq!(value_at(&value, "items.1"), None);
    }
}
