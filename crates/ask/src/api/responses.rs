//! OpenAI's Responses format, which its own service needs before a reasoning model will call tools.
//!
//! The server is asked to store nothing, so each request carries every earlier item, with its encrypted reasoning.

use postern_probe::Tool;
use serde_json::{Value, json};

use super::turn::{Turn, TurnRequest};
use crate::error::{Error, Result};
use crate::stop_reason::require_finished;
use crate::toolbox::{ToolCall, ToolResult};
use crate::usage::Usage;

pub fn request_body(request: &TurnRequest) -> Value {
    let mut body = json!({
        "instructions": request.system_prompt,
        "input": request.history,
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool_definition).collect();
    }
    if let Some(limit) = request.max_reply_tokens {
        body["max_output_tokens"] = json!(limit);
    }
    body
}

fn tool_definition(tool: &Tool) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.input_schema,
        // Strict is the default, and would make every optional argument a required one.
        "strict": false,
    })
}

pub fn usage(reply: &Value) -> Usage {
    Usage::from_openai(&reply["usage"], "input_tokens", "output_tokens")
}

/// Reads the reply to a request that had `max_reply_tokens`.
pub fn read_turn(reply: &Value, max_reply_tokens: Option<u64>) -> Result<Turn> {
    require_finished(stop_reason(reply))?;
    // llama.cpp calls a reply completed even when the limit ended it.
    if let Some(limit) = max_reply_tokens
        && usage(reply).output_tokens >= limit
    {
        return Err(Error::CutOff("max_output_tokens".to_owned()));
    }
    let Some(items) = reply["output"].as_array() else {
        return Err(Error::Malformed("it has no `output` array"));
    };

    let mut answers = Vec::new();
    let mut calls = Vec::new();
    let mut has_commentary = false;
    for item in items {
        match item["type"].as_str() {
            // Commentary is what the model says on the way to its answer.
            Some("message") if item["phase"] == "commentary" => has_commentary = true,
            Some("message") => answers.push(text_of(item)?),
            Some("function_call") => calls.push(read_call(item)?),
            _ => {}
        }
    }
    Ok(Turn {
        messages: items.clone(),
        text: answers.join("\n\n"),
        calls,
        is_paused: has_commentary && answers.is_empty(),
    })
}

fn stop_reason(reply: &Value) -> Option<&str> {
    if let Some(reason) = reply["incomplete_details"]["reason"].as_str() {
        return Some(reason);
    }
    reply["status"].as_str().filter(|status| *status != "completed")
}

/// Returns the text of a message, or fails if any part of it is a refusal.
fn text_of(message: &Value) -> Result<String> {
    let mut text = String::new();
    for part in message["content"].as_array().into_iter().flatten() {
        if part["type"] == "refusal" {
            return Err(Error::Refused);
        }
        text += part["text"].as_str().unwrap_or_default();
    }
    Ok(text)
}

fn read_call(item: &Value) -> Result<ToolCall> {
    let id = item["call_id"].as_str().ok_or(Error::Malformed("a tool call has no id"))?;
    Ok(ToolCall::from_function(id.to_owned(), item))
}

pub fn result_item(result: &ToolResult) -> Value {
    json!({
        "type": "function_call_output",
        "call_id": result.call_id,
        "output": result.labelled_text(),
    })
}
