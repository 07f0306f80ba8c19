//! Values that a step saves, and that later steps use as `${name}`. Environment variables are there too, as `${env:NAME}`.

use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;

use crate::Object;

const ENVIRONMENT_PREFIX: &str = "env:";

#[derive(Clone, Default)]
pub(super) struct Variables(HashMap<String, Value>);

impl Variables {
    pub fn from_environment(environment: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut variables = Self::default();
        for (name, value) in environment {
            variables.set(&format!("{ENVIRONMENT_PREFIX}{name}"), value.into());
        }
        variables
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.to_owned(), value);
    }

    /// Fills in every string of `template`. One that is just `${name}` becomes the value itself, whatever its type.
    pub fn fill(&self, template: &Value) -> Result<Value, String> {
        match template {
            Value::String(text) => match self.value_of_lone_reference(text) {
                Some(value) => Ok(value.clone()),
                None => self.fill_text(text).map(Value::String),
            },
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(fields) => self.fill_object(fields).map(Value::Object),
            other => Ok(other.clone()),
        }
    }

    pub fn fill_object(&self, template: &Object) -> Result<Object, String> {
        let mut filled = Object::new();
        for (name, value) in template {
            filled.insert(name.clone(), self.fill(value)?);
        }
        Ok(filled)
    }

    pub fn fill_text(&self, template: &str) -> Result<String, String> {
        self.substitute(template, str::to_owned)
    }

    /// Fills in a text that an answer must contain.
    pub fn fill_search_text(&self, template: &str) -> Result<String, String> {
        refuse_empty(template, self.fill_text(template)?)
    }

    /// Fills in a regular expression, in which each value matches only itself.
    pub fn fill_pattern(&self, template: &str) -> Result<Regex, String> {
        let pattern = refuse_empty(template, self.substitute(template, regex::escape)?)?;
        Regex::new(&pattern).map_err(|error| error.to_string())
    }

    fn value_of_lone_reference(&self, text: &str) -> Option<&Value> {
        let name = text.strip_prefix("${")?.strip_suffix('}')?;
        self.0.get(name)
    }

    /// Replaces each `${name}` with its value, passed through `quote`. `$${` stands for a literal `${`.
    /// What is filled in is not read again, so a server's text stays text.
    fn substitute(&self, template: &str, quote: fn(&str) -> String) -> Result<String, String> {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once("${") {
            text += before;
            if before.ends_with('$') {
                text.push('{');
                rest = after;
                continue;
            }
            let Some((name, after_name)) = after.split_once('}') else {
                return Err("a `${` has no `}`; write `$${` for the text itself".to_owned());
            };
            match self.0.get(name) {
                Some(Value::String(value)) => text += &quote(value),
                Some(value) => text += &quote(&value.to_string()),
                None => return Err(describe_unknown_name(name)),
            }
            rest = after_name;
        }
        Ok(text + rest)
    }
}

fn refuse_empty(template: &str, filled: String) -> Result<String, String> {
    if filled.is_empty() {
        return Err(format!("{template:?} is empty, so it matches anything"));
    }
    Ok(filled)
}

fn describe_unknown_name(name: &str) -> String {
    match name.strip_prefix(ENVIRONMENT_PREFIX) {
        Some(variable) => format!("the environment variable {variable} is not set"),
        None => format!(
            "no earlier step saves `{name}`; write `${{env:{name}}}` for an environment variable, or `$${{` for the text itself"
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fill(template: Value) -> Value {
        let mut variables = Variables::default();
        variables.set("n", json!(4));
        variables.set("text", json!("${n}"));
        variables.fill(&template).unwrap()
    }

    #[test]
    fn lone_reference_keeps_its_type_at_any_depth() {
        assert_eq!(fill(json!({"a": ["${n}", "${n}+${n}"]})), json!({"a": [4, "4+4"]}));
    }

    #[test]
    fn filled_text_is_not_read_again() {
        assert_eq!(fill(json!("<${text}>")), "<${n}>");
    }

    #[test]
    fn doubled_or_lone_dollar_is_no_reference() {
        assert_eq!(fill(json!("$${n}")), "${n}");
        assert_eq!(fill(json!("$5")), "$5");
    }
}
