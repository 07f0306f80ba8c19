//! The part of a user's Claude Code settings that says where a model runs, and how to sign in there.
//!
//! Claude Code is started without the user's settings, since their hooks, plugins and permissions have no place in a
//! run on other people's text. With nothing passed on, it would send that text to its default provider.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::{Error, Result};

/// A setting is passed on if its name has one of these, as `apiKeyHelper`, `awsAuthRefresh` and `modelOverrides` do.
/// Matching parts of names also covers the settings of providers that are added later.
const NAME_PARTS: [&str; 14] = [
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

/// This has no `Debug`, since it may hold keys.
#[derive(Default)]
pub struct Provider {
    /// All of `env`. Any variable may bear on where a request goes, as a proxy's or a cloud profile's does.
    pub(super) variables: Vec<(String, String)>,
    pub(super) settings: Map<String, Value>,
}

impl Provider {
    /// Reads `settings.json` in Claude Code's configuration folder. An install with no such file has the default provider.
    ///
    /// The settings of the project around `here` are never passed on, since an agent may have written them. If they
    /// choose another provider than the user's settings or the `environment` do, that is an error.
    pub fn read(
        folder: &Path,
        here: &Path,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let users = Self::read_file(folder.join("settings.json"))?;
        let in_effect = |name: &str| {
            let own = users.variables.iter().find(|it| it.0 == name);
            own.map(|it| it.1.clone()).or_else(|| environment(name)).unwrap_or_default()
        };
        let project = here.ancestors().find(|it| it.join(".git").exists()).unwrap_or(here);
        let files = |folder: &Path| {
            ["settings.json", "settings.local.json"].map(|it| folder.join(".claude").join(it))
        };
        for path in here.ancestors().take_while(|it| it.starts_with(project)).flat_map(files) {
            let variables = Self::read_file(path.clone())?.variables;
            let differs = |(name, value): &(String, String)| {
                chooses_provider(name) && meaning(&in_effect(name)) != meaning(value)
            };
            if let Some((name, _)) = variables.into_iter().find(differs) {
                let reason = format!("it sets {name}, but a project's settings are not passed on");
                return Err(Error::UnknownProvider { path, reason });
            }
        }
        Ok(users)
    }

    fn read_file(path: PathBuf) -> Result<Self> {
        let found = match std::fs::read(&path) {
            Ok(bytes) => Self::parse(&postern_text::decode_marked(&bytes)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(Self::default())
            }
            Err(error) => Err(error.to_string()),
        };
        found.map_err(|reason| Error::UnknownProvider { path, reason })
    }

    /// No reason quotes a value, which may be a key.
    fn parse(json: &[u8]) -> std::result::Result<Self, String> {
        if json.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        let parsed = serde_json::from_slice(json).map_err(|it| format!("it is not JSON: {it}"))?;
        let Value::Object(mut settings) = parsed else {
            return Err("it is not a JSON object".to_owned());
        };
        let variables = match settings.remove("env").unwrap_or_default() {
            Value::Null => Vec::new(),
            Value::Object(all) => {
                all.into_iter().map(variable).collect::<std::result::Result<_, _>>()?
            }
            _ => return Err("its `env` is not an object".to_owned()),
        };
        settings.retain(|name, _| NAME_PARTS.iter().any(|part| name.to_lowercase().contains(part)));
        Ok(Self { variables, settings })
    }
}

/// A switch can be written in several ways.
fn meaning(value: &str) -> &str {
    match value {
        "0" | "false" => "",
        "true" => "1",
        other => other,
    }
}

fn chooses_provider(variable: &str) -> bool {
    variable.starts_with("CLAUDE_CODE_USE_") && !variable.ends_with("_TOOL")
        || variable.starts_with("ANTHROPIC_") && variable.ends_with("BASE_URL")
}

fn variable((name, value): (String, Value)) -> std::result::Result<(String, String), String> {
    let text = match value {
        Value::String(text) => Some(text),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    };
    let is_valid = |text: &String| !name.contains(['=', '\0']) && !text.contains('\0');
    match text.filter(is_valid) {
        Some(text) => Ok((name, text)),
        None => Err("its `env` has an entry that can't be an environment variable".to_owned()),
    }
}
