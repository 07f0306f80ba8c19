//! What a landing is asked to do, and why it may not.

use std::fmt;

use postern_git::{Branch, Id};

use crate::share::Agent;
use crate::submission::Submission;

/// A move of a branch.
pub struct Landing<'a> {
    pub branch: &'a Branch,
    /// Where it must be now; `None` for a new branch.
    pub old: Option<Id>,
    /// What to journal once it has moved.
    pub submissions: &'a [Submission],
    pub actor: Actor<'a>,
}

/// Whose act a landing is.
#[derive(Clone, Copy)]
pub enum Actor<'a> {
    /// Its token is checked again at the last moment, since a landing may have had to wait.
    Agent(&'a Agent),
    /// Only the owner's own act may run their filters.
    Owner,
}

/// Why a branch can't move now without disturbing the owner. It names no folder of theirs.
pub struct Obstacle {
    pub path: Option<String>,
    pub detail: &'static str,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(formatter, "{path}: {}", self.detail),
            None => formatter.write_str(self.detail),
        }
    }
}

/// Why an attempt has not left the ref at its new value.
pub enum Setback {
    Blocked(Obstacle),
    /// A command of the owner's got in between.
    Interrupted,
}
