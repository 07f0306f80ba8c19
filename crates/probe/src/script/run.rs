//! Runs a script. It stops at the first failure, since later steps build on earlier ones and may change things.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::matching::{Difference, differences};
use super::saved::{Saved, find};
use super::{Action, Script, Step};
use crate::{Connection, Error, Object, Options, Output, Target, Tool, find_tool};

pub struct Run {
    /// One for each step that was tried. Only the last can be a failure.
    pub outcomes: Vec<Outcome>,
    pub output: Output,
}

pub struct Outcome {
    pub elapsed: Duration,
    pub failure: Option<Failure>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Connection(#[from] Error),
    #[error("{0}")]
    Template(String),
    #[error("the answer is an error, and the step has no `error = true`")]
    UnexpectedError { text: String },
    #[error("the step expects an error, but the answer is not one")]
    UnexpectedSuccess { text: String },
    #[error("the result is not as expected")]
    Differs { differences: Vec<Difference>, result: Value },
    #[error("the answer does not contain {wanted:?}")]
    Lacks { wanted: String, text: String },
    #[error("the result has no `{path}` to save")]
    NothingToSave { path: String, result: Value },
}

/// What came back, in the forms that a step can look at.
struct Answer {
    is_error: bool,
    text: String,
    value: Value,
    /// Whether `value` is the server's own, rather than made out of `text`.
    is_structured: bool,
}

impl Answer {
    fn json(is_error: bool, value: Value) -> Self {
        Self { is_error, text: value.to_string(), value, is_structured: true }
    }
}

struct Session {
    connection: Connection,
    tools: Vec<Tool>,
    saved: Saved,
}

impl Script {
    /// A server that can't be started, or fails the handshake, fails the first step.
    pub async fn run(&self, target: &Target, options: &Options) -> Run {
        let time_limit = self.time_limit.unwrap_or(options.time_limit);
        let mut session = match Connection::start(target, Options { time_limit, ..options.clone() })
        {
            Ok(connection) => Session { connection, tools: Vec::new(), saved: Saved::default() },
            Err(error) => {
                let outcome = Outcome { elapsed: Duration::ZERO, failure: Some(error.into()) };
                return Run { outcomes: vec![outcome], output: Output::default() };
            }
        };
        let mut outcomes: Vec<Outcome> = Vec::new();
        for step in &self.steps {
            let start = Instant::now();
            let attempt = async {
                if self.handshake && outcomes.is_empty() {
                    session.connection.handshake().await?;
                }
                session.connection.options.time_limit = step.time_limit.unwrap_or(time_limit);
                session.take(step).await
            };
            let failure = attempt.await.err();
            let failed = failure.is_some();
            outcomes.push(Outcome { elapsed: start.elapsed(), failure });
            if failed {
                break;
            }
        }
        Run { outcomes, output: session.connection.close().await }
    }
}

impl Session {
    async fn take(&mut self, step: &Step) -> Result<(), Failure> {
        let arguments = match self.saved.fill(&step.arguments).map_err(Failure::Template)? {
            Value::Object(arguments) => arguments,
            _ => Object::new(),
        };
        let answer = match &step.action {
            Action::Call(tool) => self.call(tool, arguments).await,
            Action::Request(method) => {
                let result = self.connection.request(method, arguments).await;
                result.map(|result| Answer::json(result["isError"] == true, result))
            }
            Action::Raw(line) => self.connection.raw(self.fill(line)?).await.map(|reply| {
                Answer::json(
                    reply["error"].is_object() || reply["result"]["isError"] == true,
                    reply,
                )
            }),
            Action::Notify(line) => return Ok(self.connection.send(self.fill(line)?).await?),
        };
        let answer = match (answer, &step.action) {
            // A refusal of the listing that comes before a call is not the tool's answer.
            (Err(Error::Refused { method, error }), action)
                if method == "tools/call" || matches!(action, Action::Request(_)) =>
            {
                Answer::json(true, error)
            }
            (answer, _) => answer?,
        };
        self.judge(step, answer)
    }

    /// The tool must be listed, or a misspelt name would pass for the error that a step expects.
    async fn call(&mut self, name: &str, arguments: Object) -> crate::Result<Answer> {
        // An earlier call may have added it.
        if !self.tools.iter().any(|tool| tool.name == name) {
            self.tools = self.connection.tools().await?;
        }
        let result = self.connection.call(find_tool(&self.tools, name)?, arguments).await?;
        let is_structured = result.structured.is_some();
        Ok(Answer {
            is_error: result.is_error,
            text: result.text(),
            is_structured,
            value: result.into_value(),
        })
    }

    fn judge(&mut self, step: &Step, answer: Answer) -> Result<(), Failure> {
        let Answer { is_error, text, value: result, is_structured } = answer;
        match (is_error, step.expects_error) {
            (true, false) => return Err(Failure::UnexpectedError { text }),
            (false, true) => return Err(Failure::UnexpectedSuccess { text }),
            _ => {}
        }
        if let Some(expected) = &step.expect {
            let expected = self.saved.fill(expected).map_err(Failure::Template)?;
            let differences = differences(&expected, &result);
            if !differences.is_empty() {
                return Err(Failure::Differs { differences, result });
            }
        }
        for wanted in &step.contains {
            let wanted = self.fill(wanted)?;
            if !(text.contains(&wanted) || is_structured && mentions(&result, &wanted)) {
                return Err(Failure::Lacks { wanted, text });
            }
        }
        for (name, path) in &step.save {
            let Some(value) = find(&result, path) else {
                return Err(Failure::NothingToSave { path: path.clone(), result });
            };
            self.saved.0.insert(name.clone(), value.clone());
        }
        Ok(())
    }

    fn fill(&self, text: &str) -> Result<String, Failure> {
        self.saved.fill_text(text).map_err(Failure::Template)
    }
}

/// Looks inside a result's strings, whose quotes and line breaks are escaped in its text.
fn mentions(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text.contains(wanted),
        Value::Array(items) => items.iter().any(|item| mentions(item, wanted)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, wanted)),
        _ => false,
    }
}
