//! What an agent does. All of the text is the agent's own.

#[derive(Debug, PartialEq)]
pub enum Event {
    /// It can now be given a prompt. With `is_resumed`, it remembers the earlier session.
    Opened {
        session: String,
        is_resumed: bool,
    },
    /// The next piece of a message.
    Said(String),
    /// It has called a tool. This is the command, or else the call's title.
    Ran(String),
    Planned(Vec<PlanStep>),
    /// `cut_short` is the protocol's reason, unless the agent has ended the turn as usual.
    TurnEnded {
        cut_short: Option<String>,
    },
    /// It could not open a session, or has given up on a turn.
    Failed {
        message: String,
        needs_sign_in: bool,
    },
    /// Its output has ended. `last_words` is the end of all that it printed outside the protocol.
    Gone {
        last_words: String,
    },
}

#[derive(Debug, PartialEq)]
pub struct PlanStep {
    pub text: String,
    pub is_done: bool,
}
