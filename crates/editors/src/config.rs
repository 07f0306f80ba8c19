//! One host's configuration file: read, changed in memory, and replaced in one step.

use std::collections::BTreeMap;
use std::path::Path;

use bytesize::ByteSize;
use postern_probe::{Object, Target};
use postern_system::text_file::{self, Mark};
use serde_json::Value;

use crate::entry;
use crate::error::{Error, MisplacedServers, Result};
use crate::host::{Host, OtherLayout};
use crate::location::ConfigLocation;
use crate::syntax::Syntax;
use crate::variables::{VariableSyntax, anchor_files};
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
    /// Reads the file that the server `name` belongs in. Of several, that is the one which has it already.
    pub fn for_install(
        host: &'static Host,
        folder: &Path,
        wants_project: bool,
        name: &str,
    ) -> Result<Self> {
        let mut usual_file = None;
        for location in ConfigLocation::for_install(host, folder, wants_project)? {
            let file = Self::read(location)?;
            if file.entry(name).is_some() {
                return Ok(file);
            }
            usual_file.get_or_insert(file);
        }
        usual_file.ok_or(Error::NoProjectFile(host))
    }

    pub(crate) fn read(location: ConfigLocation) -> Result<Self> {
        let text = read_if_present(&location.path)?;
        Self::parse(location, text)
    }

    pub(crate) fn parse(location: ConfigLocation, text: String) -> Result<Self> {
        match location.syntax().parse(&text, location.host.format.servers_key) {
            Ok(root) => Ok(Self { location, text, root }),
            Err(fault) => Err(Error::Unparsable { path: location.path, fault }),
        }
    }

    fn table_at(&self, keys: &[&str]) -> Option<&Object> {
        let mut value = &self.root;
        for key in keys {
            value = value.get(key)?;
        }
        value.as_object()
    }

    /// Returns the keys that lead to each table of servers that the host reads in this file. New servers go in the first.
    fn server_tables(&self) -> Vec<Vec<&'static str>> {
        let format = &self.location.host.format;
        let usual = vec![format.servers_key];
        match format.other_layout {
            Some(OtherLayout::TopLevel) if self.has_servers_at_top_level() => vec![Vec::new()],
            Some(OtherLayout::Nested(key))
                if self.is_table_of_entries(&[format.servers_key, key]) =>
            {
                vec![usual, vec![format.servers_key, key]]
            }
            _ => vec![usual],
        }
    }

    fn has_servers_at_top_level(&self) -> bool {
        let has_usual_key = self.root.get(self.location.host.format.servers_key).is_some();
        self.location.is_project && !has_usual_key && self.is_table_of_entries(&[])
    }

    fn is_table_of_entries(&self, keys: &[&str]) -> bool {
        let Some(table) = self.table_at(keys) else { return false };
        table.values().any(|value| value.get("command").is_some() || value.get("url").is_some())
    }

    /// Returns the entries that the host reads, by name.
    fn servers(&self) -> BTreeMap<&str, &Value> {
        let tables = self.server_tables();
        let mut servers = BTreeMap::new();
        for keys in &tables {
            for (name, entry) in self.table_at(keys).into_iter().flatten() {
                let keys_of_entry = [keys.as_slice(), &[name.as_str()]].concat();
                let is_nested_table = tables.contains(&keys_of_entry);
                if !is_nested_table {
                    servers.entry(name.as_str()).or_insert(entry);
                }
            }
        }
        servers
    }

    pub(crate) fn server_names(&self) -> Vec<String> {
        self.servers().into_keys().map(str::to_owned).collect()
    }

    pub fn entry(&self, name: &str) -> Option<&Value> {
        self.servers().get(name).copied()
    }

    /// Returns a copy of an entry that means the same wherever this file is.
    pub(crate) fn entry_to_run(&self, name: &str) -> Option<Value> {
        let mut entry = self.entry(name)?.clone();
        if self.location.host.format.variables == VariableSyntax::OpenCode {
            anchor_files(&mut entry, self.location.path.parent()?);
        }
        Some(entry)
    }

    /// Says why the host would refuse this file's syntax, although Postern can read it.
    pub(crate) fn syntax_warning(&self) -> Option<Warning> {
        let host = self.location.host;
        let Syntax::Json(dialect) = self.location.syntax() else { return None };
        let fault = dialect.first_fault(&self.text)?;
        let path = self.location.path.clone();
        Some(Warning::StricterHost { host, expected: dialect.description(), path, fault })
    }

    /// Finds an entry of the wrong shape, if the host would refuse the whole file for one.
    pub(crate) fn malformed_entry_warning(&self) -> Option<Warning> {
        let host = self.location.host;
        if host.format.skips_malformed_entries {
            return None;
        }
        for (name, entry) in self.servers() {
            if let Some(field) = entry::malformed_field(entry, host) {
                let path = self.location.path.clone();
                return Some(Warning::MalformedEntry { host, name: name.to_owned(), path, field });
            }
        }
        None
    }

    pub(crate) fn misplaced_servers(&self) -> Vec<MisplacedServers> {
        let host = self.location.host;
        let server_tables = self.server_tables();
        let mut misplaced = Vec::new();
        for dotted_key in LIKELY_SERVERS_KEYS {
            let keys: Vec<_> = dotted_key.split('.').collect();
            if !server_tables.contains(&keys)
                && let Some(entries) = self.table_at(&keys)
                && !entries.is_empty()
            {
                misplaced.push(MisplacedServers {
                    path: self.location.path.clone(),
                    names: entries.keys().cloned().collect(),
                    host_title: host.title,
                    found_key: dotted_key,
                    servers_key: host.format.servers_key,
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
        let unsafe_edit = || Error::UnsafeEdit {
            name: name.to_owned(),
            path: self.location.path.clone(),
            servers_key: self.location.host.format.servers_key,
        };
        let text = self.location.syntax().update(&self.text, &self.keys_of_entry(name), &entry);
        let text = text.ok_or_else(unsafe_edit)?;
        // Reading it back catches any layout that the edit gets wrong, such as a key that appears twice.
        let changed = Self::parse(self.location.clone(), text).map_err(|_| unsafe_edit())?;
        let entry = Value::Object(entry);
        let mut expected = self.servers();
        expected.insert(name, &entry);
        if changed.servers() != expected {
            return Err(unsafe_edit());
        }
        Ok(changed)
    }

    /// Returns the keys that lead to the entry `name`, or to where it would be added.
    fn keys_of_entry<'a>(&self, name: &'a str) -> Vec<&'a str> {
        let tables = self.server_tables();
        let table_with_name = tables
            .iter()
            .find(|keys| self.table_at(keys).is_some_and(|table| table.contains_key(name)));
        let mut keys = table_with_name.unwrap_or(&tables[0]).clone();
        keys.push(name);
        keys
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
