//! What may keep a host from loading or reaching a server, although its entry is right.

use crate::config::ConfigFile;
use crate::host::Host;
use crate::hosts::HOSTS;
use crate::location::ConfigLocation;
use crate::warning::Warning;

/// Returns the first reason why the host may not load the entry `name` of `file` as it is written.
pub fn first(name: &str, file: &ConfigFile) -> Option<Warning> {
    file.syntax_warning()
        .or_else(|| file.malformed_entry_warning())
        .or_else(|| turned_off(name, file))
        .or_else(|| same_name_in_other_file(name, &file.location))
}

fn turned_off(name: &str, file: &ConfigFile) -> Option<Warning> {
    let entry = file.entry(name)?;
    let field = if entry["enabled"] == false {
        "enabled"
    } else if entry["disabled"] == true {
        "disabled"
    } else {
        return None;
    };
    Some(Warning::TurnedOff { name: name.to_owned(), path: file.location.path.clone(), field })
}

/// Finds an entry in another of the host's files that is merged with this one, or comes before it.
fn same_name_in_other_file(name: &str, location: &ConfigLocation) -> Option<Warning> {
    let host = location.host;
    for other in ConfigLocation::layers(host, &location.workspace).ok()? {
        if other.path == location.path {
            continue;
        }
        let Ok(file) = ConfigFile::read(other) else { continue };
        if file.entry(name).is_none() {
            continue;
        }
        let name = name.to_owned();
        let path = file.location.path;
        if host.files.are_merged {
            return Some(Warning::Merged { host, name, path });
        }
        if file.location.is_project {
            return Some(Warning::OverriddenByProject { name, path });
        }
    }
    None
}

/// Says why a variable of the host's environment won't reach an entry that names it.
pub fn for_variable(name: &str, host: &'static Host) -> Option<Warning> {
    let variable = name.to_owned();
    if host.withholds(name) {
        return Some(Warning::VariableWithheld { host, variable });
    }
    if host.format.variables.is_broken_by(&host.variable(name)?) {
        return Some(Warning::VariableBreaksFile { host, variable });
    }
    None
}

/// Finds the servers that another host loads now, and won't once `new` is written. That host would read `new` in place of
/// its present file, or in another layout.
pub fn servers_hidden_from_other_hosts(new: &ConfigFile) -> Vec<Warning> {
    let workspace = &new.location.workspace;
    let mut warnings = Vec::new();
    for host in &HOSTS {
        let first_choice = host.files.project.first().map(|name| workspace.join(name));
        if host.id == new.location.host.id || first_choice.as_ref() != Some(&new.location.path) {
            continue;
        }
        let as_other_host = ConfigLocation { host, ..new.location.clone() };
        let Ok(after) = ConfigFile::parse(as_other_host, new.text.clone()) else { continue };
        for location in ConfigLocation::in_project(host, workspace) {
            let Ok(before) = ConfigFile::read(location) else { continue };
            let mut names = before.server_names();
            names.retain(|name| after.entry(name).is_none());
            if !names.is_empty() {
                warnings.push(Warning::HiddenFromOtherHost {
                    host,
                    names,
                    path: before.location.path,
                    read_path: new.location.path.clone(),
                });
            }
        }
    }
    warnings
}
