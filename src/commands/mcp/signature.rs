//! A parameter on one line, as `mcp list` and a server's form show it.

use postern_probe::Parameter;
use postern_text::escape;
use serde_json::Value;

/// Formats a parameter as in `limit?: integer = 10  How many.`, where `?` marks what may be left out.
pub fn describe(parameter: &Parameter) -> String {
    let optional_mark = if parameter.required { "" } else { "?" };
    let mut signature =
        format!("{}{optional_mark}: {}", parameter.name, describe_values(parameter));
    if let Some(default) = parameter.default {
        signature += &format!(" = {default}");
    }
    escape(&signature) + &summary(parameter.description)
}

/// Says what a parameter takes, as in `"red" | "green"` or `string[] | null`.
fn describe_values(parameter: &Parameter) -> String {
    if !parameter.choices.is_empty() {
        return as_json(&parameter.choices).join(" | ");
    }
    if parameter.types.is_empty() {
        return "any".to_owned();
    }
    let mut alternatives = Vec::new();
    for &name in &parameter.types {
        alternatives.push(if name == "array" {
            describe_array(parameter)
        } else {
            name.to_owned()
        });
    }
    alternatives.join(" | ")
}

fn describe_array(parameter: &Parameter) -> String {
    let items = if parameter.item_choices.is_empty() {
        parameter.item_types.iter().map(ToString::to_string).collect()
    } else {
        as_json(&parameter.item_choices)
    };
    match items.as_slice() {
        [] => "array".to_owned(),
        [item] => format!("{item}[]"),
        _ => format!("({})[]", items.join(" | ")),
    }
}

fn as_json(values: &[&Value]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

/// Returns the first line of a description, set off from what comes before it.
pub fn summary(description: &str) -> String {
    match description.trim().lines().next() {
        Some(line) => format!("  {}", escape(line)),
        None => String::new(),
    }
}
