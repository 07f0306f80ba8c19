//! The record of one run: its calls, what they returned, and what it has spent.
//!
//! Every back end reports here, so all are held to the same limits, and their answers are checked against the same kind
//! of evidence. The caller owns the ledger, and so still has it when a run fails.

use std::time::Duration;

use postern_text::excerpt;
use serde::Serialize;
use serde_json::Value;

use crate::check::{Evidence, Problem};
use crate::error::{Error, Result};
use crate::limits::{Limits, MAX_IDENTICAL_CALLS, MAX_QUOTED_MESSAGE_CHARS, MAX_QUOTED_NAME_CHARS};
use crate::usage::Usage;

/// A call that the model made to a tool.
#[derive(Serialize)]
pub struct Call {
    pub tool: String,
    /// The arguments as the model gave them, so not always an object.
    pub arguments: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Identifies a call that the ledger has recorded, and that has no result yet.
pub(crate) struct PendingCall {
    index: usize,
}

/// A step of a run, to be shown as it happens.
pub enum Event<'a> {
    Calling(&'a Call),
    CallFailed { tool: &'a str, error: &'a str },
    Retrying { cause: &'a Error, pause: Duration },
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
        Self {
            usage: Usage::default(),
            calls: Vec::new(),
            limits,
            evidence: Evidence::default(),
            on_event,
        }
    }

    /// Returns whether the tracker has said anything, if only that an item doesn't exist.
    pub fn has_data(&self) -> bool {
        self.evidence.has_data
    }

    pub(crate) fn announce(&self, event: Event) {
        (self.on_event)(event);
    }

    /// Fails if the limits leave no room for another turn.
    pub(crate) fn require_room_for_turn(&self) -> Result<()> {
        if self.usage.turns >= self.limits.turns {
            return Err(Error::Turns(self.limits.turns));
        }
        if self.usage.tokens() >= self.limits.tokens {
            return Err(Error::Tokens(self.limits.tokens));
        }
        Ok(())
    }

    /// Returns the recorded calls that have this tool and these arguments.
    pub(crate) fn identical_calls(
        &self,
        tool: &str,
        arguments: &Value,
    ) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(move |call| call.tool == tool && call.arguments == *arguments)
    }

    /// Records a call. Fails if the model has made it too often already.
    pub(crate) fn begin_call(&mut self, tool: &str, arguments: &Value) -> Result<PendingCall> {
        if self.identical_calls(tool, arguments).count() >= MAX_IDENTICAL_CALLS {
            return Err(Error::Repeating(excerpt(tool, MAX_QUOTED_NAME_CHARS)));
        }
        let call = Call { tool: tool.to_owned(), arguments: arguments.clone(), error: None };
        self.announce(Event::Calling(&call));
        let index = self.calls.len();
        self.calls.push(call);
        Ok(PendingCall { index })
    }

    /// Records the `text` that the model was given for a call.
    ///
    /// A failure can echo the model's own words, so it is evidence of no more than that an item is missing.
    pub(crate) fn finish_call(&mut self, pending: PendingCall, text: &str, is_error: bool) {
        let call = &self.calls[pending.index];
        let result: Value = serde_json::from_str(text).unwrap_or_default();
        if !is_error {
            self.evidence.learn_result(&call.arguments, &result);
            return;
        }
        self.evidence.learn_failure(&call.arguments, &result);
        let error = excerpt(result["message"].as_str().unwrap_or(text), MAX_QUOTED_MESSAGE_CHARS);
        self.announce(Event::CallFailed { tool: &call.tool, error: &error });
        self.calls[pending.index].error = Some(error);
    }
}
