//! The tracker server, as a model's tools. A model's mistake goes back to it as an error that it can act on.

use std::time::Duration;

use futures_util::future::try_join_all;
use postern_probe::{Connection, Options, Program, Target, Tool, find_tool};
use postern_text::excerpt;
use serde_json::{Value, json};

use crate::{Ledger, Result};

pub(crate) const TOOLS: [&str; 3] = ["search_issues", "get_issue", "get_activity"];
/// Longer than the server's own limit on a call, whose failure the model can read.
const TIME_LIMIT: Duration = Duration::from_secs(200);
const MAX_CALLS_A_TURN: usize = 16;

pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl ToolCall {
    /// From a `name` and `arguments` in OpenAI's formats. Arguments that aren't JSON stay as text, to be shown to the model.
    pub fn of_function(id: String, function: &Value) -> Self {
        let arguments = match &function["arguments"] {
            Value::Null => json!({}),
            Value::String(text) if text.trim().is_empty() => json!({}),
            Value::String(text) => {
                serde_json::from_str(text).unwrap_or_else(|_| text.clone().into())
            }
            other => other.clone(),
        };
        Self { id, name: function["name"].as_str().unwrap_or_default().to_owned(), arguments }
    }
}

pub(crate) struct Outcome {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

impl Outcome {
    /// The text for a format that has no field to mark an error.
    pub fn labelled(&self) -> String {
        format!("{}{}", if self.is_error { "Error: " } else { "" }, self.text)
    }
}

#[derive(Default)]
pub(crate) struct Toolbox {
    /// Dropping it ends the server, which only reads.
    connection: Option<Connection>,
    pub tools: Vec<Tool>,
}

impl Toolbox {
    pub async fn open(server: Program) -> Result<Self> {
        let options = Options { time_limit: TIME_LIMIT, ..Options::default() };
        let mut connection = Connection::start(&Target::Program(server), options)?;
        connection.handshake().await?;
        let mut tools = connection.tools().await?;
        tools.retain(|tool| TOOLS.contains(&&*tool.name));
        Ok(Self { connection: Some(connection), tools })
    }

    /// Runs a turn's calls at once. Their outcomes are in the same order.
    pub async fn run(&self, calls: &[ToolCall], ledger: &mut Ledger) -> Result<Vec<Outcome>> {
        let (mut places, mut work) = (Vec::new(), Vec::new());
        for (index, call) in calls.iter().enumerate() {
            // A call that failed may be worth another try.
            let objection =
                if ledger.earlier(&call.name, &call.arguments).any(|it| it.error.is_none()) {
                    Some("this call was already made; use its result, and answer".to_owned())
                } else if index >= MAX_CALLS_A_TURN {
                    Some(format!("only {MAX_CALLS_A_TURN} calls are run in one turn"))
                } else {
                    None
                };
            places.push(ledger.begin(&call.name, &call.arguments)?);
            work.push(self.call(call, objection));
        }
        let outcomes = try_join_all(work).await?;
        for (place, outcome) in places.into_iter().zip(&outcomes) {
            ledger.finish(place, &outcome.text, outcome.is_error);
        }
        Ok(outcomes)
    }

    async fn call(&self, call: &ToolCall, objection: Option<String>) -> Result<Outcome> {
        let failed = |text| Ok(Outcome { id: call.id.clone(), text, is_error: true });
        let Some(connection) = &self.connection else {
            return failed("there are no tools; answer from what you were given".to_owned());
        };
        let Ok(tool) = find_tool(&self.tools, &call.name) else {
            return failed(format!("there is no such tool; use {}", TOOLS.join(", ")));
        };
        let Value::Object(arguments) = &call.arguments else {
            let given = excerpt(&call.arguments.to_string(), 300);
            return failed(format!("the arguments must be one JSON object, but were {given}"));
        };
        if let Some(objection) = objection {
            return failed(objection);
        }
        match connection.call(tool, arguments.clone()).await {
            Ok(it) => Ok(Outcome { id: call.id.clone(), text: it.text(), is_error: it.is_error() }),
            Err(refusal @ postern_probe::Error::Refused { .. }) => failed(refusal.to_string()),
            Err(error) => Err(error.into()),
        }
    }
}
