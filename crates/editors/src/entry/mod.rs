//! Reads a server's entry as its host would.

mod endpoint;
mod env_file;
mod environment;
mod expansion;
mod fields;
mod program;

use postern_probe::Target;
use serde_json::Value;

use self::fields::ServerEntry;
use crate::fault::EntryFault;
use crate::host::{CommandForm, Host};
use crate::location::ConfigLocation;
use crate::warning::Warning;

pub fn target(
    entry: &Value,
    location: &ConfigLocation,
    warnings: &mut Vec<Warning>,
) -> Result<Target, EntryFault> {
    let host = location.host;
    let fields = ServerEntry::parse(entry, host.format.command_form)
        .map_err(|error| EntryFault::Malformed(error.to_string()))?;
    if lacks_needed_type(entry, host) {
        return Err(EntryFault::NoType);
    }
    if let Some(name) = variable_that_must_be_text(entry, host) {
        return Err(EntryFault::VariableNotText(name.to_owned()));
    }
    if host.format.command_form.variables_key() != "env" && entry.get("env").is_some() {
        warnings.push(Warning::FieldIgnored { host, field: "env" });
    }
    match &fields.command {
        Some(command) => program::read(command, &fields, location, warnings).map(Target::Program),
        None => endpoint::read(&fields, location, warnings).map(Target::Endpoint),
    }
}

/// Returns the path to the first field that is wrong or missing. Its value is left out, since it may be a secret.
pub fn malformed_field(entry: &Value, host: &Host) -> Option<String> {
    if let Err(error) = ServerEntry::parse(entry, host.format.command_form) {
        return Some(error.path().to_string());
    }
    if lacks_needed_type(entry, host) {
        return Some("type".to_owned());
    }
    variable_that_must_be_text(entry, host).map(|name| format!("env.{name}"))
}

/// Returns the name of the first variable in `env` whose value is not text, if the host takes nothing else.
fn variable_that_must_be_text<'a>(entry: &'a Value, host: &Host) -> Option<&'a str> {
    if !host.format.needs_text_in_env {
        return None;
    }
    let (name, _) = entry["env"].as_object()?.iter().find(|(_, value)| !value.is_string())?;
    Some(name)
}

/// Whether the entry has a command or a URL but no `type`, in a form that has no default for it.
fn lacks_needed_type(entry: &Value, host: &Host) -> bool {
    let has_address = entry.get("command").is_some() || entry.get("url").is_some();
    host.format.command_form == CommandForm::OneList && has_address && entry.get("type").is_none()
}
