//! What tasks are judged against.

use postern_git::Branch;
use postern_relay::{Branches, Share, Submission};

/// The repository at one moment. Read it after the records, so that it is never the older of the two.
pub struct Moment {
    pub branches: Branches,
    pub waiting: Vec<Submission>,
    /// Those that are running or were last started or, if none has run over HTTP, the one in the settings.
    pub shares: Vec<Share>,
}

impl Moment {
    pub fn is_writable(&self, branch: &Branch) -> bool {
        self.shares.iter().any(|share| share.is_writable(branch, &self.branches))
    }

    /// With none of the usual names, it is the only branch that is the owner's alone. It is never just what is
    /// checked out.
    pub fn default_branch(&self) -> Option<Branch> {
        self.branches.default_branch().or_else(|| {
            let mut own = self.branches.tips.keys().filter(|branch| !self.is_writable(branch));
            own.next().filter(|_| own.next().is_none()).cloned()
        })
    }

    pub fn is_task(&self, branch: &Branch) -> bool {
        self.branches.tips.contains_key(branch) && self.is_writable(branch)
    }
}
