//! One host's configuration file: read, changed in memory, and replaced in one step.

use std::path::Path;

use bytesize::ByteSize;
use postern_probe::{Object, Target};
use postern_text::some_of;
use serde_json::Value;

use super::client::Client;
use super::place::Place;
use super::{edit, entry};
use crate::environment;
use crate::error::{Error, Result};
use crate::text::{self, Mark};

const SIZE_LIMIT: ByteSize = ByteSize::mib(16);
/// Where the hosts keep their servers, and the usual slips. A dot leads into a table.
const SECTIONS: [&str; 5] = ["servers", "mcpServers", "mcp_servers", "mcp-servers", "mcp.servers"];

pub struct Config {
    pub place: Place,
    /// Empty if there is no file yet.
    pub text: String,
    /// The whole file, parsed.
    pub root: Value,
}

impl Config {
    pub fn read(place: Place) -> Result<Self> {
        let text = read_if_present(&place.path)?;
        Self::parse(place, text)
    }

    fn parse(place: Place, text: String) -> Result<Self> {
        let root = edit::parse(place.client, &text).map_err(|fault| {
            Error::failed(format!("cannot parse {}\n{fault}", place.path.display()))
                .hint("mend that line, and try again; the file was not changed")
        })?;
        Ok(Self { place, text, root: root.into() })
    }

    /// The entries under one of the [`SECTIONS`].
    fn section(&self, section: &str) -> Option<&Object> {
        section.split('.').fold(&self.root, |it, key| &it[key]).as_object()
    }

    /// The entries that the host reads.
    fn servers(&self) -> Option<&Object> {
        self.section(self.place.client.section())
    }

    /// Why the host would refuse this file, although Postern can read it.
    pub fn host_fault(&self) -> Option<Error> {
        let Place { client, path, .. } = &self.place;
        let fault = edit::host_fault(*client, &self.text)?;
        let form = match client {
            Client::Gemini => "JSON, with or without comments",
            _ => "plain JSON",
        };
        let (title, path) = (client.title(), path.display());
        Some(
            Error::failed(format!("{title} expects {form}, and {path} is not that\n{fault}"))
                .hint(format!("remove that, or {title} may load none of the file's servers")),
        )
    }

    /// An entry of the wrong shape. The editors skip such an entry, but the other hosts check the file as a whole.
    pub fn malformed_entry(&self) -> Option<Error> {
        let Place { client, path, .. } = &self.place;
        let mut entries =
            self.servers()?.iter().filter(|_| !matches!(client, Client::Vscode | Client::Cursor));
        let (name, field) =
            entries.find_map(|(name, it)| Some((name, entry::malformed_field(it)?)))?;
        let message = format!(
            "the entry {name} in {} has the wrong type of value at `{field}`",
            path.display()
        );
        Some(
            Error::failed(message).hint(format!(
                "mend that, or {} may load none of the file's servers",
                client.title()
            )),
        )
    }

    /// A message for each key that holds servers where the host doesn't look, with those servers.
    pub fn misplaced(&self) -> impl Iterator<Item = (Error, &Object)> {
        let Place { client, path, .. } = &self.place;
        let (title, right, path) = (client.title(), client.section(), path.display());
        let others = SECTIONS.into_iter().filter(move |section| *section != right);
        let found = others.filter_map(|section| Some((section, self.section(section)?)));
        found.filter(|(_, entries)| !entries.is_empty()).map(move |(wrong, entries)| {
            let names = some_of(entries.keys());
            let message =
                format!("{path} has {names} under `{wrong}`, but {title} reads only `{right}`");
            (
                Error::failed(message).hint(format!("move what `{wrong}` holds to `{right}`")),
                entries,
            )
        })
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.servers().into_iter().flat_map(Object::keys).cloned()
    }

    pub fn entry(&self, name: &str) -> Option<&Value> {
        self.servers()?.get(name)
    }

    /// The server as its host would start it.
    pub fn target(&self, name: &str) -> Result<Target> {
        self.read_entry(name, self.entry(name).unwrap_or(&Value::Null))
    }

    /// As [`Self::target`], without the variables that the editor would ask for, since most servers start without them.
    pub fn trial(&self, name: &str) -> Result<Target> {
        let mut entry = self.entry(name).cloned().unwrap_or_default();
        if let Some(Value::Object(env)) = entry.get_mut("env") {
            env.retain(|_, value| value.as_str().is_none_or(|text| !text.contains("${input:")));
        }
        let mut target = self.read_entry(name, &entry)?;
        if let (Target::Program(program), Client::ClaudeDesktop) = (&mut target, self.place.client)
        {
            // It knows no project, so a server that starts only in this one must not pass.
            program.folder = environment::home().ok().filter(|home| home.is_dir());
        }
        Ok(target)
    }

    fn read_entry(&self, name: &str, entry: &Value) -> Result<Target> {
        entry::target(entry, self.place.client, &self.place.workspace).map_err(|fault| {
            Error::failed(format!("cannot use {name} in {}\n{fault}", self.place.path.display()))
                .hint("mend the entry or the environment, or give the server as --url URL or -- COMMAND")
        })
    }

    /// This configuration with `entry` as the server `name`. The file is not touched.
    pub fn with(&self, name: &str, entry: Object) -> Result<Self> {
        let old = self.entry(name).and_then(Value::as_object);
        let text = if old == Some(&entry) {
            Some(self.text.clone())
        } else {
            edit::set(self.place.client, &self.text, name, old.unwrap_or(&Object::new()), &entry)
        };
        let mut expected = self.servers().cloned().unwrap_or_default();
        expected.insert(name.to_owned(), entry.into());
        // Reading it back catches any layout that the edit gets wrong, such as a key that appears twice.
        text.and_then(|text| Self::parse(self.place.clone(), text).ok())
            .filter(|changed| changed.servers() == Some(&expected))
            .ok_or_else(|| {
                Error::failed(format!("cannot add {name} to {} safely", self.place.path.display()))
                    .hint(format!(
                        "see that `{}` and `{name}` each appear once; the file was not changed",
                        self.place.client.section()
                    ))
            })
    }

    /// Writes this over `original`, unless the file has been changed since that was read.
    pub fn replace(&self, original: &Self) -> Result<()> {
        let path = self.place.path.display();
        if read_if_present(&self.place.path)? != original.text {
            return Err(
                Error::failed(format!("{path} was changed meanwhile")).hint("run this again")
            );
        }
        #[cfg(unix)]
        if !self.place.is_project && self.place.path.symlink_metadata().is_err() {
            create_private(&self.place.path)
                .map_err(|cause| Error::failed(format!("cannot write {path}")).because(&cause))?;
        }
        text::write(&self.place.path, &self.text)
    }
}

/// The user's own file is where secrets go when a host can't forward them.
#[cfg(unix)]
fn create_private(path: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::OpenOptionsExt;
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::File::options().write(true).create_new(true).mode(0o600).open(path).map(drop)
}

fn read_if_present(path: &Path) -> Result<String> {
    if path.try_exists().is_ok_and(|exists| !exists) {
        Ok(String::new())
    } else {
        text::read(path, SIZE_LIMIT, Mark::Keep)
    }
}
