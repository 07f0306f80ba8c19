//! What is sent for one turn and what comes back, whichever wire format carries them.

use postern_probe::Tool;
use serde_json::Value;

use crate::toolbox::ToolCall;

pub struct TurnRequest<'a> {
    pub system_prompt: &'a str,
    pub tools: &'a [Tool],
    /// Every earlier message, in the wire format's own shape.
    pub history: &'a [Value],
    pub max_reply_tokens: Option<u64>,
}

/// A model's whole reply.
pub struct Turn {
    /// What to add to the history.
    pub messages: Vec<Value>,
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Whether the model wants to go on with no new input.
    pub is_paused: bool,
}
