//! The whole environment that a host gives a server: what it passes on, then the `envFile`, then the entry's own variables.

use std::env;
use std::ffi::{OsStr, OsString};

use serde_json::Value;

use super::env_file;
use super::expansion::{expand_value, expand_word};
use super::fields::{ListedVariable, ServerEntry};
use crate::fault::EntryFault;
use crate::host::Host;
use crate::location::ConfigLocation;
use crate::variables::is_variable_name;
use crate::warning::Warning;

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
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// Returns each variable's name and value.
pub fn read(
    entry: &ServerEntry,
    location: &ConfigLocation,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(OsString, OsString)>, EntryFault> {
    let host = location.host;
    let mut environment = passed_on(entry, host, warnings)?;
    for (name, value) in env_file_variables(entry, location, warnings)? {
        environment.set(&name, value.into());
    }
    for (name, value) in &entry.env {
        let Some(value) = value_of(value, location)? else {
            // Only VS Code documents `null`. Other hosts are taken to mean the same by it.
            environment.remove(name);
            continue;
        };
        if host.launch.appends_path && name.eq_ignore_ascii_case("PATH") {
            environment.append_folders(name, &value);
        } else {
            environment.set(name, value.into());
        }
    }
    Ok(environment.variables)
}

/// Returns the variables that the server gets from the host's own environment.
fn passed_on(
    entry: &ServerEntry,
    host: &'static Host,
    warnings: &mut Vec<Warning>,
) -> Result<Environment, EntryFault> {
    if host.passes_environment() {
        let mut environment = Environment { variables: env::vars_os().collect() };
        for name in host.launch.withheld_variables {
            environment.remove(name);
        }
        return Ok(environment);
    }
    let mut environment = Environment { variables: Vec::new() };
    let listed = listed_local_variables(entry, host, warnings)?;
    for name in BASIC_VARIABLES.into_iter().chain(listed) {
        if let Some(value) = env::var_os(name) {
            environment.set(name, value);
        }
    }
    Ok(environment)
}

/// Returns the names in `env_vars` whose values come from this machine.
fn listed_local_variables<'a>(
    entry: &'a ServerEntry,
    host: &'static Host,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<&'a str>, EntryFault> {
    let mut names = Vec::new();
    for variable in &entry.env_vars {
        match variable {
            ListedVariable::Name(name) => names.push(name.as_str()),
            ListedVariable::Table { name, source } => match source.as_deref() {
                None | Some("local") => names.push(name.as_str()),
                Some("remote") => {
                    warnings.push(Warning::RemoteVariable { host, variable: name.clone() });
                }
                Some(_) => return Err(EntryFault::UnknownSource(name.clone())),
            },
        }
    }
    Ok(names)
}

fn env_file_variables(
    entry: &ServerEntry,
    location: &ConfigLocation,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(String, String)>, EntryFault> {
    let Some(file) = &entry.env_file else { return Ok(Vec::new()) };
    if !location.host.launch.reads_env_file {
        warnings.push(Warning::FieldIgnored { host: location.host, field: "envFile" });
        return Ok(Vec::new());
    }
    env_file::read(&location.workspace.join(expand_word(file, location)?), warnings)
}

/// Returns the text of one of the entry's own variables, or `None` if the entry unsets it.
fn value_of(value: &Value, location: &ConfigLocation) -> Result<Option<String>, EntryFault> {
    let text = match value {
        Value::Null => return Ok(None),
        Value::String(text) => text,
        other => return Ok(Some(other.to_string())),
    };
    if location.host.launch.fills_in_bare_names
        && is_variable_name(text)
        && let Some(named_value) = location.host.variable(text)
    {
        return Ok(Some(named_value));
    }
    Ok(Some(expand_value(text, location)?.text))
}

struct Environment {
    variables: Vec<(OsString, OsString)>,
}

impl Environment {
    fn set(&mut self, name: &str, value: OsString) {
        self.remove(name);
        self.variables.push((name.into(), value));
    }

    /// Unsets a variable, and returns the value that it had.
    fn remove(&mut self, name: &str) -> Option<OsString> {
        let index = self.variables.iter().position(|(other, _)| is_same_name(other, name))?;
        let (_, value) = self.variables.remove(index);
        Some(value)
    }

    fn append_folders(&mut self, name: &str, folders: &str) {
        let mut joined = self.remove(name).unwrap_or_default();
        if !joined.is_empty() {
            joined.push(PATH_SEPARATOR);
        }
        joined.push(folders);
        self.set(name, joined);
    }
}

fn is_same_name(first: &OsStr, second: &str) -> bool {
    if cfg!(windows) { first.eq_ignore_ascii_case(second) } else { first == second }
}
