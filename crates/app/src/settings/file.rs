//! A TOML file of Postern's that the owner may edit too: reading it, and changing it with its comments kept.

use std::io::ErrorKind;
use std::path::PathBuf;

use bytesize::ByteSize;
use postern_editors::update_toml_table;
use postern_system::text_file::{self, FileError, Mark};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::diagnosis::{Diagnosis, Format, diagnose};
use crate::error::{Error, Result};

const VERSION: i64 = 1;
const MAX_FILE_SIZE: ByteSize = ByteSize::mib(16);

pub struct SettingsFile {
    path: PathBuf,
    text: String,
    format: &'static Format,
}

impl SettingsFile {
    /// If there is no file, the result has only its version.
    pub fn read(path: PathBuf, format: &'static Format) -> Result<Self> {
        let text = match text_file::read(&path, MAX_FILE_SIZE, Mark::Decode) {
            Ok(text) => text,
            Err(FileError::Read { source, .. }) if source.kind() == ErrorKind::NotFound => {
                format!("version = {VERSION}\n")
            }
            Err(cause) => {
                let error = Error::from(cause).at_start_up();
                return Err(error.hint("it should be a TOML file, saved as UTF-8"));
            }
        };
        Ok(Self { path, text, format })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let path = self.path.display();
        if let Some(version) = self.version()
            && version > VERSION
        {
            return Err(Error::usage(format!("{path} is version {version}, for a newer Postern"))
                .hint("upgrade Postern"));
        }
        toml::from_str(&self.text).map_err(|error| {
            let line =
                text_file::line_number(&self.text, error.span().map_or(0, |span| span.start));
            let quoted = self.text.lines().nth(line - 1).unwrap_or_default().trim();
            let Diagnosis { message, hint } = diagnose::<T>(&error, self.format);
            Error::usage(format!("{path}, line {line}: {message}\n{quoted}")).hint(hint)
        })
    }

    fn version(&self) -> Option<i64> {
        self.text.parse::<toml::Table>().ok()?.get("version")?.as_integer()
    }

    /// Sets each of `fields`, an object, that is not null or an empty list: those stand for flags that weren't given.
    pub fn set(&mut self, table: &str, fields: &Value) -> Result<()> {
        let mut updated = self.fields_of(table);
        for (key, value) in fields.as_object().into_iter().flatten() {
            let is_given = !value.is_null() && !value.as_array().is_some_and(Vec::is_empty);
            if is_given {
                updated.insert(key.clone(), value.clone());
            }
        }
        self.update(table, &updated)
    }

    pub fn remove(&mut self, table: &str, key: &str) -> Result<()> {
        let mut updated = self.fields_of(table);
        updated.shift_remove(key);
        self.update(table, &updated)
    }

    /// A file that can't be parsed has no fields here, and is refused by [`Self::update`].
    fn fields_of(&self, table: &str) -> Map<String, Value> {
        let root: Value = toml::from_str(&self.text).unwrap_or_default();
        root[table].as_object().cloned().unwrap_or_default()
    }

    fn update(&mut self, table: &str, fields: &Map<String, Value>) -> Result<()> {
        self.text = update_toml_table(&self.text, &[table], fields).ok_or_else(|| {
            Error::failed(format!("cannot change [{table}] in {} safely", self.path.display()))
                .hint("write that table under a header of its own, with one key on each line")
        })?;
        Ok(())
    }

    /// Writes the file as UTF-8, and only if it is still a `T`.
    pub fn write<T: DeserializeOwned>(&self) -> Result<()> {
        self.parse::<T>()?;
        Ok(text_file::write(&self.path, &self.text)?)
    }
}
