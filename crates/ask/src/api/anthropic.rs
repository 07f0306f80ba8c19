//! Anthropic's Messages format. Each request asks for prompt caching, since every turn repeats all the earlier ones.

use postern_probe::Tool;
use serde_json::{Value, json};

use super::turn::{Turn, TurnRequest};
use crate::error::{Error, Result};
use crate::stop_reason::require_finished;
use crate::toolbox::{ToolCall, ToolResult};
use crate::usage::Usage;

pub const API_VERSION: &str = "2026-10-21";
/// The limit on one turn's output, thinking included. This format requires one.
const DEFAULT_MAX_REPLY_TOKENS: u64 = 16_000;

pub fn request_body(request: &TurnRequest) -> Value {
    let mut body = json!({
        "max_tokens": request.max_reply_tokens.unwrap_or(DEFAULT_MAX_REPLY_TOKENS),
        "cache_control": {"type": "ephemeral"},
        "system": request.system_prompt,
        "messages": request.history,
    });
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool_definition).collect();
    }
    body
}

fn tool_definition(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "input_schema": tool.input_schema})
}

pub fn usage(reply: &Value) -> Usage {
    Usage::from_anthropic(&reply["usage"])
}

pub fn read_turn(reply: &Value) -> Result<Turn> {
    let stop_reason = reply["stop_reason"].as_str();
    require_finished(stop_reason)?;
    let Some(blocks) = reply["content"].as_array() else {
        return Err(Error::Malformed("it has no `content` array"));
    };

    let mut text = String::new();
    let mut calls = Vec::new();
    for block in blocks {
        match block["type"].as_str() {
            Some("text") => text += block["text"].as_str().unwrap_or_default(),
            Some("tool_use") => calls.push(read_call(block)?),
            _ => {}
        }
    }
    if stop_reason == Some("tool_use") && calls.is_empty() {
        return Err(Error::Malformed("it stops for a tool call, but has none"));
    }
    Ok(Turn {
        // Thinking blocks are signed, so every block goes back as it came.
        messages: vec![json!({"role": "assistant", "content": blocks})],
        text,
        calls,
        is_paused: stop_reason == Some("pause_turn"),
    })
}

fn read_call(block: &Value) -> Result<ToolCall> {
    let id = block["id"].as_str().ok_or(Error::Malformed("a tool call has no id"))?;
    Ok(ToolCall {
        id: id.to_owned(),
        name: block["name"].as_str().unwrap_or_default().to_owned(),
        arguments: block["input"].clone(),
    })
}

/// Returns the one message that carries all of a turn's results.
pub fn results_message(results: &[ToolResult]) -> Value {
    let blocks: Vec<Value> = results.iter().map(result_block).collect();
    json!({"role": "user", "content": blocks})
}

fn result_block(result: &ToolResult) -> Value {
    json!({
        "type": "tool_result",
        "tool_use_id": result.call_id,
        "content": result.text,
        "is_error": result.is_error,
    })
}
