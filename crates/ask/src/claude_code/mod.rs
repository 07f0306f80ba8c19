//! The user's own Claude Code as a back end, so that a sign-in serves in place of a key.
//!
//! Claude Code runs the loop and calls the tracker server itself. Postern only watches its events, learns the tools'
//! results from them, and ends it at a limit. So a repeated call is answered here, though one too many still ends the
//! run. The run also ends unless Claude Code reports exactly Postern's tools before the model says anything.

mod process;
mod provider;

use std::collections::HashMap;

use postern_text::excerpt;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::ledger::{Ledger, PendingCall};
use crate::limits::{Limits, MAX_QUOTED_FAILURE_CHARS, MAX_QUOTED_MESSAGE_CHARS};
use crate::stop_reason::require_finished;
use crate::usage::Usage;
pub(crate) use process::Launch;
use process::{Process, TOOL_PREFIX};
pub use provider::Provider;

pub(crate) struct ClaudeCodeChat {
    process: Process,
    /// The names of the tools that Claude Code must report, in sorted order.
    expected_tools: Vec<String>,
    has_reported_tools: bool,
    /// The calls that have no result yet, by their id as JSON.
    pending_calls: HashMap<String, PendingCall>,
}

impl ClaudeCodeChat {
    pub fn start(launch: &Launch) -> Result<Self> {
        Ok(Self {
            process: Process::start(launch).map_err(Error::Program)?,
            expected_tools: launch.tool_names(),
            has_reported_tools: false,
            pending_calls: HashMap::new(),
        })
    }

    /// Sends `message`, and returns the model's answer after any calls that it makes.
    pub async fn reply_to(&mut self, message: &str, ledger: &mut Ledger) -> Result<String> {
        ledger.require_room_for_turn()?;
        self.process.send(&user_event(message)).await?;

        let usage_before = ledger.usage;
        let mut latest_message = Value::Null;
        loop {
            let event = self.process.next_event().await?;
            match event["type"].as_str() {
                Some("system") if event["subtype"] == "init" => {
                    self.require_expected_tools(&event["tools"])?;
                }
                Some("assistant" | "user" | "result") if !self.has_reported_tools => {
                    // If it failed before it could list them, its own reason says more.
                    require_success(&event, ledger.limits)?;
                    return Err(Error::NotIsolated("it did not list them".to_owned()));
                }
                Some("assistant") => {
                    count_turn(&event["message"], &latest_message, ledger)?;
                    self.record_calls(&event["message"], ledger)?;
                    latest_message = event["message"].clone();
                }
                Some("user") => self.record_results(&event["message"], ledger),
                Some("result") => {
                    record_final_usage(&event, usage_before, ledger);
                    require_success(&event, ledger.limits)?;
                    let stop_reason = event["stop_reason"].as_str();
                    require_finished(stop_reason.or(latest_message["stop_reason"].as_str()))?;
                    return Ok(event["result"].as_str().unwrap_or_default().to_owned());
                }
                _ => {}
            }
        }
    }

    fn require_expected_tools(&mut self, reported: &Value) -> Result<()> {
        if let Ok(mut names) = serde_json::from_value::<Vec<String>>(reported.clone()) {
            names.sort();
            if names == self.expected_tools {
                self.has_reported_tools = true;
                return Ok(());
            }
        }
        Err(Error::NotIsolated(format!(
            "it has {}",
            excerpt(&reported.to_string(), MAX_QUOTED_MESSAGE_CHARS)
        )))
    }

    fn record_calls(&mut self, message: &Value, ledger: &mut Ledger) -> Result<()> {
        for call in blocks_of_type(message, "tool_use") {
            let full_name = call["name"].as_str().unwrap_or_default();
            let tool = full_name.strip_prefix(TOOL_PREFIX).unwrap_or(full_name);
            let pending = ledger.begin_call(tool, &call["input"])?;
            self.pending_calls.insert(call["id"].to_string(), pending);
        }
        Ok(())
    }

    fn record_results(&mut self, message: &Value, ledger: &mut Ledger) {
        for result in blocks_of_type(message, "tool_result") {
            if let Some(pending) = self.pending_calls.remove(&result["tool_use_id"].to_string()) {
                ledger.finish_call(pending, text_of_result(result), result["is_error"] == true);
            }
        }
    }
}

fn user_event(text: &str) -> Value {
    json!({
        "type": "user",
        "session_id": "",
        "message": {"role": "user", "content": text},
        "parent_tool_use_id": null,
        // Without this, an `@/path` in the text would read that file.
        "client_composed": true,
    })
}

/// Counts the model's `message` as a turn, unless it is only more of the `previous` one.
///
/// Each block of a message is an event of its own, with the same id and usage.
fn count_turn(message: &Value, previous: &Value, ledger: &mut Ledger) -> Result<()> {
    if !message["id"].is_null() && message["id"] == previous["id"] {
        return Ok(());
    }
    ledger.require_room_for_turn()?;
    ledger.usage.add(Usage::from_anthropic(&message["usage"]));
    Ok(())
}

/// Replaces what was counted since `usage_before` by the totals in a `result` event, where it has them.
fn record_final_usage(result: &Value, usage_before: Usage, ledger: &mut Ledger) {
    if result["usage"].is_object() {
        let turns_counted = ledger.usage.turns - usage_before.turns;
        let turns = result["num_turns"].as_u64().unwrap_or(turns_counted);
        ledger.usage = usage_before;
        ledger.usage.add(Usage { turns, ..Usage::from_anthropic(&result["usage"]) });
    }
    ledger.usage.estimated_cost_usd = result["total_cost_usd"].as_f64();
}

/// Fails if `event` reports a failure. One of the API comes as a `success` with `is_error` set.
fn require_success(event: &Value, limits: Limits) -> Result<()> {
    let Some(subtype) = event["subtype"].as_str() else {
        return Ok(());
    };
    if subtype == "error_max_turns" {
        return Err(Error::Turns(limits.turns));
    }
    if subtype == "success" && event["is_error"] != true {
        return Ok(());
    }
    let reason = event["result"].as_str().or(event["errors"][0].as_str()).unwrap_or(subtype);
    Err(Error::ClaudeCode(excerpt(reason, MAX_QUOTED_FAILURE_CHARS)))
}

/// Returns the text of a tool's result, which is either a string or a list of blocks.
fn text_of_result(result: &Value) -> &str {
    if let Some(text) = result["content"].as_str() {
        return text;
    }
    blocks_of_type(result, "text").find_map(|block| block["text"].as_str()).unwrap_or_default()
}

fn blocks_of_type<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    let blocks = message["content"].as_array().into_iter().flatten();
    blocks.filter(move |block| block["type"] == kind)
}
