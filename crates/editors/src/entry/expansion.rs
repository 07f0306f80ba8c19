//! Fills in the variables in one value of an entry, from Postern's own environment.

use crate::fault::EntryFault;
use crate::location::ConfigLocation;
use crate::variables::VariableSyntax;

/// Replaces the variables in a word of the command, or in a path.
pub fn expand_word(text: &str, location: &ConfigLocation) -> Result<String, EntryFault> {
    let host = location.host;
    host.format.variables.expand(text, &location.workspace, |name| host.variable(name))
}

pub struct ExpandedValue {
    pub text: String,
    /// The last of its variables that had no value.
    pub unset_variable: Option<String>,
}

/// Replaces the variables in a URL, a header or a variable's value.
pub fn expand_value(text: &str, location: &ConfigLocation) -> Result<ExpandedValue, EntryFault> {
    let syntax = location.host.format.variables;
    let mut unset_variable = None;
    let text = syntax.expand(text, &location.workspace, |name| {
        if let Some(value) = location.host.variable(name) {
            return Some(value);
        }
        unset_variable = Some(name.to_owned());
        // In this syntax an unset variable stays as it is written in a command, but is emptied in a value.
        if syntax == VariableSyntax::Gemini { Some(String::new()) } else { None }
    })?;
    Ok(ExpandedValue { text, unset_variable })
}
