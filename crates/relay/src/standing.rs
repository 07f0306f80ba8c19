//! What a branch is to the owner's tasks. The gate keeps no tasks, so whoever starts it says how to ask.

use postern_git::{Branch, CommitSet};

use crate::error::{Code, Problem, Result};
use crate::repository::Repository;

pub type StandingOf = fn(&Repository, &Branch) -> Result<Standing>;

#[derive(PartialEq)]
pub enum Standing {
    Usual,
    /// The owner made it for one agent, which may rewrite its own commits on it.
    Assigned {
        /// Commits of another task or of a former base that the branch builds on. The owner expects a rebase off them.
        footholds: CommitSet,
    },
    Closed,
    /// Tasks are merged into it, so only the owner may move it (invariant 10).
    Base,
}

impl Standing {
    pub(crate) fn check_writable(&self, branch: &Branch) -> Result<(), Problem> {
        match self {
            Self::Usual | Self::Assigned { .. } => Ok(()),
            Self::Closed => Err(Code::Refused.problem(
                format!("the owner has closed the task on {branch}"),
                "stop working on it; the task may say why",
            )),
            Self::Base => Err(Code::Refused.problem(
                format!("{branch} is the base of a task, so only the owner may move it"),
                "send to a branch of your own",
            )),
        }
    }
}
