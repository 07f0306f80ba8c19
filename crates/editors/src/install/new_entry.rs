//! A server's entry as it is being written, in its host's own form.

use postern_probe::Object;
use serde_json::Value;

use super::references::{self, replace_references, sole_reference};
use crate::error::{Error, Input, Result};
use crate::host::{CommandForm, Forwarding, Host, UrlKeys};
use crate::variables::VariableSyntax;
use crate::warning::Warning;

/// The fields, of any host, that say which server is reached and what it is given.
const SERVER_FIELDS: [&str; 18] = [
    "type",
    "command",
    "args",
    "cwd",
    "env",
    "environment",
    "env_vars",
    "envFile",
    "url",
    "httpUrl",
    "headers",
    "headersHelper",
    "http_headers",
    "env_http_headers",
    "bearer_token",
    "bearer_token_env_var",
    "auth",
    "scopes",
];
/// Hosts also have several such fields for OAuth, whose names all start like this.
const OAUTH_PREFIX: &str = "oauth";
const HEADER_TABLES: [&str; 3] = ["headers", "http_headers", "env_http_headers"];

pub struct NewEntry {
    host: &'static Host,
    fields: Object,
}

impl NewEntry {
    pub fn new(host: &'static Host, old: Option<&Value>) -> Self {
        Self { host, fields: old.and_then(Value::as_object).cloned().unwrap_or_default() }
    }

    pub fn finish(self) -> Object {
        self.fields
    }

    /// Removes all that belongs to the old server, so that its credentials never reach the next. Time limits and lists of
    /// tools stay.
    pub fn forget_server(&mut self) {
        self.fields.retain(|name, _| {
            !SERVER_FIELDS.contains(&name.as_str()) && !name.starts_with(OAUTH_PREFIX)
        });
    }

    pub fn args(&self) -> Vec<&str> {
        self.arg_values().iter().filter_map(Value::as_str).collect()
    }

    fn arg_values(&self) -> &[Value] {
        match self.host.format.command_form {
            CommandForm::ProgramAndArgs => self.list("args"),
            CommandForm::OneList => self.list("command").get(1..).unwrap_or_default(),
        }
    }

    /// Whether the entry runs exactly these words.
    pub fn has_command(&self, words: &[String]) -> bool {
        let Some((program, args)) = words.split_first() else { return false };
        match self.host.format.command_form {
            CommandForm::ProgramAndArgs => {
                self.field("command") == program && self.list("args") == args
            }
            CommandForm::OneList => self.list("command") == words,
        }
    }

    pub fn has_url(&self, url: &str) -> bool {
        let Some(url) = references::translate(url, self.host.format.variables) else {
            return false;
        };
        *self.field("url") == url || *self.field("httpUrl") == url
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.field(self.variables_key()).get(name).is_some()
    }

    pub fn set_command(&mut self, program: String, args: Vec<String>) {
        if let Some(entry_type) = self.host.format.command_type {
            self.set("type", entry_type);
        }
        match self.host.format.command_form {
            CommandForm::ProgramAndArgs => {
                self.set("command", program);
                self.set("args", args);
            }
            CommandForm::OneList => self.set("command", [vec![program], args].concat()),
        }
    }

    pub fn set_url(&mut self, url: &str) -> Result<()> {
        let keys = self.url_keys()?;
        let url = self.translate(url, Input::Url)?;
        if let Some(entry_type) = keys.entry_type {
            self.set("type", entry_type);
        }
        if keys.url != "url" {
            self.fields.shift_remove("url");
        }
        self.set(keys.url, url);
        Ok(())
    }

    /// Has the host pass on the variable `name` from its own environment.
    pub fn forward(&mut self, name: &str) -> Result<()> {
        if self.host.forwarding == Forwarding::ByList {
            let mut listed = self.list("env_vars").to_vec();
            if !listed.iter().any(|variable| variable == name || variable["name"] == name) {
                listed.push(name.into());
            }
            self.set("env_vars", listed);
            self.remove_within("env", |key| key == name);
            return Ok(());
        }
        let Some(reference) = self.host.format.variables.whole_value(name) else {
            return Err(Error::CannotForward { host: self.host, variable: name.to_owned() });
        };
        self.set_within(self.variables_key(), name, reference);
        Ok(())
    }

