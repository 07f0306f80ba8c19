//! The fields of an entry. Those of most hosts don't clash, so one type covers them, and the other form is turned into it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::host::CommandForm;

pub type FieldError = serde_path_to_error::Error<serde_json::Error>;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an entry with a `command` or a `url`")]
pub struct ServerEntry {
    pub r#type: Option<String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub cwd: Option<String>,
    /// VS Code takes numbers too, and `null` for a variable to unset.
    pub env: BTreeMap<String, Value>,
    pub env_vars: Vec<ListedVariable>,
    #[serde(rename = "envFile")]
    pub env_file: Option<String>,
    pub url: Option<String>,
    #[serde(rename = "httpUrl")]
    pub http_url: Option<String>,
    #[serde(alias = "http_headers")]
    pub headers: BTreeMap<String, String>,
    pub env_http_headers: BTreeMap<String, String>,
    pub bearer_token_env_var: Option<String>,
}

/// An item of `env_vars`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a variable's name, or a table with `name` and `source`")]
pub enum ListedVariable {
    Name(String),
    Table { name: String, source: Option<String> },
}

/// An entry in the form [`CommandForm::OneList`].
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an entry with a `command` or a `url`")]
struct OneListEntry {
    r#type: Option<OneListType>,
    command: Vec<String>,
    cwd: Option<String>,
    environment: BTreeMap<String, String>,
    #[serde(rename = "envFile")]
    env_file: Option<String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum OneListType {
    Local,
    Remote,
}

impl ServerEntry {
    pub fn parse(entry: &Value, form: CommandForm) -> Result<Self, FieldError> {
        match form {
            CommandForm::ProgramAndArgs => serde_path_to_error::deserialize(entry),
            CommandForm::OneList => {
                serde_path_to_error::deserialize(entry).map(Self::from_one_list)
            }
        }
    }

    fn from_one_list(entry: OneListEntry) -> Self {
        // A merged entry may have both a command and a URL, and then its type decides.
        if let Some(OneListType::Remote) = entry.r#type {
            return Self { url: entry.url, headers: entry.headers, ..Self::default() };
        }
        let mut words = entry.command.into_iter();
        Self {
            command: words.next(),
            args: words.collect(),
            cwd: entry.cwd,
            env: entry.environment.into_iter().map(|(name, value)| (name, value.into())).collect(),
            env_file: entry.env_file,
            ..Self::default()
        }
    }
}
