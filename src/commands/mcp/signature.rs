//! A parameter on one line, as `mcp list` and a server's form show it.

use postern_probe::Parameter;
use postern_text::escape;
use serde_json::Value;

/// Writes a parameter as in `limit?: integer = 10  How many.`, where `?` marks what may be left out.
pub fn describe(parameter: &Parameter) -> String {
    let items =
        alternatives(&parameter.item_choices, parameter.item_types.iter().map(ToString::to_string));
    let types = parameter.types.iter().map(|kind| match (*kind, items.as_slice()) {
        ("array", [item]) => format!("{item}[]"),
        ("array", [_, ..]) => format!("({})[]", items.join(" | ")),
        _ => (*kind).to_owned(),
    });
    let forms = alternatives(&parameter.choices, types);
    let signature = format!(
        "{}{}: {}{}",
        parameter.name,
        if parameter.required { "" } else { "?" },
        if forms.is_empty() { "any".to_owned() } else { forms.join(" | ") },
        parameter.default.map(|value| format!(" = {value}")).unwrap_or_default(),
    );
    escape(&signature) + &summary(parameter.description)
}

fn alternatives(choices: &[&Value], types: impl Iterator<Item = String>) -> Vec<String> {
    if choices.is_empty() {
        types.collect()
    } else {
        choices.iter().map(ToString::to_string).collect()
    }
}

/// Returns the first line of a description, set off from what comes before it.
pub fn summary(description: &str) -> String {
    description.trim().lines().next().map(|line| format!("  {}", escape(line))).unwrap_or_default()
}
