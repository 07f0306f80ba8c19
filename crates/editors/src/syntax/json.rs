//! JSON with comments, edited through jsonc-parser's concrete syntax tree.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use postern_probe::Object;
use serde_json::Value;

use super::list::{ListEdit, list_edits};
use crate::fault::SyntaxFault;

/// Comments and trailing commas, as editors allow, but none of JSON5: a host would refuse that.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Parses JSON with comments. A text with no value in it is an empty object.
pub fn parse(text: &str) -> Result<Value, SyntaxFault> {
    let root = CstRootNode::parse(text, &JSONC).map_err(fault_of)?;
    Ok(root.to_serde_value().unwrap_or_else(|| Object::new().into()))
}

pub fn first_strict_fault(text: &str, allow_comments: bool) -> Option<SyntaxFault> {
    let options = ParseOptions { allow_comments, allow_trailing_commas: false, ..JSONC };
    if let Err(error) = jsonc_parser::parse_to_value(text, &options) {
        return Some(fault_of(error));
    }
    if allow_comments {
        return None;
    }
    // Even at its strictest, that parser takes any Unicode space, and a tab inside a string.
    match serde_json::from_str::<Value>(text) {
        Err(error) if !error.is_eof() => Some(SyntaxFault {
            line: error.line(),
            message: format!("JSON forbids the character in column {}", error.column()),
        }),
        _ => None,
    }
}

fn fault_of(error: ParseError) -> SyntaxFault {
    SyntaxFault { line: error.line_display(), message: error.kind().to_string() }
}

/// Makes the object that `keys` lead to hold exactly `fields`.
pub fn update_object(text: &str, keys: &[&str], fields: &Object) -> Option<String> {
    let root = CstRootNode::parse(text, &JSONC).ok()?;
    let mut object = root.object_value_or_create()?;
    for key in keys {
        object = object.object_value_or_create(key)?;
    }
    set_fields(&object, fields)?;
    Some(root.to_string())
}

fn set_fields(object: &CstObject, fields: &Object) -> Option<()> {
    for property in object.properties() {
        if !fields.contains_key(&property.decoded_name()?) {
            property.remove();
        }
    }
    for (name, wanted) in fields {
        set_field(object, name, wanted)?;
    }
    Some(())
}

fn set_field(object: &CstObject, name: &str, wanted: &Value) -> Option<()> {
    let property = object.get(name);
    let present = property.as_ref().and_then(|property| property.to_serde_value());
    if present.as_ref() == Some(wanted) {
        return Some(());
    }
    if let Value::Object(fields) = wanted {
        return set_fields(&object.object_value_or_set(name), fields);
    }
    let Some(property) = property else {
        object.append(name, new_node(wanted)?);
        return Some(());
    };
    match (&present, wanted) {
        (Some(Value::Array(old)), Value::Array(new)) => {
            set_items(&property.array_value()?, old, new)?;
        }
        _ => property.set_value(new_node(wanted)?),
    }
    Some(())
}

fn set_items(array: &CstArray, old: &[Value], new: &[Value]) -> Option<()> {
    for edit in list_edits(old, new) {
        match edit {
            ListEdit::Insert(index, item) => insert_item(array, index, new_node(item)?),
            ListEdit::Remove(index) => array.elements().into_iter().nth(index)?.remove(),
            ListEdit::Replace(index, item) => {
                let element = array.elements().into_iter().nth(index)?;
                if let Some(string) = element.as_string_lit() {
                    string.replace_with(new_node(item)?);
                } else {
                    element.remove();
                    insert_item(array, index, new_node(item)?);
                }
            }
        }
    }
    Some(())
}

fn insert_item(array: &CstArray, index: usize, item: CstInputValue) {
    let inserted = array.insert(index, item);
    // On one line, the library puts a space after the new comma even where the next item has its own.
    if let Some(comma) = inserted.trailing_comma()
        && let Some(added) = comma.next_sibling().and_then(|node| node.as_whitespace())
        && added.next_sibling().is_some_and(|node| node.is_whitespace())
    {
        added.remove();
    }
}

/// Converts a string, or an array of them. Postern sets nothing else.
fn new_node(value: &Value) -> Option<CstInputValue> {
    match value {
        Value::String(text) => Some(text.as_str().into()),
        Value::Array(items) => {
            items.iter().map(new_node).collect::<Option<_>>().map(CstInputValue::Array)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn list_on_one_line_keeps_one_space_between_its_items() {
        let wanted = json!({"a": ["v", "w", "x", "y", "z"]});
        let updated = update_object(r#"{"a": ["w", "z"]}"#, &[], wanted.as_object().unwrap());
        assert_eq!(updated.unwrap(), r#"{"a": ["v", "w", "x", "y", "z"]}"#);
    }

    #[test]
    fn list_gets_its_new_items_and_keeps_the_comments_of_those_that_stay() {
        let text = "{\"a\": [\n  \"x\",\n  \"y\", // why\n  3\n]}";
        for items in [json!(["y"]), json!(["w", "y", "z"]), json!(["v", "x", "y", "z", "x"])] {
            let wanted = json!({"a": items});
            let updated = update_object(text, &[], wanted.as_object().unwrap()).unwrap();
            assert_eq!(parse(&updated).unwrap(), wanted);
            assert!(updated.contains("// why"), "{updated}");
        }
    }
}
