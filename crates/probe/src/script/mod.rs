//! Test scripts: steps in TOML, run in order on one connection.
//!
//! A script must not pass by accident. So an unknown key is an error, a step fails on any error that it doesn't
//! expect, and an expected error has to come from the server's answer, never from its death or silence.

mod answers;
mod explanation;
mod failure;
mod junit;
mod matching;
mod notifications;
mod parse;
mod reply;
mod report;
mod run;
mod toml_values;
mod variables;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use self::failure::Failure;
pub use self::junit::junit_xml;
pub use self::parse::ParseError;
pub use self::report::{ScriptReport, StepReport, Verdict};
use self::variables::Variables;
use crate::{Object, Root};

pub struct Script {
    pub steps: Vec<Step>,
    /// Whether Postern opens the connection, rather than the script's own `raw` steps.
    handshake: bool,
    roots: Option<Vec<Root>>,
    /// The environment's variables, to which a run adds what its steps save.
    variables: Variables,
    time_limit: Option<Duration>,
}

pub struct Step {
    pub name: String,
    /// The line on which the step starts, counted from 1.
    pub line: usize,
    action: Action,
    arguments: Object,
    expect: Option<Value>,
    contains: Vec<String>,
    matches: Vec<String>,
    notifications: Vec<Value>,
    /// Answers to the server's questions of each kind, in order.
    elicitation: Vec<Value>,
    sampling: Vec<Value>,
    expects_error: bool,
    /// The names to save values under, each with its path in the result.
    save: BTreeMap<String, String>,
    time_limit: Option<Duration>,
}

/// What a step sends: a tool's name, a method, or a whole line.
enum Action {
    Call(String),
    Request(String),
    Raw(String),
    /// A raw line to which no reply is owed.
    Notify(String),
}
