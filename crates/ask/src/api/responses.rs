//! OpenAI's Responses format, which its own service needs before a reasoning model will call tools.
//!
//! The server is asked to store nothing, so each request carries every earlier item, with its encrypted reasoning.

use postern_probe::Tool;
use serde_json::{Value, json};

use super::Turn;
use crate::toolbox::{Outcome, ToolCall};
use crate::{Error, Result};

pub fn request(prompt: &str, tools: &[Tool], history: &[Value]) -> Value {
    let mut body = json!({
        "instructions": prompt,
        "input": history,
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    if !tools.is_empty() {
        // Strict is the default, and would make every optional argument a required one.
        let tool = |it: &Tool| {
            json!({
                "type": "function", "name": it.name, "description": it.description,
                "parameters": it.input_schema, "strict": false,
            })
        };
        body["tools"] = tools.iter().map(tool).collect();
    }
    body
}

/// `limit` is the `max_output_tokens` that was sent, if any.
pub fn turn(reply: &Value, limit: Option<u64>) -> Result<Turn> {
    let status = reply["status"].as_str().filter(|it| *it != "completed");
    Error::check_stop(reply["incomplete_details"]["reason"].as_str().or(status))?;
    // llama.cpp calls a reply completed even when the limit ended it.
    if limit.is_some() && reply["usage"]["output_tokens"].as_u64() >= limit {
        return Err(Error::CutOff("max_output_tokens".to_owned()));
    }
    let items = reply["output"].as_array().ok_or(Error::Malformed("it has no `output` array"))?;
    let of_type = |kind| items.iter().filter(move |item| item["type"] == kind);
    let call = |item: &Value| {
        let id = item["call_id"].as_str().ok_or(Error::Malformed("a tool call has no id"))?;
        Ok(ToolCall::of_function(id.to_owned(), item))
    };
    // Commentary is what the model says on the way to its answer.
    let (commentary, answers): (Vec<_>, Vec<_>) =
        of_type("message").partition(|item| item["phase"] == "commentary");
    let mut parts = answers.iter().filter_map(|item| item["content"].as_array()).flatten();
    if parts.any(|part| part["type"] == "refusal") {
        return Err(Error::Refused);
    }
    Ok(Turn {
        messages: items.clone(),
        text: Vec::from_iter(answers.iter().map(|item| text(item))).join("\n\n"),
        calls: of_type("function_call").map(call).collect::<Result<_>>()?,
        is_paused: answers.is_empty() && !commentary.is_empty(),
    })
}

fn text(message: &Value) -> String {
    let parts = message["content"].as_array().into_iter().flatten();
    parts.filter_map(|part| part["text"].as_str()).collect()
}

pub fn result(outcome: &Outcome) -> Value {
    json!({"type": "function_call_output", "call_id": outcome.id, "output": outcome.labelled()})
}
