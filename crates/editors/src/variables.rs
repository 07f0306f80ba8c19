//! The ways in which hosts write a variable within a value, and the one way in which users give them to Postern.

use std::path::{MAIN_SEPARATOR_STR, Path};

use crate::fault::EntryFault;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VariableSyntax {
    /// `${env:X}`, and the editor's own, such as `${workspaceFolder}`.
    Editor,
    /// `${X}`, which must be set, and `${X:-default}`.
    Braces,
    /// `$X`, `${X}` and `${X:-default}`.
    Shell,
    /// Every value is plain text.
    None,
}

/// A `${NAME}` or `${env:NAME}` in a value that the user gave.
pub struct Reference<'a> {
    pub written: &'a str,
    pub variable: &'a str,
}

impl VariableSyntax {
    /// Returns the value that stands for `variable` and nothing else.
    pub fn whole_value(self, variable: &str) -> Option<String> {
        match self {
            Self::Shell => Some(format!("${variable}")),
            _ => self.within_text(variable),
        }
    }

    /// Returns what stands for `variable` where other text may follow.
    fn within_text(self, variable: &str) -> Option<String> {
        match self {
            Self::Editor => Some(format!("${{env:{variable}}}")),
            // With no default, the host refuses the whole file when the variable is unset.
            Self::Braces => Some(format!("${{{variable}:-}}")),
            Self::Shell => Some(format!("${{{variable}}}")),
            Self::None => None,
        }
    }

    /// Rewrites the [`references`] in `text` in this syntax. `None` if it has one, and the syntax has no variables.
    pub fn translate(self, text: &str) -> Option<String> {
        let mut translated = text.to_owned();
        for Reference { written, variable } in references(text) {
            translated = translated.replace(written, &self.within_text(variable)?);
        }
        Some(translated)
    }

    /// Whether a host would replace some part of `text`.
    pub fn would_expand(self, text: &str) -> bool {
        match self.expand(text, Path::new("/folder"), |_| Some(String::new())) {
            Ok(expanded) => expanded != text,
            Err(_) => true,
        }
    }

    /// Replaces the variables in `text`. A value is never read again for more.
    pub fn expand(
        self,
        text: &str,
        workspace: &Path,
        mut environment: impl FnMut(&str) -> Option<String>,
    ) -> Result<String, EntryFault> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after_dollar)) = rest.split_once('$') {
            expanded += before;
            if let Some((name, after_name)) = self.split_name(after_dollar)
                && !name.is_empty()
                && let Some(value) = self.value_of(name, workspace, &mut environment)?
            {
                expanded += &value;
                rest = after_name;
            } else {
                expanded.push('$');
                rest = after_dollar;
            }
        }
        Ok(expanded + rest)
    }

    /// Splits what follows a `$` into the name and the text after it.
    fn split_name(self, text: &str) -> Option<(&str, &str)> {
        if let Some(braced) = text.strip_prefix('{') {
            return braced.split_once('}');
        }
        if self != Self::Shell {
            return None;
        }
        let end = text.find(|character| !is_name_character(character));
        Some(text.split_at(end.unwrap_or(text.len())))
    }

    /// `None` for a name that the host leaves as it is written.
    fn value_of(
        self,
        name: &str,
        workspace: &Path,
        mut environment: impl FnMut(&str) -> Option<String>,
    ) -> Result<Option<String>, EntryFault> {
        match self {
            Self::None => return Ok(None),
            Self::Editor => return editor_variable(name, workspace, environment),
            Self::Braces | Self::Shell => {}
        }
        if let Some((variable, default)) = name.split_once(":-") {
            let value = environment(variable).filter(|value| !value.is_empty());
            return Ok(Some(value.unwrap_or_else(|| default.to_owned())));
        }
        match environment(name) {
            None if self == Self::Braces => Err(EntryFault::UnsetVariable(name.to_owned())),
            value => Ok(value),
        }
    }
}

fn editor_variable(
    name: &str,
    workspace: &Path,
    mut environment: impl FnMut(&str) -> Option<String>,
) -> Result<Option<String>, EntryFault> {
    let (kind, argument) = name.split_once(':').unwrap_or((name, ""));
    Ok(match kind {
        "env" => Some(environment(argument).unwrap_or_default()),
        "input" | "config" | "command" => return Err(EntryFault::OnlyEditorKnows(name.to_owned())),
        "workspaceFolder" | "workspaceRoot" | "cwd" => Some(workspace.display().to_string()),
        "workspaceFolderBasename" => workspace.file_name().map(|name| name.display().to_string()),
        "userHome" => postern_system::folders::home().ok().map(|home| home.display().to_string()),
        "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.to_owned()),
        _ => None,
    })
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

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_name_character)
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::VariableSyntax::{Braces, Editor, Shell};
    use super::*;

    fn expanded(syntax: VariableSyntax, text: &str) -> Result<String, String> {
        let environment = |name: &str| if name == "SET" { Some("${SET}é".into()) } else { None };
        syntax.expand(text, Path::new("/top/app"), environment).map_err(|fault| fault.to_string())
    }

    #[test]
    fn each_syntax_expands_its_own_forms_once_and_leaves_the_others() {
        for (syntax, text, expected) in [
            (Editor, "${workspaceFolder}/${env:SET}${env:UNSET}", "/top/app/${SET}é"),
            (Editor, "${workspaceFolderBasename} $SET ${SET} ${ $", "app $SET ${SET} ${ $"),
            (Braces, "${SET} ${UNSET:-a} ${SET:-a} $SET", "${SET}é a ${SET}é $SET"),
            (Shell, "$SET/${SET}/$UNSET/$", "${SET}é/${SET}é/$UNSET/$"),
            (VariableSyntax::None, "${SET} $SET ${env:SET}", "${SET} $SET ${env:SET}"),
        ] {
            assert_eq!(expanded(syntax, text).unwrap(), expected);
        }
    }

    #[test]
    fn variable_with_no_value_is_named() {
        assert_eq!(expanded(Braces, "${UNSET}").unwrap_err(), "UNSET is not set");
        assert!(expanded(Editor, "${input:key}").unwrap_err().contains("${input:key}"));
    }
}
