//! What a server says about itself, and what it lists.
//!
//! These types ask for as little as they can, so that a faulty server can still be listed and checked.
//! Fields that they don't name are kept, so that JSON output loses nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Object, Result};

/// The outcome of a handshake. A required part that the server left out is `null`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub protocol_version: String,
    pub server_info: Value,
    pub capabilities: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<Value>,
}

impl Server {
    pub(crate) fn declares(&self, capability: &str) -> bool {
        self.capabilities.get(capability).is_some()
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.server_info["name"].as_str().unwrap_or("unnamed server"))?;
        if let Some(version) = self.server_info["version"].as_str()
            && !version.is_empty()
        {
            write!(formatter, " {version}")?;
        }
        write!(formatter, ", protocol {}", self.protocol_version)
    }
}

/// Everything that a server offers.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    pub tools: Vec<Tool>,
    pub resources: Vec<Resource>,
    pub resource_templates: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    /// The methods whose list was `null`, which counts as empty.
    #[serde(skip)]
    pub null_lists: Vec<&'static str>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default)]
    pub input_schema: Value,
    /// The tool's other fields.
    #[serde(flatten)]
    pub rest: Object,
}

impl Tool {
    pub(crate) fn output_schema(&self) -> Option<&Value> {
        self.rest.get("outputSchema").filter(|schema| !schema.is_null())
    }
}

pub fn find_tool<'a>(tools: &'a [Tool], name: &str) -> Result<&'a Tool> {
    find("tool", tools, name, |tool| &tool.name)
}

/// A resource, or a template for some.
#[derive(Deserialize, Serialize)]
#[serde(transparent)]
pub struct Resource(Value);

impl Resource {
    pub fn uri(&self) -> &str {
        self.0["uri"].as_str().or(self.0["uriTemplate"].as_str()).unwrap_or_default()
    }

    pub fn description(&self) -> &str {
        self.0["description"].as_str().or(self.0["name"].as_str()).unwrap_or_default()
    }
}

#[derive(Deserialize, Serialize)]
pub struct Prompt {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) arguments: Option<Vec<Value>>,
    #[serde(flatten)]
    rest: Object,
}

pub fn find_prompt<'a>(prompts: &'a [Prompt], name: &str) -> Result<&'a Prompt> {
    find("prompt", prompts, name, |prompt| &prompt.name)
}

fn find<'a, T>(
    kind: &'static str,
    items: &'a [T],
    name: &str,
    name_of: fn(&T) -> &String,
) -> Result<&'a T> {
    items.iter().find(|item| name_of(item) == name).ok_or_else(|| Error::Unlisted {
        kind,
        name: name.to_owned(),
        known: items.iter().map(name_of).cloned().collect(),
    })
}
