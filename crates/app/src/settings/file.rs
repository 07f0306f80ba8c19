//! A TOML file of Postern's that the owner may edit too: reading it, and changing it with its comments kept.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;

use bytesize::ByteSize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::diagnosis::{self, Format};
use crate::error::{Error, Result};
use crate::files::{self, Mark};
use crate::lossless;

const VERSION: i64 = 1;
const FILE_LIMIT: ByteSize = ByteSize::mib(16);

pub struct SettingsFile {
    path: PathBuf,
    text: String,
    format: &'static Format,
}

impl SettingsFile {
    /// If there is no file, it has only its version.
    pub fn read(path: PathBuf, format: &'static Format) -> Result<Self> {
        let text = match File::open(&path)
            .and_then(|it| files::read_from(it, FILE_LIMIT, Mark::Decode))
        {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => format!("version = {VERSION}\n"),
            Err(error) => {
                return Err(Error::usage(format!("cannot read {}", path.display()))
                    .because(&error)
                    .hint("it should be a TOML file, saved as UTF-8"));
            }
        };
        Ok(Self { path, text, format })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let (text, path) = (&self.text, self.path.display());
        let version =
            text.parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer());
        if let Some(version) = version.filter(|version| *version > VERSION) {
            return Err(Error::usage(format!("{path} is version {version}, for a newer Postern"))
                .hint("upgrade Postern"));
        }
        toml::from_str(text).map_err(|error| {
            let line = text
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|byte| *byte == b'\n')
                .count();
            let (message, hint) = diagnosis::explain::<T>(text, &error, self.format);
            let quoted = text.lines().nth(line).unwrap_or_default().trim();
            Error::usage(format!("{path}, line {}: {message}\n{quoted}", line + 1)).hint(hint)
        })
    }

    /// Sets each of `fields`, an object, that is not null or an empty list: those stand for flags that weren't given.
    pub fn set(&mut self, table: &str, fields: &Value) -> Result<()> {
        let mut fields = fields.as_object().cloned().unwrap_or_default();
        fields.retain(|_, value| ![json!(null), json!([])].contains(value));
        let edited = lossless::set(&self.text, &[table], &fields);
        self.take(edited, table, |it| fields.iter().all(|(key, value)| it[key] == *value))
    }

    pub fn remove(&mut self, table: &str, key: &str) -> Result<()> {
        self.take(lossless::remove(&self.text, &[table], key), table, |it| it[key].is_null())
    }

    fn take(
        &mut self,
        edited: Option<String>,
        table: &str,
        is_right: impl Fn(&Value) -> bool,
    ) -> Result<()> {
        let is_sound =
            |text: &String| toml::from_str::<Value>(text).is_ok_and(|it| is_right(&it[table]));
        self.text = edited.filter(is_sound).ok_or_else(|| {
            Error::failed(format!("cannot change [{table}] in {} safely", self.path.display()))
                .hint("write that table under a header of its own, with one key on each line")
        })?;
        Ok(())
    }

    /// It is written as UTF-8, and only if it is still a `T`.
    pub fn write<T: DeserializeOwned>(&self) -> Result<()> {
        self.parse::<T>()?;
        files::write(&self.path, &self.text)
    }
}
