//! What the journal says.

use postern_git::{Id, RefName};

use crate::submission::{State, Submission};

#[derive(Clone, Debug, PartialEq)]
pub enum JournalEntry {
    /// A ref is about to move.
    Intent(Intent),
    /// The new state of these submissions. With none, it only closes the last intent.
    Outcome(Vec<Submission>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Intent {
    pub reference: RefName,
    pub old: Option<Id>,
    pub new: Id,
    /// The worktree that has the branch checked out.
    pub worktree: Option<Advancing>,
    /// The outcome, should the ref turn out to have moved.
    pub submissions: Vec<Submission>,
}

impl Intent {
    /// The landed ref that is made with the move, if a submission lands by it.
    pub fn landed_ref(&self) -> Option<RefName> {
        let last = self.submissions.last()?;
        if last.state == State::Landed { Some(last.landed_ref()) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Advancing {
    /// Its folder under `worktrees/`; `None` for the main one.
    pub name: Option<String>,
    /// Whether the owner's filters may run.
    pub may_run_filters: bool,
    /// Whether the paths to be changed were found clean, and so may since have been written.
    pub is_writing: bool,
}
