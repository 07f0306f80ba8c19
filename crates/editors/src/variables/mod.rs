//! The ways in which hosts write a variable within a value.

mod opencode;

use std::path::{MAIN_SEPARATOR_STR, Path};

pub use self::opencode::{anchor_files, has_placeholder};
use crate::fault::EntryFault;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VariableSyntax {
    /// `${env:X}`, and the editor's own, such as `${workspaceFolder}`.
    Editor,
    /// `${X}`, which must be set, and `${X:-default}`.
    ClaudeCode,
    /// `$X`, `${X}` and `${X:-default}`.
    Gemini,
    /// As Gemini's, but a default is only for a variable that is unset, and not for an empty one.
    Copilot,
    /// `{env:X}`, and `{file:PATH}` for a file's text.
    OpenCode,
    /// Every value is plain text.
    None,
}

impl VariableSyntax {
    /// Returns the value that stands for `variable` and nothing else.
    pub fn whole_value(self, variable: &str) -> Option<String> {
        match self {
            Self::Gemini => Some(format!("${variable}")),
            _ => self.within_text(variable),
        }
    }

    /// Returns what stands for `variable` where other text may follow.
    pub fn within_text(self, variable: &str) -> Option<String> {
        match self {
            Self::Editor => Some(format!("${{env:{variable}}}")),
            // If the variable is unset and has no default, Claude Code refuses the whole file, and Copilot passes on its name.
            Self::ClaudeCode | Self::Copilot => Some(format!("${{{variable}:-}}")),
            Self::Gemini => Some(format!("${{{variable}}}")),
            Self::OpenCode => Some(format!("{{env:{variable}}}")),
            Self::None => None,
        }
    }

    /// Whether a variable with this value would spoil the file that refers to it. OpenCode fills variables in before it
    /// parses the JSON.
    pub fn is_broken_by(self, value: &str) -> bool {
        let needs_escape = |character: char| matches!(character, '"' | '\\' | '\0'..='\x1f');
        self == Self::OpenCode && value.contains(needs_escape)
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
        if self == Self::OpenCode {
            return opencode::expand(text, environment);
        }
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
        if !matches!(self, Self::Gemini | Self::Copilot) {
            return None;
        }
        let end = text.find(|character| !is_name_character(character));
        Some(text.split_at(end.unwrap_or(text.len())))
    }

    /// Returns what the host puts in place of `${name}`, or `None` if it leaves that as it is written.
    fn value_of(
        self,
        name: &str,
        workspace: &Path,
        mut environment: impl FnMut(&str) -> Option<String>,
    ) -> Result<Option<String>, EntryFault> {
        match self {
            Self::None | Self::OpenCode => return Ok(None),
            Self::Editor => return editor_variable(name, workspace, environment),
            Self::ClaudeCode | Self::Gemini | Self::Copilot => {}
        }
        if let Some((variable, default)) = name.split_once(":-") {
            return Ok(match environment(variable) {
                Some(value) if !value.is_empty() || self == Self::Copilot => Some(value),
                _ => Some(default.to_owned()),
            });
        }
        match environment(name) {
            None if self == Self::ClaudeCode => Err(EntryFault::UnsetVariable(name.to_owned())),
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
        "input" | "config" | "command" => return Err(EntryFault::OnlyHostKnows(name.to_owned())),
        "workspaceFolder" | "workspaceRoot" | "cwd" => Some(workspace.display().to_string()),
        "workspaceFolderBasename" => workspace.file_name().map(|name| name.display().to_string()),
        "userHome" => postern_system::folders::home().ok().map(|home| home.display().to_string()),
        "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.to_owned()),
        _ => None,
    })
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_name_character)
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::VariableSyntax::{ClaudeCode, Copilot, Editor, Gemini, OpenCode};
    use super::*;

    fn expanded(syntax: VariableSyntax, text: &str) -> Result<String, String> {
        let environment = |name: &str| match name {
            "SET" => Some("${SET}é".to_owned()),
            "EMPTY" => Some(String::new()),
            _ => None,
        };
        syntax.expand(text, Path::new("/top/app"), environment).map_err(|fault| fault.to_string())
    }

    #[test]
    fn each_syntax_expands_its_own_forms_once_and_leaves_the_others() {
        for (syntax, text, expected) in [
            (Editor, "${workspaceFolder}/${env:SET}${env:UNSET}", "/top/app/${SET}é"),
            (Editor, "${workspaceFolderBasename} $SET ${SET} ${ $", "app $SET ${SET} ${ $"),
            (ClaudeCode, "${SET} ${UNSET:-a} ${SET:-a} $SET", "${SET}é a ${SET}é $SET"),
            (Gemini, "$SET/${SET}/$UNSET/$", "${SET}é/${SET}é/$UNSET/$"),
            (Gemini, "${EMPTY:-a}", "a"),
            (Copilot, "$SET/${UNSET}/${UNSET:-a}/${EMPTY:-a}", "${SET}é/${UNSET}/a/"),
            (OpenCode, "{env:SET}/{env:UNSET}/${SET}/{env:}/{env:", "${SET}é//${SET}/{env:}/{env:"),
            (VariableSyntax::None, "${SET} $SET ${env:SET}", "${SET} $SET ${env:SET}"),
        ] {
            assert_eq!(expanded(syntax, text).unwrap(), expected);
        }
    }

    #[test]
    fn variable_with_no_value_is_named() {
        assert_eq!(expanded(ClaudeCode, "${UNSET}").unwrap_err(), "UNSET is not set");
        assert!(expanded(Editor, "${input:key}").unwrap_err().contains("${input:key}"));
    }
}
