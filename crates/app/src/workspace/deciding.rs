//! Accepting, rejecting and undoing a submission.

use postern_relay::{Cause, Id, Rule, State, Submission};
use postern_tasks::Tasks;

use super::Workspace;
use crate::error::Result;
use crate::notices::Notices;

/// Dropping it waits for the owner's `on_submission` command, so show it first.
pub struct Decision {
    /// As it stands now.
    pub submission: Submission,
    /// The tip of the commits that no branch has any more, if the decision dropped any.
    pub dropped_tip: Option<Id>,
    _notices: Option<Notices>,
}

impl Workspace {
    /// With no number, it takes the only held submission.
    pub fn accept(&self, number: Option<u64>) -> Result<Decision> {
        self.decide(|| Tasks::accept(&self.repository, number))
    }

    /// With no number, it takes the only held submission.
    pub fn reject(&self, number: Option<u64>, reason: Option<String>) -> Result<Decision> {
        self.decide(|| self.owner().reject(number, reason))
    }

    pub fn undo(&self, number: u64, reason: Option<String>) -> Result<Decision> {
        self.decide(|| self.owner().undo(number, reason))
    }

    /// Nothing is decided while the settings are broken, since no notice of it could be sent.
    fn decide(&self, act: impl FnOnce() -> postern_relay::Result<Submission>) -> Result<Decision> {
        let settings = self.settings()?;
        let submission = act()?;
        let notices = Notices::for_submissions(&settings, &self.repository, &self.reporter);
        if let Some(notices) = &notices {
            notices.send_submission(&submission);
        }
        Ok(Decision { dropped_tip: dropped_tip(&submission), submission, _notices: notices })
    }
}

fn dropped_tip(submission: &Submission) -> Option<Id> {
    let rewrites =
        submission.findings.iter().any(|finding| finding.cause == Cause::Rule(Rule::Rewrites));
    match submission.state {
        State::Rejected => submission.new,
        State::Landed if rewrites && !submission.merged => submission.old,
        _ => None,
    }
}
