//! The record of one run, and the limits on it. Every back end reports here, so all are held to the same rules.

use serde::Serialize;
use serde_json::Value;

use crate::check::Evidence;
use crate::{Error, Problem, Result, Usage};

/// How often a call may be made again. Once more ends the run.
const MAX_REPEATS: usize = 2;

#[derive(Clone, Copy)]
pub struct Limits {
    pub turns: u64,
    /// Input and output, over all turns.
    pub tokens: u64,
    /// The output of one turn, in place of the back end's own limit.
    pub reply_tokens: Option<u64>,
}

#[derive(Serialize)]
pub struct Call {
    pub tool: String,
    /// As the model gave them, so not always an object.
    pub arguments: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

pub enum Event<'a> {
    Calling(&'a Call),
    CallFailed { tool: &'a str, error: &'a str },
    Retrying { cause: &'a Error, pause: std::time::Duration },
    Correcting(&'a [Problem]),
}

pub struct Ledger {
    pub usage: Usage,
    pub calls: Vec<Call>,
    pub(crate) limits: Limits,
    pub(crate) evidence: Evidence,
    on_event: fn(Event),
}

impl Ledger {
    pub fn new(limits: Limits, on_event: fn(Event)) -> Self {
        let (usage, evidence) = Default::default();
        Self { usage, calls: Vec::new(), limits, evidence, on_event }
    }

    /// Whether the tracker has said anything, if only that an item doesn't exist.
    pub fn has_data(&self) -> bool {
        self.evidence.has_data
    }

    pub(crate) fn tell(&self, event: Event) {
        (self.on_event)(event);
    }

    /// Fails if the limits leave no room for another turn.
    pub(crate) fn check_room(&self) -> Result<()> {
        if self.usage.turns >= self.limits.turns {
            return Err(Error::Turns(self.limits.turns));
        }
        if self.usage.tokens() >= self.limits.tokens {
            return Err(Error::Tokens(self.limits.tokens));
        }
        Ok(())
    }

    /// Records a call, and returns its place.
    pub(crate) fn begin(&mut self, tool: &str, arguments: &Value) -> Result<usize> {
        if self.earlier(tool, arguments).count() > MAX_REPEATS {
            return Err(Error::Repeating(postern_text::excerpt(tool, 80)));
        }
        let (tool, arguments) = (tool.to_owned(), arguments.clone());
        let call = Call { tool, arguments, error: None };
        self.tell(Event::Calling(&call));
        self.calls.push(call);
        Ok(self.calls.len() - 1)
    }

    pub(crate) fn earlier(&self, tool: &str, arguments: &Value) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(move |call| call.tool == tool && call.arguments == *arguments)
    }

    /// Records what the model was told. A failure can echo the model's words, so it shows at most that an item is missing.
    pub(crate) fn finish(&mut self, place: usize, text: &str, is_error: bool) {
        let result = serde_json::from_str::<Value>(text).unwrap_or_default();
        if is_error {
            let error = postern_text::excerpt(result["message"].as_str().unwrap_or(text), 300);
            self.tell(Event::CallFailed { tool: &self.calls[place].tool, error: &error });
            self.calls[place].error = Some(error);
            self.evidence.learn_failure(&self.calls[place].arguments, &result);
        } else {
            self.evidence.learn(&self.calls[place].arguments, &result);
        }
    }
}
