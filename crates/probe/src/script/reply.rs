//! What came back for a step, held to what the step expects.

use serde_json::Value;

use super::matching::{Expected, pattern};
use super::saved::{Saved, find};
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
    pub fn json(is_error: bool, value: Value) -> Self {
        Self { is_error, text: value.to_string(), value, is_structured: true }
    }

    pub fn of_tool(result: ToolResult) -> Self {
        let (is_error, is_structured) = (result.is_error(), result.structured().is_some());
        Self { is_error, text: result.text(), is_structured, value: result.into_value() }
    }

    /// If it is as expected, what the step saves is added to `saved`.
    pub fn judge(self, step: &Step, saved: &mut Saved) -> Result<(), Failure> {
        let Self { is_error, text, value: result, is_structured } = self;
        match (is_error, step.expects_error) {
            (true, false) => return Err(Failure::UnexpectedError { text }),
            (false, true) => return Err(Failure::UnexpectedSuccess { text }),
            _ => {}
        }
        if let Some(written) = &step.expect {
            let differences =
                Expected::new(written, saved).map_err(Failure::Template)?.differences(&result);
            if !differences.is_empty() {
                return Err(Failure::Differs { differences, result });
            }
        }
        let holds =
            |test: &dyn Fn(&str) -> bool| test(&text) || is_structured && any_string(&result, test);
        for wanted in &step.contains {
            let wanted = saved.fill_wanted(wanted, str::to_owned).map_err(Failure::Template)?;
            if !holds(&|text| text.contains(&wanted)) {
                return Err(Failure::Lacks { wanted, text });
            }
        }
        for template in &step.matches {
            let pattern = pattern(template, saved).map_err(Failure::Template)?;
            if !holds(&|text| pattern.is_match(text)) {
                return Err(Failure::Unmatched { pattern: pattern.to_string(), text });
            }
        }
        for (name, path) in &step.save {
            let Some(value) = find(&result, path) else {
                return Err(Failure::NothingToSave { path: path.clone(), result });
            };
            saved.0.insert(name.clone(), value.clone());
        }
        Ok(())
    }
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
