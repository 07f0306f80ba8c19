//! What tasks are judged against.

use postern_git::Branch;
use postern_relay::{Branches, Depth, Share, Submission};

/// The repository at one moment. Read it after the records, so that it is never the older of the two.
pub struct RepoSnapshot {
    pub branches: Branches,
    pub waiting: Vec<Submission>,
    /// The shares that are running or were last started or, if none has run over HTTP, the one in the settings.
    pub shares: Vec<Share>,
    pub running: Vec<Share>,
}

impl RepoSnapshot {
    pub fn is_writable(&self, branch: &Branch) -> bool {
        self.shares.iter().any(|share| share.is_writable(branch, &self.branches))
    }

    pub fn default_branch(&self) -> Option<Branch> {
        self.branches.default_branch(|branch| self.is_writable(branch))
    }

    /// Whether a share gives agents the branch to write. A relay on stdio that has stopped no longer counts.
    pub fn is_given_to_agents(&self, branch: &Branch) -> bool {
        let lasting = self.shares.iter().filter(|share| share.depth == Depth::History);
        let mut shares = lasting.chain(&self.running);
        shares.any(|share| share.is_writable(branch, &self.branches))
    }

    pub fn is_task(&self, branch: &Branch) -> bool {
        self.branches.tips.contains_key(branch) && self.is_writable(branch)
    }
}
