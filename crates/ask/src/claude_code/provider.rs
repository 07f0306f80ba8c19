//! The part of a user's Claude Code settings that says where a model runs, and how to sign in there.
//!
//! Claude Code is started without the user's settings, since their hooks, plugins and permissions have no place in a
//! run on other people's text. With nothing passed on, it would send that text to its default provider, and not to the
//! user's Bedrock, Vertex, Foundry or gateway. So whenever the provider is in doubt, the run stops before it starts.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::error::{Error, Result};

/// A setting is passed on if its name has one of these, as `apiKeyHelper`, `awsAuthRefresh` and `modelOverrides` do.
/// Matching parts of names also covers the settings of providers that are added later.
const PROVIDER_SETTING_NAME_PARTS: [&str; 14] = [
    "apikey",
    "auth",
    "aws",
    "azure",
    "baseurl",
    "bedrock",
    "credential",
    "foundry",
    "gateway",
    "gcp",
    "login",
    "model",
    "provider",
    "vertex",
];

/// Why a settings file can't be used. It never quotes a value, which may be a key.
type Reason = String;

/// What is passed on to Claude Code. It has no `Debug`, since it may hold keys.
#[derive(Default)]
pub struct Provider {
    /// All of `env`. Any variable may bear on where a request goes, as a proxy's or a cloud profile's does.
    pub(super) variables: BTreeMap<String, String>,
    /// The settings that are about signing in, a cloud or a model.
    pub(super) settings: Map<String, Value>,
}

impl Provider {
    /// Reads `settings.json` in Claude Code's `settings_folder`. An install with no such file has the default provider.
    ///
    /// The settings of the project around `current_folder` are never passed on, since an agent may have written them.
    /// If they choose another provider than the user's settings or the `environment` do, that is an error.
    pub fn read(
        settings_folder: &Path,
        current_folder: &Path,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let of_user = Self::read_file(&settings_folder.join("settings.json"))?;
        for path in project_settings_files(current_folder) {
            for (name, project_value) in Self::read_file(&path)?.variables {
                if !chooses_provider(&name) {
                    continue;
                }
                let user_value =
                    of_user.variables.get(&name).cloned().or_else(|| environment(&name));
                if normal_form(&user_value.unwrap_or_default()) != normal_form(&project_value) {
                    let reason =
                        format!("it sets {name}, but a project's settings are not passed on");
                    return Err(Error::UnknownProvider { path, reason });
                }
            }
        }
        Ok(of_user)
    }

    fn read_file(path: &Path) -> Result<Self> {
        let unusable = |reason| Error::UnknownProvider { path: path.to_owned(), reason };
        match std::fs::read(path) {
            Ok(bytes) => Self::parse(&postern_text::decode_marked(&bytes)).map_err(unusable),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(Self::default()),
                _ => Err(unusable(error.to_string())),
            },
        }
    }

    fn parse(json: &[u8]) -> std::result::Result<Self, Reason> {
        if json.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        let mut settings = match serde_json::from_slice(json) {
            Ok(Value::Object(settings)) => settings,
            Ok(_) => return Err("it is not a JSON object".to_owned()),
            Err(error) => return Err(format!("it is not JSON: {error}")),
        };
        let variables = parse_variables(settings.remove("env").unwrap_or_default())?;
        settings.retain(|name, _| is_about_provider(name));
        Ok(Self { variables, settings })
    }
}

/// Returns the files that a project's settings may be in, from `current_folder` up to the top of its repository.
fn project_settings_files(current_folder: &Path) -> Vec<PathBuf> {
    let repository = current_folder.ancestors().find(|folder| folder.join(".git").exists());
    let top = repository.unwrap_or(current_folder);
    let mut files = Vec::new();
    for folder in current_folder.ancestors().take_while(|folder| folder.starts_with(top)) {
        files.push(folder.join(".claude").join("settings.json"));
        files.push(folder.join(".claude").join("settings.local.json"));
    }
    files
}

fn parse_variables(env: Value) -> std::result::Result<BTreeMap<String, String>, Reason> {
    const BAD_ENTRY: &str = "its `env` has an entry that can't be an environment variable";
    let entries = match env {
        Value::Null => Map::new(),
        Value::Object(entries) => entries,
        _ => return Err("its `env` is not an object".to_owned()),
    };
    let mut variables = BTreeMap::new();
    for (name, value) in entries {
        let text = match value {
            Value::String(text) => text,
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            _ => return Err(BAD_ENTRY.to_owned()),
        };
        if name.contains(['=', '\0']) || text.contains('\0') {
            return Err(BAD_ENTRY.to_owned());
        }
        variables.insert(name, text);
    }
    Ok(variables)
}

fn is_about_provider(setting: &str) -> bool {
    let setting = setting.to_lowercase();
    PROVIDER_SETTING_NAME_PARTS.iter().any(|part| setting.contains(part))
}

fn chooses_provider(variable: &str) -> bool {
    let switches_cloud = variable.starts_with("CLAUDE_CODE_USE_") && !variable.ends_with("_TOOL");
    let gives_address = variable.starts_with("ANTHROPIC_") && variable.ends_with("BASE_URL");
    switches_cloud || gives_address
}

/// Returns a variable's value as it is compared. A switch can be written in several ways.
fn normal_form(value: &str) -> &str {
    match value {
        "0" | "false" => "",
        "true" => "1",
        other => other,
    }
}
