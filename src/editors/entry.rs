//! Reads a server's entry as its host would. The hosts' fields don't clash, so one type covers them all.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use postern_probe::{Endpoint, Program, Target};
use serde::Deserialize;
use serde_json::Value;

use super::client::Client;
use super::variables;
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
    env_vars: Vec<String>,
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

pub fn target(entry: &Value, client: Client, workspace: &Path) -> Result<Target, String> {
    let entry: Entry =
        serde_path_to_error::deserialize(entry).map_err(|error| error.to_string())?;
    let expand =
        |text: &str| variables::expand(text, client, workspace, |name| env::var(name).ok());
    if let Some(command) = &entry.command {
        let args = entry.args.iter().map(|arg| expand(arg)).collect::<Result<Vec<_>, _>>()?;
        let mut program = Program::new(expand(command)?, args);
        program.folder = Some(workspace.join(expand(entry.cwd.as_deref().unwrap_or_default())?));
        if client.is_global() {
            program.inherits_env = false;
            let names =
                BARE_ENVIRONMENT.into_iter().chain(entry.env_vars.iter().map(String::as_str));
            program.env.extend(names.filter_map(|name| Some((name.into(), env::var_os(name)?))));
        }
        for (name, value) in entry.env.iter().filter(|(_, value)| !value.is_null()) {
            let value = value.as_str().map_or_else(|| Ok(value.to_string()), expand)?;
            program.env.push((name.into(), value.into()));
        }
        if let Some(file) = &entry.env_file {
            terminal::warn(format_args!(
                "envFile is not read; export the variables in {file} first"
            ));
        }
        return Ok(Target::Program(program));
    }
    let url = entry.http_url.or(entry.url).ok_or("it has neither a `command` nor a `url`")?;
    if entry.r#type.is_some_and(|kind| kind == "sse") {
        return Err(
            "it uses HTTP+SSE, and Postern speaks only its successor, Streamable HTTP".into()
        );
    }
    let mut endpoint = Endpoint::new(&expand(&url)?)?;
    for (name, value) in &entry.headers {
        endpoint.set_header(name, &expand(value)?)?;
    }
    for (name, variable) in &entry.env_http_headers {
        if let Ok(value) = env::var(variable) {
            endpoint.set_header(name, &value)?;
        }
    }
    if let Some(variable) = &entry.bearer_token_env_var {
        let token = env::var(variable).map_err(|_| format!("{variable} is not set"))?;
        endpoint.set_header("authorization", &format!("Bearer {token}"))?;
    }
    Ok(Target::Endpoint(endpoint))
}
