//! A server's entry as it is being written, in its host's own form.

use postern_probe::Object;
use serde_json::Value;

use super::client::Client;
use super::variables::references;
use crate::error::{Error, Result};

/// The fields, of any host, that say which server is reached and what it is given.
const SERVER_FIELDS: [&str; 19] = [
    "type",
    "command",
    "args",
    "cwd",
    "env",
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
    "oauth",
    "oauth_resource",
    "scopes",
];

pub struct NewEntry {
    client: Client,
    fields: Object,
}

impl NewEntry {
    pub fn new(client: Client, old: Option<&Value>) -> Self {
        Self { client, fields: old.and_then(Value::as_object).cloned().unwrap_or_default() }
    }

    /// The field of that name, or `null`.
    pub fn field(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }

    pub fn finish(self) -> Object {
        self.fields
    }

    /// One server's credentials must never reach the next. Time limits and lists of tools stay.
    pub fn forget_server(&mut self) {
        self.fields.retain(|name, _| !SERVER_FIELDS.contains(&name.as_str()));
    }

    pub fn has_command(&self, command: &str, args: &[String]) -> bool {
        let old_args = self.field("args").as_array().map_or(&[][..], Vec::as_slice);
        self.field("command") == command && old_args == args
    }

    pub fn has_url(&self, url: &str) -> bool {
        let url = self.client.translate(url);
        url.is_some_and(|url| ["url", "httpUrl"].into_iter().any(|field| *self.field(field) == url))
    }

    pub fn set_command(&mut self, command: String, args: Vec<String>) {
        if self.client == Client::Vscode {
            self.set("type", "stdio");
        }
        self.set("command", command);
        self.set("args", args);
    }

    pub fn set_url(&mut self, url: &str) -> Result<()> {
        if self.client == Client::ClaudeDesktop {
            return Err(Error::usage("Claude Desktop's file takes only commands, not URLs").hint(
                "add a public server in the app, under Settings > Connectors\n\
                 or install a command that bridges to the URL, as in `-- npx mcp-remote URL`",
            ));
        }
        let url = self.translate(url, "the URL")?;
        if matches!(self.client, Client::Vscode | Client::ClaudeCode) {
            self.set("type", "http");
        }
        // Older versions of Gemini CLI take `url` to mean HTTP+SSE.
        let field = if self.client == Client::Gemini { "httpUrl" } else { "url" };
        self.fields.retain(|name, _| name != "url" || name == field);
        self.set(field, url);
        Ok(())
    }

    /// Has the host pass on the variable `name` from its own environment.
    pub fn forward(&mut self, name: &str) -> Result<()> {
        if self.client == Client::Codex {
            let mut forwarded = self.field("env_vars").as_array().cloned().unwrap_or_default();
            if forwarded.iter().all(|it| it != name && it["name"] != name) {
                forwarded.push(name.into());
            }
            self.set("env_vars", forwarded);
            self.remove_within("env", |key| key == name);
            return Ok(());
        }
        let reference = self.client.reference(name).ok_or_else(|| {
            Error::usage(format!("{} cannot forward {name} by name", self.client.title()))
                .hint(format!("give its value, as -e {name}=VALUE"))
        })?;
        self.set_within("env", name, reference);
        Ok(())
    }

    pub fn set_variable(&mut self, name: &str, value: &str) -> Result<()> {
        if only_variable(value) == Some(name) {
            return self.forward(name);
        }
        self.set_within("env", name, self.translate(value, &format!("the value of {name}"))?);
        Ok(())
    }

    pub fn set_header(&mut self, name: &str, value: &str) -> Result<()> {
        let what = format!("the {name} header");
        let is_authorization = name.eq_ignore_ascii_case("authorization");
        let bearer = value.strip_prefix("Bearer ").filter(|_| is_authorization);
        let (table, value) =
            match (self.client, bearer.and_then(only_variable), only_variable(value)) {
                (Client::Codex, Some(variable), _) => (None, variable.to_owned()),
                (Client::Codex, _, Some(variable)) => {
                    (Some("env_http_headers"), variable.to_owned())
                }
                (Client::Codex, ..) => (Some("http_headers"), self.translate(value, &what)?),
                _ => (Some("headers"), self.translate(value, &what)?),
            };
        match table {
            Some(table) => self.set_within(table, name, value),
            None => self.set("bearer_token_env_var", value),
        }
        // The entry may have had this header in another form, or with other capitals.
        for other in ["headers", "http_headers", "env_http_headers"] {
            self.remove_within(other, |key| {
                key.eq_ignore_ascii_case(name) && (Some(other), key) != (table, name)
            });
        }
        if is_authorization && table.is_some() {
            self.fields.shift_remove("bearer_token_env_var");
        }
        Ok(())
    }

    fn translate(&self, text: &str, what: &str) -> Result<String> {
        self.client.translate(text).ok_or_else(|| {
            let title = self.client.title();
            Error::usage(format!("{title} cannot fill in a variable within {what}")).hint(
                match self.client {
                    Client::Codex => {
                        "write the value out, or use --token-env VAR, -H 'NAME: ${VAR}' or -e VAR"
                    }
                    _ => "write the value out",
                },
            )
        })
    }

    fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.fields.insert(field.to_owned(), value.into());
    }

    fn set_within(&mut self, field: &str, key: &str, value: String) {
        let mut table = self.field(field).as_object().cloned().unwrap_or_default();
        table.insert(key.to_owned(), value.into());
        self.set(field, table);
    }

    /// A table that this empties goes too.
    fn remove_within(&mut self, field: &str, is_unwanted: impl Fn(&str) -> bool) {
        let Some(Value::Object(table)) = self.fields.get_mut(field) else { return };
        let was_empty = table.is_empty();
        table.retain(|key, _| !is_unwanted(key));
        if table.is_empty() && !was_empty {
            self.fields.shift_remove(field);
        }
    }
}

/// The variable's name, if `text` is one variable and nothing else.
fn only_variable(text: &str) -> Option<&str> {
    references(text).find(|(written, _)| *written == text).map(|(_, name)| name)
}
