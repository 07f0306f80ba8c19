//! Looks for a server by name in every configuration file that applies to a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use postern_probe::Target;
use serde_json::Value;

use crate::config::ConfigFile;
use crate::error::{Error, MisplacedServers, Result};
use crate::host::Host;
use crate::location::ConfigLocation;
use crate::warning::Warning;

pub struct FoundServer {
    /// The file that has its entry.
    pub path: PathBuf,
    /// The server as its host would start it.
    pub target: Target,
}

/// Finds the first server called `name`, in the files of `only_host` or else of every host.
pub fn find_server(
    name: &str,
    only_host: Option<&'static Host>,
    folder: &Path,
    warnings: &mut Vec<Warning>,
) -> Result<FoundServer> {
    let mut searched = Vec::new();
    let mut first_failure = None;
    for location in ConfigLocation::of_all_hosts(folder)? {
        if only_host.is_some_and(|host| host.id != location.host.id) {
            continue;
        }
        let file = match ConfigFile::read(location) {
            Ok(file) => file,
            // Another host's broken file matters only if the server may be in it.
            Err(error) => {
                first_failure.get_or_insert(error);
                continue;
            }
        };
        if let Some(mut entry) = file.entry_to_run(name) {
            warnings.extend(file.syntax_warning());
            if file.location.host.files.are_merged {
                entry = merged_entry(name, &file.location, folder, warnings)?;
            }
            let target = file.target_of(name, &entry, warnings)?;
            return Ok(FoundServer { path: file.location.path, target });
        }
        searched.push(file);
    }

    for servers in misplaced_servers(&searched) {
        if servers.names.iter().any(|misplaced| misplaced == name) {
            return Err(Error::Misplaced(servers));
        }
        warnings.push(Warning::Misplaced(servers));
    }
    if let Some(error) = first_failure {
        return Err(error);
    }
    let known: BTreeSet<_> = searched.iter().flat_map(ConfigFile::server_names).collect();
    Err(Error::UnknownServer {
        name: name.to_owned(),
        host: only_host,
        known: known.into_iter().collect(),
    })
}

/// Merges the entries called `name` in all the files of the host in whose file one was `found`.
fn merged_entry(
    name: &str,
    found: &ConfigLocation,
    folder: &Path,
    warnings: &mut Vec<Warning>,
) -> Result<Value> {
    let mut merged = Value::Null;
    for location in ConfigLocation::layers(found.host, folder)? {
        let file = ConfigFile::read(location)?;
        let Some(entry) = file.entry_to_run(name) else { continue };
        merge(&mut merged, entry);
        if file.location.path != found.path {
            let path = file.location.path;
            warnings.push(Warning::Merged { host: found.host, name: name.to_owned(), path });
        }
    }
    Ok(merged)
}

/// Lays `upper` over `lower`. Tables are merged key by key, and any other value is replaced.
fn merge(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            for (key, value) in upper {
                merge(lower.entry(key).or_insert(Value::Null), value);
            }
        }
        (lower, upper) => *lower = upper,
    }
}

/// Lists the servers that are under a wrong key. A file that two hosts share counts once.
fn misplaced_servers(files: &[ConfigFile]) -> Vec<MisplacedServers> {
    let mut seen_paths = BTreeSet::new();
    let mut misplaced = Vec::new();
    for file in files {
        if seen_paths.insert(&file.location.path) {
            misplaced.extend(file.misplaced_servers());
        }
    }
    misplaced
}
