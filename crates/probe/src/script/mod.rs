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
mod saved;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

pub use self::failure::Failure;
pub use self::junit::junit_xml;
pub use self::matching::Difference;
pub use self::parse::ParseError;
pub use self::report::{ScriptReport, StepReport, Verdict};
pub use self::run::{Outcome, Run};
use self::saved::Saved;
use crate::Root;

pub struct Script {
    pub steps: Vec<Step>,
    handshake: bool,
    roots: Option<Vec<Root>>,
    variables: Saved,
    time_limit: Option<Duration>,
}

pub struct Step {
    pub name: String,
    /// Where it starts in the script, from 1.
    pub line: usize,
    action: Action,
    /// An object.
    arguments: Value,
    expect: Option<Value>,
    contains: Vec<String>,
    matches: Vec<String>,
    notifications: Vec<Value>,
    /// Answers to the server's questions of each kind, in order.
    elicitation: Vec<Value>,
    sampling: Vec<Value>,
    expects_error: bool,
    /// Names, each with a path into the result.
    save: BTreeMap<String, String>,
    time_limit: Option<Duration>,
}

enum Action {
    Call(String),
    Request(String),
    Raw(String),
    /// A raw line to which no reply is owed.
    Notify(String),
}