    pub fn set_variable(&mut self, name: &str, value: &str) -> Result<()> {
        if sole_reference(value) == Some(name) {
            return self.forward(name);
        }
        let value = self.translate(value, Input::Variable(name.to_owned()))?;
        self.set_within(self.variables_key(), name, value);
        Ok(())
    }

    pub fn set_header(&mut self, name: &str, value: &str) -> Result<()> {
        let is_authorization = name.eq_ignore_ascii_case("authorization");
        let lists_variables = self.host.forwarding == Forwarding::ByList;
        if lists_variables
            && is_authorization
            && let Some(variable) = value.strip_prefix("Bearer ").and_then(sole_reference)
        {
            self.set("bearer_token_env_var", variable);
            self.remove_other_forms_of_header(name, None);
            return Ok(());
        }
        if lists_variables && let Some(variable) = sole_reference(value) {
            self.set_within("env_http_headers", name, variable.to_owned());
            self.remove_other_forms_of_header(name, Some("env_http_headers"));
        } else {
            let table = self.url_keys()?.headers;
            let value = self.translate(value, Input::Header(name.to_owned()))?;
            self.set_within(table, name, value);
            self.remove_other_forms_of_header(name, Some(table));
        }
        if is_authorization {
            self.fields.shift_remove("bearer_token_env_var");
        }
        Ok(())
    }

    /// As [`dollar_warning`], for a value whose references Postern rewrites in the host's own form.
    pub fn dollar_warning_for_value(&self, input: Input, value: &str) -> Option<Warning> {
        dollar_warning(self.host, input, &replace_references(value, ""))
    }

    /// Removes a header from the other tables, and wherever it has other capitals.
    fn remove_other_forms_of_header(&mut self, name: &str, kept_in: Option<&str>) {
        for table in HEADER_TABLES {
            self.remove_within(table, |key| {
                let is_kept = kept_in == Some(table) && key == name;
                key.eq_ignore_ascii_case(name) && !is_kept
            });
        }
    }

    fn url_keys(&self) -> Result<&'static UrlKeys> {
        self.host.format.url_keys.as_ref().ok_or(Error::UrlsUnsupported(self.host))
    }

    fn translate(&self, text: &str, input: Input) -> Result<String> {
        references::translate(text, self.host.format.variables)
            .ok_or(Error::CannotFillIn { host: self.host, input })
    }

    fn variables_key(&self) -> &'static str {
        self.host.format.command_form.variables_key()
    }

    /// Returns the field of that name, or `null`.
    fn field(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }

    /// Returns the items of the field of that name, or none if it is not a list.
    fn list(&self, name: &str) -> &[Value] {
        self.field(name).as_array().map(Vec::as_slice).unwrap_or_default()
    }

    fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.fields.insert(field.to_owned(), value.into());
    }

    fn set_within(&mut self, field: &str, key: &str, value: String) {
        let mut table = self.field(field).as_object().cloned().unwrap_or_default();
        table.insert(key.to_owned(), value.into());
        self.set(field, table);
    }

    /// Removes keys from one of the entry's tables, and the table too if that empties it.
    fn remove_within(&mut self, field: &str, is_unwanted: impl Fn(&str) -> bool) {
        let Some(Value::Object(table)) = self.fields.get_mut(field) else { return };
        let was_empty = table.is_empty();
        table.retain(|key, _| !is_unwanted(key));
        if table.is_empty() && !was_empty {
            self.fields.shift_remove(field);
        }
    }
}

/// Warns of a `$` in `text`, which is written as it was typed. No host has a way to escape one.
pub fn dollar_warning(host: &'static Host, input: Input, text: &str) -> Option<Warning> {
    let syntax = host.format.variables;
    if syntax == VariableSyntax::OpenCode {
        // Its own forms have no `$`, so the `${env:X}` of other hosts would leave one before the value.
        return if text.contains("${") {
            Some(Warning::DollarUnknown { host, input })
        } else {
            None
        };
    }
    if syntax.would_expand(text) {
        // The editors' forms, such as `${env:X}`, are never typed by accident.
        if syntax == VariableSyntax::Editor {
            return None;
        }
        return Some(Warning::DollarReplaced { host, input });
    }
    if text.contains("${") {
        return Some(Warning::DollarKept { host, input });
    }
    None
}
