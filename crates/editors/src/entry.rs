//! Reads a server's entry as its host would. The hosts' fields don't clash, so one type covers them all.

use std::collections::BTreeMap;
use std::env;

use postern_probe::{Endpoint, Program, Target};
use serde::Deserialize;
use serde_json::Value;

use crate::env_file;
use crate::fault::EntryFault;
use crate::location::ConfigLocation;
use crate::variables::VariableSyntax;
use crate::warning::Warning;

type Result<T> = std::result::Result<T, EntryFault>;

/// What a host that starts servers in a bare environment still passes on.
const BASIC_VARIABLES: [&str; 14] = [
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "USER",
    "APPDATA",
    "LOCALAPPDATA",
    "PATHEXT",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an entry with a `command` or a `url`")]
struct ServerEntry {
    r#type: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    cwd: Option<String>,
    /// VS Code takes numbers too, and `null` for a variable to leave out.
    env: BTreeMap<String, Value>,
    env_vars: Vec<ListedVariable>,
    #[serde(rename = "envFile")]
    env_file: Option<String>,
    url: Option<String>,
    #[serde(rename = "httpUrl")]
    http_url: Option<String>,
    #[serde(alias = "http_headers")]
    headers: BTreeMap<String, String>,
    env_http_headers: BTreeMap<String, String>,
    bearer_token_env_var: Option<String>,
}

/// An item of `env_vars`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a variable's name, or a table with `name` and `source`")]
enum ListedVariable {
    Name(String),
    Table { name: String, source: Option<String> },
}

pub fn target(
    entry: &Value,
    location: &ConfigLocation,
    warnings: &mut Vec<Warning>,
) -> Result<Target> {
    let entry: ServerEntry = serde_path_to_error::deserialize(entry)
        .map_err(|error| EntryFault::Malformed(error.to_string()))?;
    match &entry.command {
        Some(command) => entry.program(command, location, warnings).map(Target::Program),
        None => entry.endpoint(location, warnings).map(Target::Endpoint),
    }
}

/// Returns the path to the first field of the wrong type. Its value is left out, since it may be a secret.
pub fn malformed_field(entry: &Value) -> Option<String> {
    let error = serde_path_to_error::deserialize::<_, ServerEntry>(entry).err()?;
    Some(error.path().to_string())
}

impl ServerEntry {
    fn program(
        &self,
        command: &str,
        location: &ConfigLocation,
        warnings: &mut Vec<Warning>,
    ) -> Result<Program> {
        let args: Result<Vec<_>> = self.args.iter().map(|arg| expand_word(arg, location)).collect();
        let mut program = Program::new(expand_word(command, location)?, args?);
        let folder = expand_word(self.cwd.as_deref().unwrap_or_default(), location)?;
        program.folder = Some(location.workspace.join(folder));

        if !location.host.passes_environment() {
            program.inherits_env = false;
            let listed = self.listed_local_variables(location, warnings)?;
            for name in BASIC_VARIABLES.into_iter().chain(listed) {
                if let Some(value) = env::var_os(name) {
                    program.env.push((name.into(), value));
                }
            }
        }
        for (name, value) in self.env_file_variables(location, warnings)? {
            if !self.env.contains_key(&name) {
                program.env.push((name.into(), value.into()));
            }
        }
        for (name, value) in &self.env {
            let value = match value {
                Value::Null => continue,
                Value::String(text) => expand_value(text, location)?.text,
                other => other.to_string(),
            };
            program.env.push((name.into(), value.into()));
        }
        Ok(program)
    }

    /// Returns the names in `env_vars` whose values come from this machine.
    fn listed_local_variables(
        &self,
        location: &ConfigLocation,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<&str>> {
        let mut names = Vec::new();
        for variable in &self.env_vars {
            match variable {
                ListedVariable::Name(name) => names.push(name.as_str()),
                ListedVariable::Table { name, source } => match source.as_deref() {
                    None | Some("local") => names.push(name.as_str()),
                    Some("remote") => warnings.push(Warning::RemoteVariable {
                        host: location.host,
                        variable: name.clone(),
                    }),
                    Some(_) => return Err(EntryFault::UnknownSource(name.clone())),
                },
            }
        }
        Ok(names)
    }

    fn env_file_variables(
        &self,
        location: &ConfigLocation,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<(String, String)>> {
        let Some(file) = &self.env_file else { return Ok(Vec::new()) };
        if !location.host.reads_env_file {
            warnings.push(Warning::EnvFileIgnored(location.host));
            return Ok(Vec::new());
        }
        env_file::read(&location.workspace.join(expand_word(file, location)?), warnings)
    }

    fn endpoint(&self, location: &ConfigLocation, warnings: &mut Vec<Warning>) -> Result<Endpoint> {
        let url = self.http_url.as_ref().or(self.url.as_ref()).ok_or(EntryFault::NoAddress)?;
        if self.r#type.as_deref() == Some("sse") {
            return Err(EntryFault::UsesSse);
        }
        let url = expand_value(url, location)?.text;
        let mut endpoint = Endpoint::new(&url).map_err(EntryFault::Malformed)?;
        let mut set_header = |name: &str, value: &str| {
            endpoint.set_header(name, value).map_err(EntryFault::Malformed)
        };

        for (name, value) in &self.headers {
            let value = expand_value(value, location)?;
            if let Some(variable) = value.unset_variable
                && matches!(value.text.trim(), "" | "Bearer")
            {
                warnings.push(Warning::EmptyHeader { header: name.clone(), variable });
            }
            set_header(name, &value.text)?;
        }
        for (name, variable) in &self.env_http_headers {
            if let Ok(value) = env::var(variable) {
                set_header(name, &value)?;
            }
        }
        if let Some(variable) = &self.bearer_token_env_var {
            let token =
                env::var(variable).map_err(|_| EntryFault::UnsetVariable(variable.clone()))?;
            set_header("authorization", &format!("Bearer {token}"))?;
        }
        Ok(endpoint)
    }
}

/// Replaces the variables in a word of the command, or in a path.
fn expand_word(text: &str, location: &ConfigLocation) -> Result<String> {
    location.host.variables.expand(text, &location.workspace, |name| env::var(name).ok())
}

struct ExpandedValue {
    text: String,
    /// The last of its variables that had no value.
    unset_variable: Option<String>,
}

/// Replaces the variables in a URL, a header or a variable's value.
fn expand_value(text: &str, location: &ConfigLocation) -> Result<ExpandedValue> {
    let syntax = location.host.variables;
    let mut unset_variable = None;
    let text = syntax.expand(text, &location.workspace, |name| {
        if let Ok(value) = env::var(name) {
            return Some(value);
        }
        unset_variable = Some(name.to_owned());
        // In this syntax an unset variable stays as it is written in a command, but is emptied in a value.
        if syntax == VariableSyntax::Shell { Some(String::new()) } else { None }
    })?;
    Ok(ExpandedValue { text, unset_variable })
}
