//! The kinds of question that a server may ask, if its client offers them.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// Input from the user.
    Elicitation,
    /// A reply from a model.
    Sampling,
    /// The folders that the server may work in.
    Roots,
}

impl Feature {
    pub const ALL: [Self; 3] = [Self::Elicitation, Self::Sampling, Self::Roots];

    /// Returns the feature's name as a client's capability, and as a key in a script.
    pub fn name(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation",
            Self::Sampling => "sampling",
            Self::Roots => "roots",
        }
    }

    pub(crate) fn capability(self) -> Value {
        match self {
            Self::Elicitation => json!({"form": {}, "url": {}}),
            Self::Sampling | Self::Roots => json!({}),
        }
    }
}
