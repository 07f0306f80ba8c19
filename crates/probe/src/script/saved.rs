//! Values that a step saves, and that later steps use as `${name}`. Environment variables are there too, as `${env:NAME}`.

use std::collections::HashMap;

use serde_json::Value;

const VARIABLE: &str = "env:";

#[derive(Clone)]
pub(super) struct Saved(pub HashMap<String, Value>);

impl Saved {
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self(
            variables
                .into_iter()
                .map(|(name, value)| (format!("{VARIABLE}{name}"), value.into()))
                .collect(),
        )
    }

    /// Fills in every string. One that is just `${name}` becomes the value itself, whatever its type.
    pub fn fill(&self, template: &Value) -> Result<Value, String> {
        Ok(match template {
            Value::String(text) => {
                let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
                match name.and_then(|name| self.0.get(name)) {
                    Some(value) => value.clone(),
                    None => self.fill_text(text)?.into(),
                }
            }
            Value::Array(items) => {
                items.iter().map(|item| self.fill(item)).collect::<Result<_, _>>()?
            }
            Value::Object(fields) => {
                let fields =
                    fields.iter().map(|(name, value)| Ok((name.clone(), self.fill(value)?)));
                Value::Object(fields.collect::<Result<_, String>>()?)
            }
            other => other.clone(),
        })
    }

    pub fn fill_text(&self, template: &str) -> Result<String, String> {
        self.fill_with(template, str::to_owned)
    }

    /// For a text that is looked for, which would be found anywhere if it were empty.
    pub fn fill_wanted(&self, template: &str, quote: fn(&str) -> String) -> Result<String, String> {
        let text = Some(self.fill_with(template, quote)?).filter(|text| !text.is_empty());
        text.ok_or_else(|| format!("{template:?} is empty, so it matches anything"))
    }

    /// `$${` stands for a literal `${`. What is filled in is not read again, so a server's text stays text.
    fn fill_with(&self, mut template: &str, quote: fn(&str) -> String) -> Result<String, String> {
        let mut text = String::new();
        while let Some((before, after)) = template.split_once("${") {
            text += before;
            if before.ends_with('$') {
                text.push('{');
                template = after;
                continue;
            }
            let (name, rest) = after
                .split_once('}')
                .ok_or("a `${` has no `}`; write `$${` for the text itself")?;
            match self.0.get(name) {
                Some(Value::String(value)) => text += &quote(value),
                Some(value) => text += &quote(&value.to_string()),
                None => {
                    return Err(match name.strip_prefix(VARIABLE) {
                        Some(name) => format!("the environment variable {name} is not set"),
                        None => format!(
                            "no earlier step saves `{name}`; write `${{env:{name}}}` for an environment variable, or `$${{` for the text itself"
                        ),
                    });
                }
            }
            template = rest;
        }
        Ok(text + template)
    }
}

/// Follows a path such as `items.0.number`. A lone `.` is the whole value.
pub(super) fn find<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split(['.', '[', ']']).filter(|part| !part.is_empty()).try_fold(value, |value, part| {
        match value {
            Value::Array(items) => items.get(part.parse::<usize>().ok()?),
            _ => value.get(part),
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whole_string_keeps_the_type_and_filled_text_is_not_read_again() {
        let saved = Saved([("n".into(), json!(4)), ("text".into(), json!("${n}"))].into());
        let filled = saved.fill(&json!({"a": ["${n}", "${n}+${n}", "<${text}>", "$${n}", "$5"]}));
        assert_eq!(filled, Ok(json!({"a": [4, "4+4", "<${n}>", "${n}", "$5"]})));
    }

    #[test]
    fn path_goes_through_objects_and_arrays() {
        let value = json!({"items": [{"number": 7}]});
        assert_eq!(find(&value, "items.0.number"), Some(&json!(7)));
        assert_eq!(find(&value, "items[0].number"), Some(&json!(7)));
        assert_eq!(find(&value, "."), Some(&value));
        assert_eq!(find(&value, "items.1"), None);
    }
}
