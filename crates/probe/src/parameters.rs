//! A tool's or a prompt's parameters, read out of their JSON Schema.

use serde_json::Value;

use crate::{Prompt, Tool};

pub struct Parameter<'a> {
    pub name: &'a str,
    pub required: bool,
    pub description: &'a str,
    /// The JSON types that it takes. Empty when the schema doesn't say.
    pub types: Vec<&'a str>,
    /// The types of its items, if it is an array.
    pub item_types: Vec<&'a str>,
    pub choices: Vec<&'a Value>,
    pub default: Option<&'a Value>,
}

impl Tool {
    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        let root = &self.input_schema;
        let mut parameters: Vec<Parameter> = Vec::new();
        for object in alternatives(root, root) {
            for (name, schema) in object["properties"].as_object().into_iter().flatten() {
                if parameters.iter().any(|known| known.name == name) {
                    continue;
                }
                let forms = alternatives(root, schema);
                let items = forms.iter().flat_map(|form| alternatives(root, &form["items"]));
                parameters.push(Parameter {
                    name,
                    required: elements(&object["required"]).any(|it| it == name),
                    description: forms
                        .iter()
                        .find_map(|it| it["description"].as_str())
                        .unwrap_or(""),
                    types: types(forms.iter().copied()),
                    item_types: types(items),
                    choices: forms.iter().flat_map(|form| elements(&form["enum"])).collect(),
                    default: schema.get("default").filter(|it| !it.is_null()),
                });
            }
        }
        parameters
    }
}

impl Prompt {
    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        let parameters = self.arguments.iter().flatten().map(|argument| Parameter {
            name: argument["name"].as_str().unwrap_or_default(),
            required: argument["required"] == true,
            description: argument["description"].as_str().unwrap_or_default(),
            types: vec!["string"],
            item_types: Vec::new(),
            choices: Vec::new(),
            default: None,
        });
        parameters.collect()
    }
}

/// The elements of an array. Any other value has none.
pub(crate) fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A schema, and all that it points to or combines.
fn alternatives<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    // References may form a cycle.
    const LIMIT: usize = 256;
    let mut found = vec![schema];
    let mut next = 0;
    while let Some(&schema) = found.get(next).filter(|_| found.len() < LIMIT) {
        found.extend(schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?)));
        found
            .extend(["anyOf", "oneOf", "allOf"].into_iter().flat_map(|key| elements(&schema[key])));
        next += 1;
    }
    found
}

fn types<'a>(schemas: impl Iterator<Item = &'a Value>) -> Vec<&'a str> {
    let mut types = Vec::new();
    for schema in schemas {
        let named = elements(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str);
        let values = elements(&schema["enum"]).chain(schema.get("const"));
        let implied = values.filter(|_| schema["type"].is_null()).map(type_of);
        for name in named.chain(implied) {
            if !types.contains(&name) {
                types.push(name);
            }
        }
    }
    types
}

pub(crate) const TYPES: [&str; 7] =
    ["null", "boolean", "integer", "number", "string", "array", "object"];

pub(crate) fn type_of(value: &Value) -> &str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
