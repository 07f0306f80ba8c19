//! The limits on one run, which hold for every back end, and on what its errors repeat.
//!
//! A run that passes a limit ends with an error, and no answer.

use std::time::Duration;

/// How long a model may say nothing. A local one can take minutes to read a long prompt.
pub(crate) const SILENCE_TIMEOUT: Duration = Duration::from_secs(600);
/// The most bytes that one reply may hold.
pub(crate) const MAX_REPLY_SIZE: usize = 16 << 20;
/// How often the same call may be made. A model that makes it once more is going round in circles.
pub(crate) const MAX_IDENTICAL_CALLS: usize = 3;
/// How much an error repeats of a name that the model or its server sent, such as a tool's.
pub(crate) const MAX_QUOTED_NAME_CHARS: usize = 80;
/// How much an error repeats of a message from the model, its server or a tool.
pub(crate) const MAX_QUOTED_MESSAGE_CHARS: usize = 300;
/// How much an error repeats of Claude Code's own account of a failure.
pub(crate) const MAX_QUOTED_FAILURE_CHARS: usize = 500;

/// The limits that the user can set. A *turn* is one reply from the model.
#[derive(Clone, Copy)]
pub struct Limits {
    pub turns: u64,
    /// No turn starts once input and output together have reached this. A server that reports no usage never does.
    pub tokens: u64,
    /// The most output of one turn, in place of the back end's own limit. Claude Code isn't given it.
    pub reply_tokens: Option<u64>,
}
