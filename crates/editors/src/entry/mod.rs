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
    if host.format.command_form.variables_key() != "env" && entry.get("env").is_some() {
        warnings.push(Warning::FieldIgnored { host, field: "env" });
    }
    match &fields.command {
        Some(command) => program::read(command, &fields, location, warnings).map(Target::Program),
        None => endpoint::read(&fields, location, warnings).map(Target::Endpoint),
    }
}

/// Returns the path to the first field of the wrong type. Its value is left out, since it may be a secret.
pub fn malformed_field(entry: &Value, host: &Host) -> Option<String> {
    if let Err(error) = ServerEntry::parse(entry, host.format.command_form) {
        return Some(error.path().to_string());
    }
    if lacks_needed_type(entry, host) { Some("type".to_owned()) } else { None }
}

/// Whether the entry has a command or a URL but no `type`, in a form that has no default for it.
fn lacks_needed_type(entry: &Value, host: &Host) -> bool {
    let has_address = entry.get("command").is_some() || entry.get("url").is_some();
    host.format.command_form == CommandForm::OneList && has_address && entry.get("type").is_none()
}
