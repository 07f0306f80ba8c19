//! Looks for a server by name in every configuration file that applies to a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use postern_probe::Target;

use crate::config::ConfigFile;
use crate::error::{Error, Result};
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
    for location in ConfigLocation::all(folder)? {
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
        if let Some(entry) = file.entry(name) {
            warnings.extend(file.syntax_warning());
            let target = file.target_of(name, entry, warnings)?;
            return Ok(FoundServer { path: file.location.path, target });
        }
        searched.push(file);
    }

    let mut misplaced: Vec<_> = searched.iter().flat_map(ConfigFile::misplaced_servers).collect();
    let name = name.to_owned();
    if let Some(index) = misplaced.iter().position(|servers| servers.names.contains(&name)) {
        return Err(Error::Misplaced(misplaced.swap_remove(index)));
    }
    warnings.extend(misplaced.into_iter().map(Warning::Misplaced));
    if let Some(error) = first_failure {
        return Err(error);
    }
    let known: BTreeSet<_> = searched.iter().flat_map(ConfigFile::server_names).collect();
    Err(Error::UnknownServer { name, host: only_host, known: known.into_iter().collect() })
}
