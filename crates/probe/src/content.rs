//! What a tool, a resource and a prompt return.

use serde::Serialize;
use serde_json::{Value, json};

use crate::Result;
use crate::faults::{Faults, decode};
use crate::json::{self, elements, one_or_each};

pub struct ToolResult {
    pub(crate) result: Value,
}

impl ToolResult {
    pub fn is_error(&self) -> bool {
        self.result["isError"] == true
    }

    pub fn structured(&self) -> Option<&Value> {
        self.result.get("structuredContent").filter(|it| !it.is_null())
    }

    /// The content as text, a block a line. With no content, it is the structured result.
    pub fn text(&self) -> String {
        let blocks = Vec::from_iter(elements(&self.result["content"]).map(block_text));
        match self.structured() {
            Some(structured) if blocks.is_empty() => structured.to_string(),
            _ => blocks.join("\n"),
        }
    }

    /// The structured result. Failing that, the text if it is JSON, else `{"content": [...]}`.
    pub fn into_value(mut self) -> Value {
        if self.structured().is_some() {
            return self.result["structuredContent"].take();
        }
        json::parse(&self.text())
            .unwrap_or_else(|| json!({"content": self.result["content"].take()}))
    }
}

/// A resource's contents. It may have several parts, as a folder does.
#[derive(Serialize)]
pub struct ReadResult(pub(crate) Value);

impl ReadResult {
    pub fn verdict(&self) -> Result<()> {
        Faults::in_result("resources/read", &self.0, false).verdict()
    }

    /// Each part's URI, and its text if it is not binary.
    pub fn parts(&self) -> Vec<(&str, Option<&str>)> {
        let parts = elements(&self.0["contents"]);
        parts
            .map(|part| (part["uri"].as_str().unwrap_or_default(), part["text"].as_str()))
            .collect()
    }

    /// The exact bytes of the only part.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let [part] = self.0["contents"].as_array()?.as_slice() else { return None };
        part["text"].as_str().map(Vec::from).or_else(|| decode(&part["blob"]))
    }
}

/// A prompt, filled in.
#[derive(Serialize)]
pub struct PromptResult(pub(crate) Value);

impl PromptResult {
    pub fn verdict(&self) -> Result<()> {
        Faults::in_result("prompts/get", &self.0, false).verdict()
    }

    /// Each speaker, and what they say.
    pub fn conversation(&self) -> Vec<(&str, String)> {
        conversation(&self.0["messages"]).collect()
    }
}

/// Each block of each message, with its speaker.
pub(crate) fn conversation(messages: &Value) -> impl Iterator<Item = (&str, String)> {
    elements(messages).flat_map(|message| {
        one_or_each(&message["content"])
            .iter()
            .map(|block| (message["role"].as_str().unwrap_or("unknown"), block_text(block)))
    })
}

/// A block with no text is named in brackets.
fn block_text(block: &Value) -> String {
    let inner = block.get("resource").unwrap_or(block);
    inner["text"].as_str().map_or_else(
        || {
            let labels = [&block["type"], &inner["mimeType"], &inner["uri"]];
            format!("[{}]", Vec::from_iter(labels.into_iter().filter_map(Value::as_str)).join(" "))
        },
        str::to_owned,
    )
}
