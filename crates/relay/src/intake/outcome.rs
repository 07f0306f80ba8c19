//! What became of a request. Being held or refused is an outcome, not an error.

use postern_git::Id;

use crate::error::Problem;
use crate::submission::Submission;

pub enum Outcome {
    /// A new submission has landed, or is held or refused. The agent's earlier held one may be superseded by it.
    Recorded { submission: Submission, superseded: Option<Box<Submission>> },
    /// The same was sent before, and this is how it stands now (invariant 8).
    Repeated(Submission),
    /// The branch has these commits already.
    AlreadyThere { head: Id, ids_preserved: bool },
    /// The submission that a dry run would have been. It has no number.
    DryRun(Submission),
    /// It was refused before policy. `refusal` is its record, unless the journal had one like it already.
    Forbidden { problem: Problem, refusal: Option<Submission> },
}

impl Outcome {
    /// The submissions that have been added to the journal or changed in it, in order.
    pub(crate) fn news(&self) -> Vec<&Submission> {
        match self {
            Self::Recorded { submission, superseded } => {
                superseded.as_deref().into_iter().chain([submission]).collect()
            }
            Self::Forbidden { refusal, .. } => Vec::from_iter(refusal),
            Self::Repeated(_) | Self::AlreadyThere { .. } | Self::DryRun(_) => Vec::new(),
        }
    }
}
