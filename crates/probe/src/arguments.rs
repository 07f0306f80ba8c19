//! Turns `key=value` text into arguments. The schema decides the type, so `007` stays a string where one is wanted.

use serde_json::Value;

use crate::json::one_or_each;
use crate::parameters::{ANY_KEY, TYPES, type_of};
use crate::{Error, Object, Parameter, Prompt, Result, Tool, excerpt};

/// How many misspelt names are reported for one call.
const UNKNOWN_KEPT: usize = 10;

impl Tool {
    /// Adds `pairs` to `arguments`, which are JSON already. An array's key may repeat, an item each time.
    pub fn arguments(&self, mut arguments: Object, pairs: &[(String, String)]) -> Result<Object> {
        let parameters = self.parameters();
        arguments.extend(typed(&parameters, pairs)?);
        if !self.takes_any_name() {
            only_known(&self.name, &parameters, &arguments)?;
        }
        Ok(arguments)
    }

    /// The names in `arguments`, at any depth, that the tool's schema doesn't have.
    pub(crate) fn unknown_names(&self, arguments: &Object) -> Vec<Error> {
        let mut unknown = Vec::new();
        find_unknown(
            &self.name,
            &self.parameters(),
            self.takes_any_name(),
            arguments,
            &mut unknown,
        );
        unknown
    }
}

impl Prompt {
    pub fn arguments(&self, pairs: &[(String, String)]) -> Result<Object> {
        let parameters = self.parameters();
        let arguments = typed(&parameters, pairs)?;
        only_known(&self.name, &parameters, &arguments)?;
        match parameters.iter().find(|it| it.required && !arguments.contains_key(it.name)) {
            Some(missing) => {
                Err(Error::MissingArgument { prompt: self.name.clone(), name: missing.name.into() })
            }
            None => Ok(arguments),
        }
    }
}

fn typed(parameters: &[Parameter], pairs: &[(String, String)]) -> Result<Object> {
    let mut typed = Object::new();
    for (name, text) in pairs {
        let value = match parameters.iter().find(|parameter| parameter.name == name) {
            Some(parameter) => parameter.read(text)?,
            None => guess(text),
        };
        match (typed.get_mut(name), value) {
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            (Some(_), _) => return Err(wrong_type(name, "only one value", text)),
            (None, value) => drop(typed.insert(name.clone(), value)),
        }
    }
    Ok(typed)
}

pub(crate) fn only_known(owner: &str, parameters: &[Parameter], arguments: &Object) -> Result<()> {
    let is_known = |name: &str| parameters.iter().any(|parameter| parameter.name == name);
    let unknown = arguments.keys().find(|name| !is_known(name));
    unknown.map_or(Ok(()), |name| Err(unknown_parameter(owner, name, parameters)))
}

fn find_unknown(
    owner: &str,
    parameters: &[Parameter],
    takes_any_name: bool,
    arguments: &Object,
    unknown: &mut Vec<Error>,
) {
    for (name, value) in arguments {
        let named = |name: &str| parameters.iter().find(|parameter| parameter.name == name);
        let Some(parameter) = named(name).or_else(|| named(ANY_KEY)) else {
            if !takes_any_name && unknown.len() < UNKNOWN_KEPT {
                unknown.push(unknown_parameter(owner, name, parameters));
            }
            continue;
        };
        let (owner, fields) = (format!("{owner}.{name}"), parameter.fields());
        for inner in one_or_each(value).iter().filter_map(Value::as_object) {
            find_unknown(&owner, &fields, parameter.takes_any_name(), inner, unknown);
        }
    }
}

fn unknown_parameter(owner: &str, name: &str, parameters: &[Parameter]) -> Error {
    let known = parameters.iter().map(|parameter| parameter.name.to_owned()).collect();
    Error::UnknownParameter { owner: owner.to_owned(), name: name.to_owned(), known }
}

