//! What an agent asks for, and how things stand when it does.

use postern_git::{Branch, Id};

use crate::error::{Code, Error, Result};
use crate::hint::Hint;
use crate::mirror::View;
use crate::repository::Repository;
use crate::share::{Agent, Share};
use crate::standing::{Standing, StandingOf};
use crate::submission::{State, Submission, Target, Via};

pub struct Request<'a> {
    pub agent: &'a Agent,
    pub target: Target,
    pub via: Via,
    /// Equal for a submission that is sent again.
    pub key: String,
    pub dry_run: bool,
}

impl Request<'_> {
    /// A submission for this request, with nothing yet known of its commits.
    pub fn submission(&self, state: State) -> Submission {
        Submission::new(state, self.target.clone(), &self.agent.name, self.via, &self.key)
    }

    /// Whether `submission` came from the same agent, for the same branch.
    pub fn continues(&self, submission: &Submission) -> bool {
        submission.agent == self.agent.name && submission.target == self.target
    }
}

/// The share and the journal at one moment, as far as they bear on a request that the agent may make.
pub struct Situation {
    pub view: View,
    pub branch: Branch,
    /// The branch's tip; `None` for a new branch.
    pub head: Option<Id>,
    /// The agent's own held submission for the branch.
    pub held: Option<Submission>,
    pub standing: Standing,
    /// Where the base of the branch's task is. It may not be shared.
    pub base_tip: Option<Id>,
}

impl Situation {
    /// Fails if the agent may not write the branch.
    pub fn read(
        repository: &Repository,
        share: &Share,
        standing_of: StandingOf,
        view: View,
        request: &Request,
    ) -> Result<Self> {
        let branch = request.target.branch().cloned().ok_or_else(|| {
            let hint = "agents can write only branches: no tags, notes or other refs";
            Code::Refused.error(format!("{} is not a branch", request.target.as_str()), hint)
        })?;
        share.authorise(request.agent, &branch, &view.branches)?;
        let standing = standing_of(repository, &branch)?;
        standing.check_writable(&branch)?;
        let held = repository.journal.read()?.held(&request.agent.name, &branch).cloned();
        let head = view.tips.get(&branch).copied();
        if head != view.branches.tips.get(&branch).copied() {
            return Err(Code::Locked.error(
                format!("the owner has commits on {branch} that they have yet to share"),
                Hint::AskOwnerToShare,
            ));
        }
        let base_tip =
            view.branches.base_tip(&branch, |other| share.is_writable(other, &view.branches));
        Ok(Self { view, branch, head, held, standing, base_tip })
    }

    pub fn shared_tips(&self) -> Vec<Id> {
        self.view.tips.values().copied().collect()
    }
}

pub fn stale(branch: &Branch, expected: Option<Id>, found: Id) -> Error {
    let expected = expected.map(|id| format!("expected {}, ", id.short())).unwrap_or_default();
    Code::StaleHead.error(
        format!("{branch} has moved since you read its head\n  {expected}found {}", found.short()),
        Hint::Rebase,
    )
}
