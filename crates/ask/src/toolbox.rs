//! The tracker server, as the tools of a model behind HTTP.
//!
//! The server is a process of its own, and refuses any repository outside the scope. A model's mistake, such as a
//! malformed or repeated call, doesn't end the run: it goes back to the model as an error that it can act on.

use std::time::Duration;

use futures_util::future::try_join_all;
use postern_probe::{Connection, Options, Program, Target, Tool, find_tool};
use postern_text::excerpt;
use serde_json::{Value, json};

use crate::error::Result;
use crate::ledger::Ledger;
use crate::limits::MAX_QUOTED_MESSAGE_CHARS;

/// The only tools that a model is given. None of them can write.
pub(crate) const TOOL_NAMES: [&str; 3] = ["search_issues", "get_issue", "get_activity"];
/// This is longer than the server's own limit on a call, whose failure the model can read.
const CALL_TIMEOUT: Duration = Duration::from_secs(200);
const MAX_CALLS_IN_TURN: usize = 16;

pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl ToolCall {
    /// Reads a `function` with a `name` and `arguments`, as both of OpenAI's formats give it.
    pub fn from_function(id: String, function: &Value) -> Self {
        let arguments = match &function["arguments"] {
            Value::Null => json!({}),
            Value::String(text) if text.trim().is_empty() => json!({}),
            // Arguments that aren't JSON stay as text, to be shown to the model.
            Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
            already_parsed => already_parsed.clone(),
        };
        let name = function["name"].as_str().unwrap_or_default().to_owned();
        Self { id, name, arguments }
    }
}

/// What the model is told about one of its calls.
pub(crate) struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub is_error: bool,
}

impl ToolResult {
    fn error(call: &ToolCall, text: String) -> Self {
        Self { call_id: call.id.clone(), text, is_error: true }
    }

    /// Returns the text for a format that has no field to mark an error.
    pub fn labelled_text(&self) -> String {
        if self.is_error { format!("Error: {}", self.text) } else { self.text.clone() }
    }
}

/// The tools of one run. The default has none.
#[derive(Default)]
pub(crate) struct Toolbox {
    /// Dropping the connection ends the server. It only reads, so nothing is lost.
    connection: Option<Connection>,
    pub tools: Vec<Tool>,
}

impl Toolbox {
    pub async fn open(server: Program) -> Result<Self> {
        let options = Options { time_limit: CALL_TIMEOUT, ..Options::default() };
        let mut connection = Connection::start(&Target::Program(server), options)?;
        connection.handshake().await?;
        let mut tools = connection.tools().await?;
        tools.retain(|tool| TOOL_NAMES.contains(&tool.name.as_ref()));
        Ok(Self { connection: Some(connection), tools })
    }

    /// Runs all the calls of one turn at once, and returns their results in the same order.
    pub async fn run(&self, calls: &[ToolCall], ledger: &mut Ledger) -> Result<Vec<ToolResult>> {
        let mut pending_calls = Vec::new();
        let mut futures = Vec::new();
        for (position, call) in calls.iter().enumerate() {
            let objection = objection_to(call, position, ledger);
            pending_calls.push(ledger.begin_call(&call.name, &call.arguments)?);
            futures.push(self.run_one(call, objection));
        }
        let results = try_join_all(futures).await?;
        for (pending, result) in pending_calls.into_iter().zip(&results) {
            ledger.finish_call(pending, &result.text, result.is_error);
        }
        Ok(results)
    }

    /// Runs one call, unless it is malformed or there is an `objection` to it. Fails only if the server does.
    async fn run_one(&self, call: &ToolCall, objection: Option<String>) -> Result<ToolResult> {
        let Some(connection) = &self.connection else {
            let text = "there are no tools; answer from what you were given".to_owned();
            return Ok(ToolResult::error(call, text));
        };
        let Ok(tool) = find_tool(&self.tools, &call.name) else {
            let text = format!("there is no such tool; use {}", TOOL_NAMES.join(", "));
            return Ok(ToolResult::error(call, text));
        };
        let Value::Object(arguments) = &call.arguments else {
            let given = excerpt(&call.arguments.to_string(), MAX_QUOTED_MESSAGE_CHARS);
            let text = format!("the arguments must be one JSON object, but were {given}");
            return Ok(ToolResult::error(call, text));
        };
        if let Some(objection) = objection {
            return Ok(ToolResult::error(call, objection));
        }

        match connection.call(tool, arguments.clone()).await {
            Ok(reply) => Ok(ToolResult {
                call_id: call.id.clone(),
                text: reply.text(),
                is_error: reply.is_error(),
            }),
            Err(refusal @ postern_probe::Error::Refused { .. }) => {
                Ok(ToolResult::error(call, refusal.to_string()))
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Returns why the call at `position` in its turn is not to be run, if it isn't.
fn objection_to(call: &ToolCall, position: usize, ledger: &Ledger) -> Option<String> {
    // A call that failed may be worth another try.
    let mut earlier_calls = ledger.identical_calls(&call.name, &call.arguments);
    if earlier_calls.any(|earlier| earlier.error.is_none()) {
        return Some("this call was already made; use its result, and answer".to_owned());
    }
    if position >= MAX_CALLS_IN_TURN {
        return Some(format!("only {MAX_CALLS_IN_TURN} calls are run in one turn"));
    }
    None
}
