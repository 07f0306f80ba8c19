//! OpenAI's chat completions format. It is read loosely, since each server that imitates it leaves something out.

use postern_probe::Tool;
use serde_json::{Value, json};

use super::turn::{Turn, TurnRequest};
use crate::error::{Error, Result};
use crate::stop_reason::require_finished;
use crate::toolbox::{ToolCall, ToolResult};
use crate::usage::Usage;

pub fn request_body(request: &TurnRequest) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system_prompt})];
    messages.extend_from_slice(request.history);
    let mut body = json!({"messages": messages});
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool_definition).collect();
    }
    if let Some(limit) = request.max_reply_tokens {
        body["max_tokens"] = json!(limit);
    }
    body
}

fn tool_definition(tool: &Tool) -> Value {
    json!({
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
    })
}

pub fn usage(reply: &Value) -> Usage {
    Usage::from_openai(&reply["usage"], "prompt_tokens", "completion_tokens")
}

/// Reads a reply. A call that comes with no id is given one, which counts on from `earlier_call_count`.
pub fn read_turn(reply: &Value, earlier_call_count: usize) -> Result<Turn> {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    let Some(mut replayed_message) = message.as_object().cloned() else {
        return Err(Error::Malformed("it has no message"));
    };
    require_finished(choice["finish_reason"].as_str())?;
    if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) {
        return Err(Error::Refused);
    }

    let mut calls = Vec::new();
    let mut replayed_calls = Vec::new();
    for received in message["tool_calls"].as_array().into_iter().flatten() {
        let call = read_call(received, earlier_call_count + calls.len());
        replayed_calls.push(call_for_history(received, &call));
        calls.push(call);
    }
    replayed_message.remove("tool_calls");
    replayed_message.insert("role".to_owned(), json!("assistant"));
    if !replayed_calls.is_empty() {
        replayed_message.insert("tool_calls".to_owned(), json!(replayed_calls));
    }

    Ok(Turn {
        messages: vec![Value::Object(replayed_message)],
        text: text_of(&message["content"]),
        calls,
        is_paused: false,
    })
}

fn read_call(received: &Value, call_number: usize) -> ToolCall {
    let id = match received["id"].as_str() {
        Some(id) if !id.is_empty() => id.to_owned(),
        _ => format!("call_{call_number}"),
    };
    ToolCall::from_function(id, &received["function"])
}

/// Returns a call as it is sent back: well formed, but with any other fields that it came with, such as a signature.
fn call_for_history(received: &Value, call: &ToolCall) -> Value {
    // Servers parse the history's arguments, and would refuse it all for one that is broken.
    let arguments =
        if call.arguments.is_object() { call.arguments.to_string() } else { "{}".to_owned() };
    let mut replayed = Value::Object(received.as_object().cloned().unwrap_or_default());
    replayed["id"] = json!(call.id);
    replayed["type"] = json!("function");
    replayed["function"] = json!({"name": call.name, "arguments": arguments});
    replayed
}

fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        Value::String(text) => without_thinking(text).to_owned(),
        _ => String::new(),
    }
}

/// Removes the reasoning that a server with no parser for it leaves at the start of the text.
fn without_thinking(text: &str) -> &str {
    // Some chat templates put the opening tag in the prompt, so the closing one is enough.
    if let Some((_thinking, answer)) = text.split_once("</think>") {
        return answer;
    }
    let never_stopped_thinking = text.trim_start().starts_with("<think>");
    if never_stopped_thinking { "" } else { text }
}

pub fn result_message(result: &ToolResult) -> Value {
    json!({"role": "tool", "tool_call_id": result.call_id, "content": result.labelled_text()})
}
