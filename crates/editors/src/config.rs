//! One host's configuration file: read, changed in memory, and replaced in one step.

use std::path::Path;

use bytesize::ByteSize;
use postern_probe::{Object, Target};
use postern_system::text_file::{self, Mark};
use serde_json::Value;

use crate::entry;
use crate::error::{Error, MisplacedServers, Result};
use crate::location::ConfigLocation;
use crate::syntax::Syntax;
use crate::warning::Warning;

const MAX_FILE_SIZE: ByteSize = ByteSize::mib(16);
/// Where the hosts keep their servers, and the usual slips. A dot leads into a table.
const LIKELY_SERVERS_KEYS: [&str; 5] =
    ["servers", "mcpServers", "mcp_servers", "mcp-servers", "mcp.servers"];

pub struct ConfigFile {
    pub location: ConfigLocation,
    /// Empty if there is no file yet.
    pub text: String,
    /// The whole file, parsed.
    pub(crate) root: Value,
}

impl ConfigFile {
    pub fn read(location: ConfigLocation) -> Result<Self> {
        let text = read_if_present(&location.path)?;
        Self::parse(location, text)
    }

    fn parse(location: ConfigLocation, text: String) -> Result<Self> {
        match location.host.syntax.parse(&text, location.host.servers_key) {
            Ok(root) => Ok(Self { location, text, root }),
            Err(fault) => Err(Error::Unparsable { path: location.path, fault }),
        }
    }

    fn table_at(&self, dotted_key: &str) -> Option<&Object> {
        dotted_key.split('.').fold(&self.root, |table, key| &table[key]).as_object()
    }

    /// Returns the entries that the host reads.
    fn servers(&self) -> Option<&Object> {
        self.table_at(self.location.host.servers_key)
    }

    pub(crate) fn server_names(&self) -> impl Iterator<Item = String> {
        self.servers().into_iter().flat_map(Object::keys).cloned()
    }

    pub fn entry(&self, name: &str) -> Option<&Value> {
        self.servers()?.get(name)
    }

    /// Says why the host would refuse this file's syntax, although Postern can read it.
    pub(crate) fn syntax_warning(&self) -> Option<Warning> {
        let host = self.location.host;
        let Syntax::Json(dialect) = host.syntax else { return None };
        let fault = dialect.first_fault(&self.text)?;
        let path = self.location.path.clone();
        Some(Warning::StricterHost { host, expected: dialect.description(), path, fault })
    }

    /// Finds an entry of the wrong shape, if the host would refuse the whole file for one.
    pub(crate) fn malformed_entry_warning(&self) -> Option<Warning> {
        let host = self.location.host;
        if host.skips_malformed_entries {
            return None;
        }
        for (name, entry) in self.servers()? {
            if let Some(field) = entry::malformed_field(entry) {
                let path = self.location.path.clone();
                return Some(Warning::MalformedEntry { host, name: name.clone(), path, field });
            }
        }
        None
    }

    pub(crate) fn misplaced_servers(&self) -> Vec<MisplacedServers> {
        let host = self.location.host;
        let mut misplaced = Vec::new();
        for key in LIKELY_SERVERS_KEYS {
            if key != host.servers_key
                && let Some(entries) = self.table_at(key)
                && !entries.is_empty()
            {
                misplaced.push(MisplacedServers {
                    path: self.location.path.clone(),
                    names: entries.keys().cloned().collect(),
                    host_title: host.title,
                    found_key: key,
                    servers_key: host.servers_key,
                });
            }
        }
        misplaced
    }

    /// Returns the server of one of this file's entries, as its host would start it.
    pub(crate) fn target_of(
        &self,
        name: &str,
        entry: &Value,
        warnings: &mut Vec<Warning>,
    ) -> Result<Target> {
        entry::target(entry, &self.location, warnings).map_err(|fault| Error::UnusableEntry {
            name: name.to_owned(),
            path: self.location.path.clone(),
            fault,
        })
    }

    /// Returns this configuration with `entry` as the server `name`. The file is not touched.
    pub(crate) fn with_entry(&self, name: &str, entry: Object) -> Result<Self> {
        let host = self.location.host;
        let unsafe_edit = || Error::UnsafeEdit {
            name: name.to_owned(),
            path: self.location.path.clone(),
            servers_key: host.servers_key,
        };
        let text = host.syntax.update(&self.text, &[host.servers_key, name], &entry);
        let text = text.ok_or_else(unsafe_edit)?;
        // Reading it back catches any layout that the edit gets wrong, such as a key that appears twice.
        let changed = Self::parse(self.location.clone(), text).map_err(|_| unsafe_edit())?;
        let mut expected = self.servers().cloned().unwrap_or_default();
        expected.insert(name.to_owned(), entry.into());
        if changed.servers() != Some(&expected) {
            return Err(unsafe_edit());
        }
        Ok(changed)
    }

    /// Writes this over `original`, unless the file has been changed since that was read.
    pub(crate) fn replace(&self, original: &Self) -> Result<()> {
        let path = &self.location.path;
        if read_if_present(path)? != original.text {
            return Err(Error::ChangedMeanwhile(path.clone()));
        }
        if self.location.is_project {
            text_file::write(path, &self.text)?;
        } else {
            // The user's own file is where secrets go when a host can't forward them.
            text_file::write_private(path, &self.text)?;
        }
        Ok(())
    }
}

fn read_if_present(path: &Path) -> Result<String> {
    if let Ok(false) = path.try_exists() {
        return Ok(String::new());
    }
    Ok(text_file::read(path, MAX_FILE_SIZE, Mark::Keep)?)
}
