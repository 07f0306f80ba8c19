//! What a tool, a resource and a prompt return.

use serde::Serialize;
use serde_json::{Value, json};

use crate::Result;
use crate::faults::{Faults, decode_base64};
use crate::json::{self, elements, one_or_each};

/// What a tool returned, even if it failed.
pub struct ToolResult(pub(crate) Value);

impl ToolResult {
    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    pub fn structured(&self) -> Option<&Value> {
        self.0.get("structuredContent").filter(|value| !value.is_null())
    }

    /// Returns the content as text, a block a line. With no content, it is the structured result.
    pub fn text(&self) -> String {
        let blocks: Vec<String> = elements(&self.0["content"]).map(block_text).collect();
        match self.structured() {
            Some(structured) if blocks.is_empty() => structured.to_string(),
            _ => blocks.join("\n"),
        }
    }

    /// Returns the structured result. Failing that, the text if it is JSON, else `{"content": [...]}`.
    pub fn into_value(mut self) -> Value {
        if self.structured().is_some() {
            return self.0["structuredContent"].take();
        }
        json::parse(&self.text()).unwrap_or_else(|| json!({"content": self.0["content"].take()}))
    }
}

/// A resource's contents. It may have several parts, as a folder does.
#[derive(Serialize)]
pub struct ReadResult(pub(crate) Value);

impl ReadResult {
    /// Fails if the official clients would reject this result.
    pub fn validate(&self) -> Result<()> {
        Faults::in_result("resources/read", &self.0, false).into_result()
    }

    /// Returns each part's URI, and its text if it is not binary.
    pub fn parts(&self) -> Vec<(&str, Option<&str>)> {
        elements(&self.0["contents"])
            .map(|part| (part["uri"].as_str().unwrap_or_default(), part["text"].as_str()))
            .collect()
    }

    /// Returns the resource's exact bytes, if it has just one part.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let [part] = self.0["contents"].as_array()?.as_slice() else { return None };
        match part["text"].as_str() {
            Some(text) => Some(text.into()),
            None => decode_base64(&part["blob"]),
        }
    }
}

/// A prompt, filled in.
#[derive(Serialize)]
pub struct PromptResult(pub(crate) Value);

impl PromptResult {
    /// Fails if the official clients would reject this result.
    pub fn validate(&self) -> Result<()> {
        Faults::in_result("prompts/get", &self.0, false).into_result()
    }

    /// Returns each speaker, and what they say.
    pub fn conversation(&self) -> Vec<(&str, String)> {
        conversation(&self.0["messages"]).collect()
    }
}

/// Returns each block of each message, with its speaker.
pub(crate) fn conversation(messages: &Value) -> impl Iterator<Item = (&str, String)> {
    elements(messages).flat_map(|message| {
        one_or_each(&message["content"])
            .iter()
            .map(|block| (message["role"].as_str().unwrap_or("unknown"), block_text(block)))
    })
}

/// Returns a content block's text. One that has none is named in brackets, as in `[image image/png]`.
fn block_text(block: &Value) -> String {
    let content = block.get("resource").unwrap_or(block);
    if let Some(text) = content["text"].as_str() {
        return text.to_owned();
    }
    let labels = [&block["type"], &content["mimeType"], &content["uri"]];
    let labels: Vec<&str> = labels.into_iter().filter_map(Value::as_str).collect();
    format!("[{}]", labels.join(" "))
}
