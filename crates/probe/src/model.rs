//! What a server says about itself, and what its tools return.
//!
//! These types ask for as little as they can, so that a faulty server can still be listed and checked.
//! Fields that they don't name are kept, so that JSON output loses nothing.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Result};

pub type Object = serde_json::Map<String, Value>;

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

impl std::fmt::Display for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.server_info["name"].as_str().unwrap_or("unnamed server"))?;
        if let Some(version) = self.server_info["version"].as_str().filter(|it| !it.is_empty()) {
            write!(formatter, " {version}")?;
        }
        write!(formatter, ", protocol {}", self.protocol_version)
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    pub tools: Vec<Tool>,
    pub resources: Vec<Resource>,
    pub resource_templates: Vec<Resource>,
    pub prompts: Vec<Prompt>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default)]
    pub input_schema: Value,
    #[serde(flatten)]
    pub rest: Object,
}

pub fn find_tool<'a>(tools: &'a [Tool], name: &str) -> Result<&'a Tool> {
    tools.iter().find(|tool| tool.name == name).ok_or_else(|| Error::UnknownTool {
        name: name.to_owned(),
        known: tools.iter().map(|tool| tool.name.clone()).collect(),
    })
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

#[derive(Debug)]
pub struct ToolResult {
    pub is_error: bool,
    pub content: Vec<Value>,
    pub structured: Option<Value>,
}

impl ToolResult {
    pub(crate) fn new(mut result: Value) -> Result<Self> {
        let unusable = |reason| Err(Error::unusable("tools/call", reason));
        if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
            return unusable(
                "it asks for more input or starts a task, which needs an interactive host",
            );
        }
        let structured = Some(result["structuredContent"].take()).filter(|it| !it.is_null());
        let content = match result["content"].take() {
            Value::Array(content) => content,
            Value::Null if structured.is_some() => Vec::new(),
            _ => return unusable("it has no `content` array"),
        };
        Ok(Self { is_error: result["isError"] == true, content, structured })
    }

    /// The content as text, a block a line. A block with no text is named in brackets.
    /// With no content, it is the structured result.
    pub fn text(&self) -> String {
        if let (Some(structured), []) = (&self.structured, self.content.as_slice()) {
            return structured.to_string();
        }
        let blocks = self.content.iter().map(|block| {
            let inner = block.get("resource").unwrap_or(block);
            inner["text"].as_str().map_or_else(
                || {
                    let labels = [&block["type"], &inner["mimeType"], &inner["uri"]];
                    format!(
                        "[{}]",
                        Vec::from_iter(labels.into_iter().filter_map(Value::as_str)).join(" ")
                    )
                },
                str::to_owned,
            )
        });
        blocks.collect::<Vec<_>>().join("\n")
    }

    /// The structured result. Failing that, the text if it is JSON, else `{"content": [...]}`.
    pub fn into_value(mut self) -> Value {
        let structured = self.structured.take();
        structured
            .or_else(|| serde_json::from_str(&self.text()).ok())
            .unwrap_or_else(|| json!({"content": self.content}))
    }
}
