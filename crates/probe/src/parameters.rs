//! A tool's or a prompt's parameters, read out of their JSON Schema.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::json::{elements, fields, one_or_each};
use crate::{Prompt, Tool};

pub(crate) const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
pub(crate) const ANY_KEY: &str = "*";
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
    /// The values of a map are a field named `*`.
    pub fn fields(&self) -> Vec<Self> {
        let values = self.shapes.iter().map(|shape| &shape["additionalProperties"]);
        let values = Vec::from_iter(values.filter(|it| fields(it).next().is_some()));
        let any_key = (!values.is_empty()).then(|| Self::new(ANY_KEY, true, &values, self.root));
        properties(self.root, &self.shapes).into_iter().chain(any_key).collect()
    }

    /// Those of its choices, or its items' choices, that have a title for a person to read.
    pub fn titled_choices(&self) -> Vec<(&'a Value, &'a str)> {
        let titled = self.shapes.iter().flat_map(|&shape| {
            let listed = elements(&shape["enum"]).zip(elements(&shape["enumNames"]));
            listed.chain(shape.get("const").zip(shape.get("title")))
        });
        titled.filter_map(|(choice, title)| Some((choice, title.as_str()?))).collect()
    }

    /// Whether both get their fields from the same place, as a tree's node and its children do.
    pub fn shares_fields_with(&self, other: &Self) -> bool {
        let mut objects = self.shapes.iter().filter(|shape| {
            shape
                .get("properties")
                .or(shape.get("additionalProperties"))
                .is_some_and(Value::is_object)
        });
        objects.any(|mine| other.shapes.iter().any(|theirs| std::ptr::eq(*mine, *theirs)))
    }

    pub(crate) fn takes_any_name(&self) -> bool {
        takes_any_name(&self.shapes)
    }

    fn new(name: &'a str, required: bool, schemas: &[&'a Value], root: &'a Value) -> Self {
        let forms =
            Vec::from_iter(schemas.iter().flat_map(|it| alternatives(root, it)).take(SHAPES_LIMIT));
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
            default: schemas.iter().find_map(|it| it.get("default")).filter(|it| !it.is_null()),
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
            let parameter =
                Parameter::new(name, argument["required"] == true, &[argument], argument);
            Parameter { types: vec!["string"], ..parameter }
        });
        parameters.collect()
    }
}

/// The properties of all the shapes. Where they are alternatives, a property is required only if each requires it.
fn properties<'a>(root: &'a Value, shapes: &[&'a Value]) -> Vec<Parameter<'a>> {
    let has_choice = shapes.iter().any(|shape| shape.get("anyOf").or(shape.get("oneOf")).is_some());
    let objects = Vec::from_iter(shapes.iter().filter(|shape| shape["properties"].is_object()));
    let required = Vec::from_iter(objects.iter().map(|object| {
        HashSet::<&str>::from_iter(elements(&object["required"]).filter_map(Value::as_str))
    }));
    let (mut names, mut schemas) = (Vec::new(), HashMap::<&str, Vec<&Value>>::new());
    for (name, schema) in objects.iter().flat_map(|object| fields(&object["properties"])) {
        let known = schemas.entry(name).or_default();
        names.extend(known.is_empty().then_some(name.as_str()));
        known.push(schema);
    }
    let first_is_common = objects.first().is_some_and(|first| std::ptr::eq(**first, shapes[0]));
    let parameter = |name| {
        let is_required = match has_choice {
            true => {
                required.iter().all(|it| it.contains(name))
                    || first_is_common && required[0].contains(name)
            }
            false => required.iter().any(|it| it.contains(name)),
        };
        Parameter::new(name, is_required, &schemas[name], root)
    };
    names.into_iter().map(parameter).collect()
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
    let mut seen = HashSet::new();
    let choices = schemas.iter().flat_map(listed).filter(|choice| seen.insert(*choice));
    if schemas.iter().any(is_free) { Vec::new() } else { choices.collect() }
}

/// A schema, and all that it points to or combines.
fn alternatives<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut found = vec![schema];
    let mut next = 0;
    while let Some(&schema) = found.get(next).filter(|_| found.len() < SHAPES_LIMIT) {
        let pointer = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        found.extend(
            pointer.and_then(|it| root.pointer(&percent_decode_str(it).decode_utf8_lossy())),
        );
        found.extend(UNIONS.into_iter().flat_map(|key| elements(&schema[key])));
        next += 1;
    }
    found
}

fn types<'a>(schemas: &[&'a Value]) -> Vec<&'a str> {
    let mut types = Vec::new();
    for schema in schemas {
        let named = one_or_each(&schema["type"]).iter().filter_map(Value::as_str);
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
