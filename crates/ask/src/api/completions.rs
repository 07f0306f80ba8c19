//! OpenAI's chat completions format, read loosely, since each server that imitates it leaves something out.

use postern_probe::Tool;
use serde_json::{Value, json};

use super::Turn;
use crate::toolbox::{Outcome, ToolCall};
use crate::{Error, Result};

pub fn request(prompt: &str, tools: &[Tool], history: &[Value]) -> Value {
    let system = json!({"role": "system", "content": prompt});
    let mut body = json!({"messages": Vec::from_iter([&system].into_iter().chain(history))});
    if !tools.is_empty() {
        let tool = |it: &Tool| {
            let function = json!({"name": it.name, "description": it.description, "parameters": it.input_schema});
            json!({"type": "function", "function": function})
        };
        body["tools"] = tools.iter().map(tool).collect();
    }
    body
}

/// `earlier_calls` numbers the calls that come with no id.
pub fn turn(reply: &Value, earlier_calls: usize) -> Result<Turn> {
    let choice = &reply["choices"][0];
    let mut message =
        choice["message"].as_object().cloned().ok_or(Error::Malformed("it has no message"))?;
    Error::check_stop(choice["finish_reason"].as_str())?;
    if choice["message"]["refusal"].as_str().is_some_and(|it| !it.is_empty()) {
        return Err(Error::Refused);
    }
    let (mut calls, mut replayed) = (Vec::new(), Vec::new());
    let given = message.remove("tool_calls").unwrap_or_default();
    for given in given.as_array().into_iter().flatten() {
        let call = call(given, earlier_calls + calls.len());
        // Servers parse the history's arguments, and would refuse it all for one that is broken.
        let arguments = if call.arguments.is_object() { &call.arguments } else { &json!({}) };
        // Some servers sign a call, in a field of their own.
        let mut again = Value::Object(given.as_object().cloned().unwrap_or_default());
        again["id"] = call.id.clone().into();
        again["type"] = "function".into();
        again["function"] = json!({"name": call.name, "arguments": arguments.to_string()});
        replayed.push(again);
        calls.push(call);
    }
    message.insert("role".into(), "assistant".into());
    if !replayed.is_empty() {
        message.insert("tool_calls".into(), replayed.into());
    }
    let text = match &choice["message"]["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => without_thinking(content.as_str().unwrap_or_default()).to_owned(),
    };
    Ok(Turn { messages: vec![message.into()], text, calls, is_paused: false })
}

fn call(given: &Value, number: usize) -> ToolCall {
    let id = given["id"].as_str().filter(|id| !id.is_empty());
    let id = id.map_or_else(|| format!("call_{number}"), str::to_owned);
    ToolCall::of_function(id, &given["function"])
}

/// A server with no parser for its model's reasoning leaves that at the start of the text.
fn without_thinking(text: &str) -> &str {
    match text.trim_start().strip_prefix("<think>") {
        Some(rest) => rest.split_once("</think>").map_or("", |(_, answer)| answer),
        // Some chat templates put the opening tag in the prompt.
        None => text.split_once("</think>").map_or(text, |(_, answer)| answer),
    }
}

pub fn result(outcome: &Outcome) -> Value {
    json!({"role": "tool", "tool_call_id": outcome.id, "content": outcome.labelled()})
}
