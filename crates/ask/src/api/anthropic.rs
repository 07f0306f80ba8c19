//! Anthropic's Messages format.

use postern_probe::Tool;
use serde_json::{Value, json};

use super::Turn;
use crate::toolbox::{Outcome, ToolCall};
use crate::{Error, Result};

pub const VERSION: &str = "2026-10-21";
/// For one turn, thinking included.
const MAX_OUTPUT_TOKENS: u64 = 16_000;

pub fn request(prompt: &str, tools: &[Tool], history: &[Value]) -> Value {
    let mut body = json!({
        "max_tokens": MAX_OUTPUT_TOKENS,
        "cache_control": {"type": "ephemeral"},
        "system": prompt,
        "messages": history,
    });
    if !tools.is_empty() {
        let tool = |it: &Tool| json!({"name": it.name, "description": it.description, "input_schema": it.input_schema});
        body["tools"] = tools.iter().map(tool).collect();
    }
    body
}

pub fn turn(reply: &Value) -> Result<Turn> {
    let stop = reply["stop_reason"].as_str();
    Error::check_stop(stop)?;
    let blocks =
        reply["content"].as_array().ok_or(Error::Malformed("it has no `content` array"))?;
    let of_type = |kind| blocks.iter().filter(move |block| block["type"] == kind);
    let call = |block: &Value| {
        Ok(ToolCall {
            id: block["id"].as_str().ok_or(Error::Malformed("a tool call has no id"))?.to_owned(),
            name: block["name"].as_str().unwrap_or_default().to_owned(),
            arguments: block["input"].clone(),
        })
    };
    let calls: Vec<_> = of_type("tool_use").map(call).collect::<Result<_>>()?;
    if stop == Some("tool_use") && calls.is_empty() {
        return Err(Error::Malformed("it stops for a tool call, but has none"));
    }
    Ok(Turn {
        // Thinking blocks are signed, so every block goes back as it came.
        messages: vec![json!({"role": "assistant", "content": blocks})],
        text: of_type("text").filter_map(|block| block["text"].as_str()).collect(),
        calls,
        is_paused: stop == Some("pause_turn"),
    })
}

pub fn results(outcomes: &[Outcome]) -> Value {
    let block = |it: &Outcome| json!({"type": "tool_result", "tool_use_id": it.id, "content": it.text, "is_error": it.is_error});
    json!({"role": "user", "content": outcomes.iter().map(block).collect::<Value>()})
}
