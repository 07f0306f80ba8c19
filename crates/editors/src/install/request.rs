//! What the user asks to have installed, and the entry that comes of it.

use std::collections::BTreeSet;

use super::builtin::BuiltinServer;
use super::command::{self, Command};
use super::http::HttpServer;
use super::installation::Installation;
use super::new_entry::NewEntry;
use super::obstacles;
use super::references::references;
use super::secrets;
use crate::config::ConfigFile;
use crate::error::{Error, Input, Result};
use crate::location::ConfigLocation;
use crate::variables::is_variable_name;
use crate::warning::Warning;

/// A request to add one server. Its values are as the user typed them, and are checked here, where no error quotes a
/// token that was given by mistake.
pub struct InstallRequest {
    /// The entry's name.
    pub name: String,
    pub server: Server,
    /// Each is `NAME=VALUE`, or a `NAME` for the host to forward.
    pub variables: Vec<String>,
    /// Whether to start the entry afresh, even if another server has its name.
    pub replaces: bool,
    pub may_write_secret: bool,
    /// Whether to write relative paths as they were typed.
    pub is_verbatim: bool,
}

pub enum Server {
    Builtin(BuiltinServer),
    Http(HttpServer),
    /// A program and its arguments.
    Command(Vec<String>),
}

impl InstallRequest {
    /// Works out the new file, and writes nothing.
    pub fn plan(&self, old: ConfigFile, warnings: &mut Vec<Warning>) -> Result<Installation> {
        // This comes first, so that no later message can quote a secret.
        self.refuse_secrets(&old.location)?;
        let mut entry = NewEntry::new(old.location.host, old.entry(&self.name));
        if self.replaces {
            entry.forget_server();
        } else if old.entry(&self.name).is_some() && !self.is_same_server(&entry, &old.location)? {
            return Err(Error::NameTaken {
                name: self.name.clone(),
                path: old.location.path,
                by_builtin: matches!(self.server, Server::Builtin(_)),
            });
        }
        match &self.server {
            Server::Builtin(server) => server.fill(&mut entry, &old.location)?,
            Server::Http(server) => server.fill(&mut entry, warnings)?,
            Server::Command(words) => {
                let command = Command::new(words, &old.location, self.is_verbatim)?;
                command.warn(&self.variables, warnings);
                command.fill(&mut entry);
            }
        }
        self.set_variables(&mut entry, &old.location, warnings)?;
        for name in self.variables_from_host() {
            warnings.extend(obstacles::for_variable(name, old.location.host));
        }
        if let Server::Builtin(server) = &self.server {
            warnings.extend(server.limit_of_host(&entry, &old.location));
        }
        let new = old.with_entry(&self.name, entry.finish())?;
        warnings.extend(new.misplaced_servers().into_iter().map(Warning::Misplaced));
        warnings.extend(obstacles::servers_hidden_from_other_hosts(&new));
        Ok(Installation { name: self.name.clone(), old, new })
    }

    /// Returns the variables that this request takes from the host's environment.
    pub fn variables_from_host(&self) -> Vec<&str> {
        let mut names = BTreeSet::from_iter(self.variables_given_by_name());
        for (_, text) in self.values() {
            names.extend(references(text).map(|reference| reference.variable));
        }
        names.into_iter().collect()
    }

    fn variables_given_by_name(&self) -> Vec<&str> {
        let forwarded = self.variables.iter().filter(|variable| !variable.contains('='));
        let mut names: Vec<_> = forwarded.map(String::as_str).collect();
        if let Server::Http(server) = &self.server {
            names.extend(server.token_variable.as_deref());
        }
        names
    }

    /// Returns the URL, the headers and the variables, each with a name that gives none of its text away.
    fn values(&self) -> Vec<(Input, &str)> {
        let mut values = Vec::new();
        if let Server::Http(server) = &self.server {
            values.push((Input::Url, server.url.as_str()));
            for (index, header) in server.headers.iter().enumerate() {
                values.push((Input::HeaderNumber(index + 1), header.as_str()));
            }
        }
        for (index, variable) in self.variables.iter().enumerate() {
            values.push((Input::VariableNumber(index + 1), variable.as_str()));
        }
        values
    }

    fn command_words(&self) -> &[String] {
        match &self.server {
            Server::Command(words) => words,
            Server::Builtin(_) | Server::Http(_) => &[],
        }
    }

    fn refuse_secrets(&self, location: &ConfigLocation) -> Result<()> {
        for name in self.variables_given_by_name() {
            if !is_variable_name(name) || secrets::is_value_in_place_of_name(name) {
                return Err(Error::ValueInPlaceOfName);
            }
        }
        let host = location.host;
        let is_for_url = matches!(self.server, Server::Http(_));
        if self.values().iter().any(|(_, text)| secrets::has_postern_token(text))
            || self.command_words().iter().any(|word| secrets::has_postern_token(word))
        {
            return Err(Error::PosternToken { host, is_for_url });
        }
        match self.first_likely_secret() {
            Some(input) if !self.may_write_secret => Err(Error::LikelySecret {
                input,
                path: location.path.clone(),
                may_be_committed: location.is_project,
                host,
                is_for_url,
            }),
            _ => Ok(()),
        }
    }

    fn first_likely_secret(&self) -> Option<Input> {
        for (input, text) in self.values() {
            if secrets::is_in_value(text) {
                return Some(input);
            }
        }
        let index = secrets::position_in_command(self.command_words())?;
        Some(Input::CommandWord(index + 1))
    }

    /// Whether `entry` is for the requested server. If so, it keeps whatever this request doesn't set.
    fn is_same_server(&self, entry: &NewEntry, location: &ConfigLocation) -> Result<bool> {
        Ok(match &self.server {
            Server::Builtin(server) => server.is_run_by(entry),
            Server::Http(server) => entry.has_url(&server.url),
            Server::Command(words) => {
                Command::new(words, location, self.is_verbatim)?.is_run_by(entry)
            }
        })
    }

    fn set_variables(
        &self,
        entry: &mut NewEntry,
        location: &ConfigLocation,
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        for variable in &self.variables {
            let Some((name, value)) = variable.split_once('=') else {
                entry.forward(variable)?;
                continue;
            };
            if !is_variable_name(name) {
                return Err(Error::MalformedVariable);
            }
            warnings
                .extend(entry.dollar_warning_for_value(Input::Variable(name.to_owned()), value));
            if command::is_plainly_relative(value) && !self.is_verbatim {
                entry.set_variable(name, &command::rewrite_if_path(value, location)?)?;
            } else {
                entry.set_variable(name, value)?;
            }
        }
        Ok(())
    }
}
