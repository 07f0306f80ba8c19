//! Reads a server's entry as its host would. The hosts' fields don't clash, so one type covers them all.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use postern_probe::{Endpoint, Program, Target};
use serde::Deserialize;
use serde_json::Value;

use super::client::Client;
use super::{env_file, variables};
use crate::terminal;

/// What a host that starts servers in a bare environment still passes on.
const BARE_ENVIRONMENT: [&str; 14] = [
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "USER",
    "APPDATA",
    "LOCALAPPDATA",
    "PATHEXT",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an entry with a `command` or a `url`")]
struct Entry {
    r#type: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    cwd: Option<String>,
    /// VS Code takes numbers too, and `null` for a variable to leave out.
    env: BTreeMap<String, Value>,
    env_vars: Vec<Forwarded>,
    #[serde(rename = "envFile")]
    env_file: Option<String>,
    url: Option<String>,
    #[serde(rename = "httpUrl")]
    http_url: Option<String>,
    #[serde(alias = "http_headers")]
    headers: BTreeMap<String, String>,
    env_http_headers: BTreeMap<String, String>,
    bearer_token_env_var: Option<String>,
}

/// An item of Codex's `env_vars`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a variable's name, or a table with `name` and `source`")]
enum Forwarded {
    Name(String),
    Table { name: String, source: Option<String> },
}

pub fn target(entry: &Value, client: Client, workspace: &Path) -> Result<Target, String> {
    let entry: Entry =
        serde_path_to_error::deserialize(entry).map_err(|error| error.to_string())?;
    match &entry.command {
        Some(command) => entry.program(command, client, workspace).map(Target::Program),
        None => entry.endpoint(client, workspace).map(Target::Endpoint),
    }
}

/// The path to the first field of the wrong type. Its value is left out, since it may be a secret.
pub fn malformed_field(entry: &Value) -> Option<String> {
    serde_path_to_error::deserialize::<_, Entry>(entry).err().map(|error| error.path().to_string())
}

impl Entry {
    fn program(&self, command: &str, client: Client, workspace: &Path) -> Result<Program, String> {
        let expand =
            |text: &str| variables::expand(text, client, workspace, |name| env::var(name).ok());
        let args = self.args.iter().map(|arg| expand(arg)).collect::<Result<Vec<_>, _>>()?;
        let mut program = Program::new(expand(command)?, args);
        program.folder = Some(workspace.join(expand(self.cwd.as_deref().unwrap_or_default())?));
        if !client.passes_environment() {
            program.inherits_env = false;
            let names = BARE_ENVIRONMENT.into_iter().chain(self.local_variables()?);
            program.env.extend(names.filter_map(|name| Some((name.into(), env::var_os(name)?))));
        }
        match (&self.env_file, client) {
            (Some(file), Client::Vscode | Client::Cursor) => {
                let mut variables = env_file::read(&workspace.join(expand(file)?))?;
                variables.retain(|(name, _)| !self.env.contains_key(name));
                program.env.extend(variables.iter().map(|(name, it)| (name.into(), it.into())));
            }
            (Some(_), _) => terminal::warn(format_args!(
                "{} does not read `envFile`; put the variables in the entry's `env`",
                client.title()
            )),
            (None, _) => {}
        }
        for (name, value) in self.env.iter().filter(|(_, value)| !value.is_null()) {
            let value = match value.as_str() {
                Some(text) => expand_value(text, client, workspace)?.0,
                None => value.to_string(),
            };
            program.env.push((name.into(), value.into()));
        }
        Ok(program)
    }

    /// The variables that Codex forwards from this machine.
    fn local_variables(&self) -> Result<Vec<&str>, String> {
        let mut names = Vec::new();
        for variable in &self.env_vars {
            let (name, source) = match variable {
                Forwarded::Name(name) => (name, None),
                Forwarded::Table { name, source } => (name, source.as_deref()),
            };
            match source {
                None | Some("local") => names.push(name.as_str()),
                Some("remote") => terminal::warn(format_args!(
                    "{name} is left unset, since Codex takes it from a remote machine"
                )),
                Some(_) => {
                    return Err(format!(
                        "env_vars: the source of {name} must be \"local\" or \"remote\""
                    ));
                }
            }
        }
        Ok(names)
    }

    fn endpoint(&self, client: Client, workspace: &Path) -> Result<Endpoint, String> {
        let url = self.http_url.as_ref().or(self.url.as_ref());
        let url = url.ok_or("it has neither a `command` nor a `url`")?;
        if self.r#type.as_deref() == Some("sse") {
            return Err(
                "it uses HTTP+SSE, and Postern speaks only its successor, Streamable HTTP".into()
            );
        }
        let mut endpoint = Endpoint::new(&expand_value(url, client, workspace)?.0)?;
        for (name, value) in &self.headers {
            let (value, unset) = expand_value(value, client, workspace)?;
            if let (Some(variable), "" | "Bearer") = (unset, value.trim()) {
                terminal::warn(format_args!(
                    "{variable} is not set, so the {name} header lacks its value"
                ));
            }
            endpoint.set_header(name, &value)?;
        }
        for (name, variable) in &self.env_http_headers {
            if let Ok(value) = env::var(variable) {
                endpoint.set_header(name, &value)?;
            }
        }
        if let Some(variable) = &self.bearer_token_env_var {
            let token = env::var(variable).map_err(|_| format!("{variable} is not set"))?;
            endpoint.set_header("authorization", &format!("Bearer {token}"))?;
        }
        Ok(endpoint)
    }
}

/// `text` with its variables replaced, and the last of them that was unset.
fn expand_value(
    text: &str,
    client: Client,
    workspace: &Path,
) -> Result<(String, Option<String>), String> {
    let mut unset = None;
    let expanded = variables::expand(text, client, workspace, |name| {
        env::var(name).ok().or_else(|| {
            unset = Some(name.to_owned());
            // Gemini CLI leaves an unset variable as written in a command, but empties it in a value.
            (client == Client::Gemini).then(String::new)
        })
    })?;
    Ok((expanded, unset))
}
