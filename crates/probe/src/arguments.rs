//! Turns `key=value` text into arguments. The schema decides the type, so `007` stays a string where one is wanted.

use serde_json::Value;

use crate::json::one_or_each;
use crate::parameters::ANY_KEY;
use crate::schema::{TYPE_NAMES, type_of};
use crate::{Error, Object, Parameter, Prompt, Result, Tool, excerpt};

/// How many misspelt names are reported for one call.
const MAX_UNKNOWN_NAMES: usize = 10;

impl Tool {
    /// Adds `pairs` to `arguments`, which are JSON already. An array's key may repeat, an item each time.
    pub fn arguments(&self, mut arguments: Object, pairs: &[(String, String)]) -> Result<Object> {
        let parameters = self.parameters();
        arguments.extend(parse_pairs(&parameters, pairs)?);
        if !self.takes_any_name() {
            refuse_unknown_names(&self.name, &parameters, &arguments)?;
        }
        Ok(arguments)
    }

    /// Returns an error for each name in `arguments`, at any depth, that the tool's schema doesn't have.
    pub(crate) fn unknown_names(&self, arguments: &Object) -> Vec<Error> {
        let mut errors = Vec::new();
        let parameters = self.parameters();
        find_unknown_names(&self.name, &parameters, self.takes_any_name(), arguments, &mut errors);
        errors
    }
}

impl Prompt {
    /// Turns `pairs` into arguments, and fails if one is unknown or a required one is missing.
    pub fn arguments(&self, pairs: &[(String, String)]) -> Result<Object> {
        let parameters = self.parameters();
        let arguments = parse_pairs(&parameters, pairs)?;
        refuse_unknown_names(&self.name, &parameters, &arguments)?;
        for parameter in &parameters {
            if parameter.required && !arguments.contains_key(parameter.name) {
                let name = parameter.name.to_owned();
                return Err(Error::MissingArgument { prompt: self.name.clone(), name });
            }
        }
        Ok(arguments)
    }
}

fn parse_pairs(parameters: &[Parameter], pairs: &[(String, String)]) -> Result<Object> {
    let mut arguments = Object::new();
    for (name, text) in pairs {
        let value = match find_parameter(parameters, name) {
            Some(parameter) => parameter.parse(text)?,
            None => json_or_string(text),
        };
        match (arguments.get_mut(name), value) {
            (None, value) => {
                arguments.insert(name.clone(), value);
            }
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            (Some(_), _) => return Err(wrong_type(name, "only one value", text)),
        }
    }
    Ok(arguments)
}

fn find_parameter<'list, 'schema>(
    parameters: &'list [Parameter<'schema>],
    name: &str,
) -> Option<&'list Parameter<'schema>> {
    parameters.iter().find(|parameter| parameter.name == name)
}

/// Fails on the first of the `arguments` that is not among the `parameters` of `owner`.
pub(crate) fn refuse_unknown_names(
    owner: &str,
    parameters: &[Parameter],
    arguments: &Object,
) -> Result<()> {
    for name in arguments.keys() {
        if find_parameter(parameters, name).is_none() {
            return Err(unknown_parameter(owner, name, parameters));
        }
    }
    Ok(())
}

fn find_unknown_names(
    owner: &str,
    parameters: &[Parameter],
    takes_any_name: bool,
    arguments: &Object,
    errors: &mut Vec<Error>,
) {
    for (name, value) in arguments {
        let parameter =
            find_parameter(parameters, name).or_else(|| find_parameter(parameters, ANY_KEY));
        let Some(parameter) = parameter else {
            if !takes_any_name && errors.len() < MAX_UNKNOWN_NAMES {
                errors.push(unknown_parameter(owner, name, parameters));
            }
            continue;
        };
        let path = format!("{owner}.{name}");
        let fields = parameter.fields();
        for object in one_or_each(value).iter().filter_map(Value::as_object) {
            find_unknown_names(&path, &fields, parameter.takes_any_name(), object, errors);
        }
    }
}

fn unknown_parameter(owner: &str, name: &str, parameters: &[Parameter]) -> Error {
    let known = parameters.iter().map(|parameter| parameter.name.to_owned()).collect();
    Error::UnknownParameter { owner: owner.to_owned(), name: name.to_owned(), known }
}

impl Parameter<'_> {
    /// Reads `text` as a value of this parameter. For an array, it may be a single item.
    pub(crate) fn parse(&self, text: &str) -> Result<Value> {
        if let Some(value) = parse_as(text, &self.types) {
            return Ok(value);
        }
        // Broken JSON must not pass for one item.
        if self.types.contains(&"array")
            && !text.trim_start().starts_with('[')
            && let Some(item) = parse_as(text, &self.item_types)
        {
            return Ok(Value::Array(vec![item]));
        }
        let expected: Vec<&str> = self.types.iter().copied().map(describe_type).collect();
        Err(wrong_type(self.name, &expected.join(", or "), text))
    }
}

fn describe_type(name: &str) -> &str {
    match name {
        "integer" => "an integer of up to 64 bits",
        "number" => "a number",
        "boolean" => "true or false",
        "array" => "a JSON array or one of its items",
        "object" => "a JSON object",
        other => other,
    }
}

/// Reads `text` as a value of one of the `types`. If JSON Schema has none of them, any value will do.
fn parse_as(text: &str, types: &[&str]) -> Option<Value> {
    if !types.iter().any(|name| TYPE_NAMES.contains(name)) {
        return Some(json_or_string(text));
    }
    let takes_integers = types.contains(&"integer") || types.contains(&"number");
    if let Ok(value) = serde_json::from_str::<Value>(text) {
        let fits = match type_of(&value) {
            // Quotes that were typed are part of the text.
            "string" => false,
            "integer" => takes_integers,
            other => types.contains(&other),
        };
        if fits {
            return Some(value);
        }
    }
    if types.contains(&"string") {
        return Some(text.into());
    }
    // JSON has no `+5` or `007`, but people type them.
    if takes_integers && let Ok(integer) = text.trim().parse::<i64>() {
        return Some(integer.into());
    }
    None
}

fn json_or_string(text: &str) -> Value {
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
