//! A tool's or a prompt's parameters, read out of their JSON Schema.

use std::collections::HashSet;

use serde_json::Value;

use crate::json::{elements, fields};
use crate::{Prompt, Tool};

pub(crate) const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
/// How many schemas are followed for one parameter. References may form a cycle.
const SHAPES_LIMIT: usize = 256;

pub struct Parameter<'a> {
    pub name: &'a str,
    pub required: bool,
    pub description: &'a str,
    /// The JSON types that it takes. Empty when the schema doesn't say.
    pub types: Vec<&'a str>,
    /// The types of its items, if it is an array.
    pub item_types: Vec<&'a str>,
    /// The only values that it takes, if they are listed.
    pub choices: Vec<&'a Value>,
    pub item_choices: Vec<&'a Value>,
    pub default: Option<&'a Value>,
    /// The document in which a `$ref` is looked up.
    root: &'a Value,
    /// The schemas that describe it or its items, with references followed.
    shapes: Vec<&'a Value>,
}

impl<'a> Parameter<'a> {
    pub(crate) fn all_of(schema: &'a Value) -> Vec<Self> {
        properties(schema, &alternatives(schema, schema))
    }

    /// The fields of this object, or of this array's items. A field may lead back to its own parent.
    pub fn fields(&self) -> Vec<Self> {
        properties(self.root, &self.shapes)
    }

    /// Whether both get their fields from the same place, as a tree's node and its children do.
    pub fn shares_fields_with(&self, other: &Self) -> bool {
        let mut objects = self.shapes.iter().filter(|shape| shape.get("properties").is_some());
        objects.any(|mine| other.shapes.iter().any(|theirs| std::ptr::eq(*mine, *theirs)))
    }

    pub(crate) fn takes_any_name(&self) -> bool {
        takes_any_name(&self.shapes)
    }

    fn new(name: &'a str, required: bool, schema: &'a Value, root: &'a Value) -> Self {
        let forms = alternatives(root, schema);
        let lists = forms.iter().filter_map(|form| form.get("items"));
        let items =
            Vec::from_iter(lists.flat_map(|items| alternatives(root, items)).take(SHAPES_LIMIT));
        Self {
            name,
            required,
            description: forms.iter().find_map(|it| it["description"].as_str()).unwrap_or(""),
            types: types(&forms),
            item_types: types(&items),
            choices: choices(&forms),
            item_choices: choices(&items),
            default: schema.get("default").filter(|it| !it.is_null()),
            root,
            shapes: [forms, items].concat(),
        }
    }
}

impl Tool {
    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        Parameter::all_of(&self.input_schema)
    }

    pub fn takes_any_name(&self) -> bool {
        takes_any_name(&alternatives(&self.input_schema, &self.input_schema))
    }
}

impl Prompt {
    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        let parameters = self.arguments.iter().flatten().map(|argument| {
            let name = argument["name"].as_str().unwrap_or_default();
            let parameter = Parameter::new(name, argument["required"] == true, argument, argument);
            Parameter { types: vec!["string"], ..parameter }
        });
        parameters.collect()
    }
}

fn properties<'a>(root: &'a Value, objects: &[&'a Value]) -> Vec<Parameter<'a>> {
    let (mut parameters, mut names) = (Vec::new(), HashSet::new());
    for object in objects {
        let required: HashSet<_> =
            elements(&object["required"]).filter_map(Value::as_str).collect();
        for (name, schema) in fields(&object["properties"]).filter(|(name, _)| names.insert(*name))
        {
            parameters.push(Parameter::new(name, required.contains(name.as_str()), schema, root));
        }
    }
    parameters
}

/// JSON Schema allows unlisted names by default, but most servers then ignore them, and a typo goes unseen.
fn takes_any_name(shapes: &[&Value]) -> bool {
    let has = |keyword| shapes.iter().any(|shape| shape.get(keyword).is_some());
    let invites = |shape: &&Value| shape.get("additionalProperties").is_some_and(|it| *it != false);
    has("patternProperties")
        || shapes.iter().any(invites)
        || !has("properties") && !has("additionalProperties")
}

/// A `const` beside a free type, as in `"auto"` or any number, is no list of choices.
fn choices<'a>(schemas: &[&'a Value]) -> Vec<&'a Value> {
    let listed = |schema: &&'a Value| elements(&schema["enum"]).chain(schema.get("const"));
    let is_free = |schema: &&Value| {
        let defers = UNIONS.iter().chain(&["$ref"]).any(|key| schema.get(key).is_some());
        !defers && schema["type"] != "null" && schema.get("enum").or(schema.get("const")).is_none()
    };
    if schemas.iter().any(is_free) { Vec::new() } else { schemas.iter().flat_map(listed).collect() }
}

/// A schema, and all that it points to or combines.
fn alternatives<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut found = vec![schema];
    let mut next = 0;
    while let Some(&schema) = found.get(next).filter(|_| found.len() < SHAPES_LIMIT) {
        found.extend(schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?)));
        found.extend(UNIONS.into_iter().flat_map(|key| elements(&schema[key])));
        next += 1;
    }
    found
}

fn types<'a>(schemas: &[&'a Value]) -> Vec<&'a str> {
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
    types.sort_by_key(|name| *name == "null");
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
