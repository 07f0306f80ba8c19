//! Reads why a model stopped writing. The wire formats' reasons don't clash, so one list serves them all.

use postern_text::excerpt;

use crate::error::{Error, Result};
use crate::limits::MAX_QUOTED_NAME_CHARS;

/// Fails unless `reason` says that the model finished its turn.
///
/// An unknown reason fails too, since half an answer could pass the check and still mislead.
pub(crate) fn require_finished(reason: Option<&str>) -> Result<()> {
    let reason = reason.unwrap_or_default();
    match reason {
        "end_turn" | "tool_use" | "pause_turn" | "stop_sequence" => Ok(()),
        "" | "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" => Ok(()),
        "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" | "length" => {
            Err(Error::CutOff(reason.to_owned()))
        }
        "refusal" | "content_filter" => Err(Error::Refused),
        _ => Err(Error::Stopped(excerpt(reason, MAX_QUOTED_NAME_CHARS))),
    }
}
