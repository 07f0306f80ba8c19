//! The one way in which users give Postern a variable within a value, whatever the host: `${NAME}` or `${env:NAME}`.

use crate::variables::{VariableSyntax, is_variable_name};

/// A `${NAME}` or `${env:NAME}` in a value that the user gave.
pub struct Reference<'a> {
    pub written: &'a str,
    pub variable: &'a str,
}

pub fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    text.match_indices("${").filter_map(|(start, _)| reference_at_start(&text[start..]))
}

fn reference_at_start(text: &str) -> Option<Reference<'_>> {
    let end = text.find('}')?;
    let written = &text[..=end];
    let inside = &text["${".len()..end];
    let variable = match inside.strip_prefix("env:") {
        Some(variable) => variable,
        // It is one of an editor's own, such as `${workspaceFolder}`.
        None if VariableSyntax::Editor.would_expand(written) => return None,
        None => inside,
    };
    if is_variable_name(variable) { Some(Reference { written, variable }) } else { None }
}

/// Returns the variable's name, if `text` is one reference and nothing else.
pub fn sole_reference(text: &str) -> Option<&str> {
    let reference = references(text).find(|reference| reference.written == text)?;
    Some(reference.variable)
}

pub fn replace_references(text: &str, filler: &str) -> String {
    let mut replaced = text.to_owned();
    for reference in references(text) {
        replaced = replaced.replace(reference.written, filler);
    }
    replaced
}

/// Rewrites the references in `text` in a host's syntax. `None` if it has one, and the syntax has no variables.
pub fn translate(text: &str, syntax: VariableSyntax) -> Option<String> {
    let mut translated = text.to_owned();
    for Reference { written, variable } in references(text) {
        translated = translated.replace(written, &syntax.within_text(variable)?);
    }
    Some(translated)
}