impl Parameter<'_> {
    pub(crate) fn read(&self, text: &str) -> Result<Value> {
        // Broken JSON must not pass for one item.
        let may_be_item = self.types.contains(&"array") && !text.trim_start().starts_with('[');
        convert(text, &self.types)
            .or_else(|| {
                convert(text, &self.item_types).filter(|_| may_be_item).map(|it| vec![it].into())
            })
            .ok_or_else(|| {
                let expected = self.types.iter().map(|kind| match *kind {
                    "integer" => "an integer of up to 64 bits",
                    "number" => "a number",
                    "boolean" => "true or false",
                    "array" => "a JSON array or one of its items",
                    "object" => "a JSON object",
                    other => other,
                });
                wrong_type(self.name, &expected.collect::<Vec<_>>().join(", or "), text)
            })
    }
}

fn convert(text: &str, types: &[&str]) -> Option<Value> {
    if !types.iter().any(|kind| TYPES.contains(kind)) {
        return Some(guess(text));
    }
    let fits = |value: &Value| match type_of(value) {
        "string" => false,
        "integer" => types.contains(&"integer") || types.contains(&"number"),
        kind => types.contains(&kind),
    };
    let json = serde_json::from_str(text).ok().filter(fits);
    json.or_else(|| types.contains(&"string").then(|| text.into()))
        // JSON has no `+5` or `007`, but people type them.
        .or_else(|| text.trim().parse::<i64>().ok().map(Value::from).filter(fits))
}

fn guess(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

fn wrong_type(name: &str, expected: &str, text: &str) -> Error {
    Error::WrongType { name: name.to_owned(), expected: expected.to_owned(), given: excerpt(text) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(schema: Value, texts: &[&str]) -> Result<Value> {
        let definitions = json!({"count": {"type": "integer"}, "loop": {"$ref": "#/$defs/loop"}});
        let schema = json!({"properties": {"x": schema}, "$defs": definitions});
        let tool: Tool =
            serde_json::from_value(json!({"name": "t", "inputSchema": schema})).unwrap();
        let pairs: Vec<_> = texts.iter().map(|text| ("x".to_owned(), (*text).to_owned())).collect();
        tool.arguments(Object::new(), &pairs).map(|mut arguments| arguments["x"].take())
    }

    #[test]
    fn schema_decides_the_type() {
        for (schema, text, expected) in [
            (json!({"type": "string"}), "007", json!("007")),
            (json!({"type": "string"}), "true", json!("true")),
            (json!({"type": "string"}), "\"a\"", json!("\"a\"")),
            (json!({"type": "integer"}), "007", json!(7)),
            (json!({"type": "integer"}), "-9007199254740993\n", json!(-9007199254740993_i64)),
            (json!({"type": "number"}), "2.5", json!(2.5)),
            (json!({"type": "boolean"}), "false", json!(false)),
            (json!({"type": "object"}), r#"{"a":1}"#, json!({"a": 1})),
            (json!({"type": ["integer", "null"]}), "null", json!(null)),
            (json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), "12", json!("12")),
            (json!({"enum": ["1", "2"]}), "1", json!("1")),
            (json!({"$ref": "#/$defs/count"}), "3", json!(3)),
            (json!({"$ref": "#/$defs/loop"}), "word", json!("word")),
            (json!(true), "[1]", json!([1])),
        ] {
            assert_eq!(read(schema, &[text]).unwrap(), expected);
        }
    }

    #[test]
    fn array_is_json_or_a_repeated_key() {
        let strings = json!({"type": "array", "items": {"type": "string"}});
        assert_eq!(read(strings, &["1", r#"["b","c"]"#]).unwrap(), json!(["1", "b", "c"]));
    }

    #[test]
    fn text_that_does_not_fit_is_refused() {
        for (kind, texts) in [
            ("integer", &["two"][..]),
            ("integer", &["1.5"]),
            ("integer", &["99999999999999999999"]),
            ("integer", &["1", "2"]),
            ("boolean", &["1"]),
            ("array", &["[1,"]),
        ] {
            let outcome = read(json!({"type": kind}), texts);
            assert!(matches!(outcome, Err(Error::WrongType { .. })), "{texts:?}: {outcome:?}");
        }
    }
}
