//! A tool's or a prompt's parameters, read out of their JSON Schema.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::json::{elements, fields, has_fields};
use crate::schema::{self, allowed_types, allowed_values, shapes_of, shapes_of_root};
use crate::{Prompt, Tool};

/// The name of the field that stands for every key of a map.
pub(crate) const ANY_KEY: &str = "*";

/// A parameter of a tool or a prompt, a field of a form, or a field inside one of those.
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
    /// Returns a parameter for each property of `schema`.
    pub(crate) fn list(schema: &'a Value) -> Vec<Self> {
        properties(schema, &shapes_of_root(schema))
    }

    /// Returns the fields of this object, or of this array's items. A field may lead back to its own parent.
    /// The values of a map are a field named `*`.
    pub fn fields(&self) -> Vec<Self> {
        let mut fields = properties(self.root, &self.shapes);
        let map_values: Vec<&Value> = self
            .shapes
            .iter()
            .map(|shape| &shape["additionalProperties"])
            .filter(|schema| has_fields(schema))
            .collect();
        if !map_values.is_empty() {
            fields.push(Self::new(ANY_KEY, true, &map_values, self.root));
        }
        fields
    }

    /// Returns those of its choices, or its items' choices, that have a title for a person to read.
    pub fn titled_choices(&self) -> Vec<(&'a Value, &'a str)> {
        let mut choices = Vec::new();
        for &shape in &self.shapes {
            for (choice, title) in elements(&shape["enum"]).zip(elements(&shape["enumNames"])) {
                if let Some(title) = title.as_str() {
                    choices.push((choice, title));
                }
            }
            if let Some(choice) = shape.get("const")
                && let Some(title) = shape["title"].as_str()
            {
                choices.push((choice, title));
            }
        }
        choices
    }

    /// Whether both parameters get their fields from the same schema, as a tree's node and its children do.
    pub fn shares_fields_with(&self, other: &Self) -> bool {
        self.shapes
            .iter()
            .filter(|shape| defines_fields(shape))
            .any(|mine| other.shapes.iter().any(|theirs| std::ptr::eq(*mine, *theirs)))
    }

    pub(crate) fn takes_any_name(&self) -> bool {
        schema::takes_any_name(&self.shapes)
    }

    fn new(name: &'a str, required: bool, schemas: &[&'a Value], root: &'a Value) -> Self {
        let shapes = shapes_of(root, schemas);
        let item_schemas: Vec<&Value> =
            shapes.iter().filter_map(|shape| shape.get("items")).collect();
        let item_shapes = shapes_of(root, &item_schemas);
        let description = shapes.iter().find_map(|shape| shape["description"].as_str());
        let default = schemas.iter().find_map(|schema| schema.get("default"));
        Self {
            name,
            required,
            description: description.unwrap_or_default(),
            types: allowed_types(&shapes),
            item_types: allowed_types(&item_shapes),
            choices: allowed_values(&shapes),
            item_choices: allowed_values(&item_shapes),
            default: default.filter(|value| !value.is_null()),
            root,
            shapes: [shapes, item_shapes].concat(),
        }
    }
}

impl Tool {
    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        Parameter::list(&self.input_schema)
    }

    /// Whether the tool takes arguments that its schema doesn't list.
    pub fn takes_any_name(&self) -> bool {
        schema::takes_any_name(&shapes_of_root(&self.input_schema))
    }
}

impl Prompt {
    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        let mut parameters = Vec::new();
        for argument in self.arguments.iter().flatten() {
            let name = argument["name"].as_str().unwrap_or_default();
            let required = argument["required"] == true;
            let mut parameter = Parameter::new(name, required, &[argument], argument);
            parameter.types = vec!["string"];
            parameters.push(parameter);
        }
        parameters
    }
}

fn defines_fields(shape: &Value) -> bool {
    let fields = shape.get("properties").or(shape.get("additionalProperties"));
    fields.is_some_and(Value::is_object)
}

/// Returns the properties of all the `shapes`, each once, in the order in which they first appear.
fn properties<'a>(root: &'a Value, shapes: &[&'a Value]) -> Vec<Parameter<'a>> {
    let mut names: Vec<&str> = Vec::new();
    let mut schemas_by_name: HashMap<&str, Vec<&Value>> = HashMap::new();
    for shape in shapes {
        for (name, schema) in fields(&shape["properties"]) {
            let schemas = schemas_by_name.entry(name).or_default();
            if schemas.is_empty() {
                names.push(name);
            }
            schemas.push(schema);
        }
    }
    let required = required_names(shapes);
    names
        .into_iter()
        .map(|name| Parameter::new(name, required.contains(name), &schemas_by_name[name], root))
        .collect()
}

/// Returns the properties that a value must have. Where the `shapes` are alternatives, each must require them.
fn required_names<'a>(shapes: &[&'a Value]) -> HashSet<&'a str> {
    let lists_properties = |shape: &Value| shape["properties"].is_object();
    let required_by = |shape: &'a Value| -> HashSet<&'a str> {
        elements(&shape["required"]).filter_map(Value::as_str).collect()
    };
    let required_by_each =
        shapes.iter().copied().filter(|shape| lists_properties(shape)).map(required_by);
    let are_alternatives =
        shapes.iter().any(|shape| shape.get("anyOf").is_some() || shape.get("oneOf").is_some());
    if !are_alternatives {
        return required_by_each.flatten().collect();
    }
    let mut required = required_by_each.reduce(|common, next| &common & &next).unwrap_or_default();
    // The first shape is the one that holds the alternatives, so it applies whichever is chosen.
    if let Some(outer) = shapes.first()
        && lists_properties(outer)
    {
        required.extend(required_by(outer));
    }
    required
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_alternative_of_a_long_union_gives_its_parameters() {
        let alternatives: Vec<Value> =
            (0..300).map(|number| json!({"properties": {format!("p{number}"): {}}})).collect();
        assert_eq!(Parameter::list(&json!({"oneOf": alternatives})).len(), 300);
    }
}
