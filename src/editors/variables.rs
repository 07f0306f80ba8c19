//! Each host's way to write a variable in its configuration.

use std::path::{MAIN_SEPARATOR_STR, Path};

use super::client::Client;

impl Client {
    /// How to pass on an environment variable by name, where the host has a way to write that in a value.
    pub(super) fn reference(self, variable: &str) -> Option<String> {
        match self {
            Self::Vscode | Self::Cursor => Some(format!("${{env:{variable}}}")),
            // With no default, Claude Code refuses the whole file when the variable is unset.
            Self::ClaudeCode => Some(format!("${{{variable}:-}}")),
            Self::Gemini => Some(format!("${variable}")),
            Self::ClaudeDesktop | Self::Codex => None,
        }
    }

    /// `text` with each of its [`references`] in the host's form. `None` if it has one, and the host has no such form.
    pub(super) fn translate(self, text: &str) -> Option<String> {
        references(text).try_fold(text.to_owned(), |text, (written, name)| {
            let reference = match self {
                // Without braces, a letter that follows would become part of the name.
                Self::Gemini => format!("${{{name}}}"),
                _ => self.reference(name)?,
            };
            Some(text.replace(written, &reference))
        })
    }

    /// Whether the host would replace some part of `text`.
    pub fn expands(self, text: &str) -> bool {
        expand(text, self, Path::new("/folder"), |_| Some(String::new())).as_deref() != Ok(text)
    }
}

/// Each `${NAME}` or `${env:NAME}` in a value from the command line: as it is written, and its name.
pub fn references(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices("${").filter_map(|(start, _)| {
        let written = &text[start..=start + text[start..].find('}')?];
        let inside = &written[2..written.len() - 1];
        let name = inside.strip_prefix("env:").unwrap_or(inside);
        let is_built_in = Client::Vscode.expands(written) && name == inside;
        (is_variable_name(name) && !is_built_in).then_some((written, name))
    })
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|it: char| !it.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

/// Replaces the variables that `client` knows. A value is never read again for more.
pub fn expand(
    mut text: &str,
    client: Client,
    workspace: &Path,
    mut environment: impl FnMut(&str) -> Option<String>,
) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once('$') {
        expanded += before;
        let (name, rest) = split_name(after, client).unwrap_or(("", after));
        let value = match client {
            _ if name.is_empty() => None,
            Client::Vscode | Client::Cursor => editor_variable(name, workspace, &mut environment)?,
            Client::ClaudeCode | Client::Gemini => match (name.split_once(":-"), environment(name))
            {
                (Some((name, default)), _) => {
                    environment(name).filter(|it| !it.is_empty()).or(Some(default.into()))
                }
                (None, None) if client == Client::ClaudeCode => {
                    return Err(format!("{name} is not set"));
                }
                (None, value) => value,
            },
            Client::ClaudeDesktop | Client::Codex => None,
        };
        text = if value.is_some() { rest } else { after };
        expanded += value.as_deref().unwrap_or("$");
    }
    Ok(expanded + text)
}

/// The name that follows a `$`, and the text after it.
fn split_name(text: &str, client: Client) -> Option<(&str, &str)> {
    match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}'),
        None if client == Client::Gemini => {
            let end = text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_');
            Some(text.split_at(end.unwrap_or(text.len())))
        }
        None => None,
    }
}

/// `None` for a name that means nothing to the editor, which leaves it for the server's shell.
fn editor_variable(
    name: &str,
    workspace: &Path,
    mut environment: impl FnMut(&str) -> Option<String>,
) -> Result<Option<String>, String> {
    Ok(match name.split_once(':').unwrap_or((name, "")) {
        ("env", variable) => Some(environment(variable).unwrap_or_default()),
        ("input" | "config" | "command", _) => {
            return Err(format!(
                "only the editor can fill in ${{{name}}}; ${{env:NAME}} works in both"
            ));
        }
        ("workspaceFolder" | "workspaceRoot" | "cwd", _) => Some(workspace.display().to_string()),
        ("workspaceFolderBasename", _) => workspace.file_name().map(|it| it.display().to_string()),
        ("userHome", _) => environment("HOME").or_else(|| environment("USERPROFILE")),
        ("pathSeparator" | "/", _) => Some(MAIN_SEPARATOR_STR.to_owned()),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(client: Client, text: &str) -> Result<String, String> {
        expand(text, client, Path::new("/top/app"), |name| {
            (name == "SET").then(|| "${SET}é".into())
        })
    }

    #[test]
    fn each_host_expands_its_own_forms_once_and_leaves_the_others() {
        for (client, text, expected) in [
            (Client::Vscode, "${workspaceFolder}/${env:SET}${env:UNSET}", "/top/app/${SET}é"),
            (Client::Cursor, "${workspaceFolderBasename} $SET ${SET} ${ $", "app $SET ${SET} ${ $"),
            (Client::ClaudeCode, "${SET} ${UNSET:-a} ${SET:-a} $SET", "${SET}é a ${SET}é $SET"),
            (Client::Gemini, "$SET/${SET}/$UNSET/$", "${SET}é/${SET}é/$UNSET/$"),
            (Client::ClaudeDesktop, "${SET} $SET", "${SET} $SET"),
            (Client::Codex, "${env:SET}", "${env:SET}"),
        ] {
            assert_eq!(expanded(client, text).unwrap(), expected);
        }
    }

    #[test]
    fn variable_with_no_value_is_named() {
        assert_eq!(expanded(Client::ClaudeCode, "${UNSET}").unwrap_err(), "UNSET is not set");
        assert!(expanded(Client::Vscode, "${input:key}").unwrap_err().contains("${input:key}"));
    }
}
