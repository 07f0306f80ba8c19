//! The owner's local branches at one moment.

use std::collections::BTreeMap;

use postern_git::{Branch, Id};

use crate::fold::fold;

const ALWAYS_PROTECTED: [&str; 3] = ["main", "master", "dev"];

pub type Tips = BTreeMap<Branch, Id>;

pub struct Branches {
    pub tips: Tips,
    /// Symbolic refs. Sharing or writing one would reach the branch behind it.
    pub(crate) aliases: Vec<Branch>,
    /// The branch that `origin/HEAD` names.
    pub(crate) upstream_default: Option<Branch>,
}

impl Branches {
    /// The one that `origin/HEAD` names, or else the first of the usual names that exists.
    pub fn default_branch(&self) -> Option<Branch> {
        let usual = ALWAYS_PROTECTED.iter().filter_map(|name| name.parse().ok());
        self.upstream_default.iter().cloned().chain(usual).find(|it| self.tips.contains_key(it))
    }

    /// Invariant 2. Case is ignored, as some file systems ignore it.
    pub fn is_protected(&self, branch: &Branch) -> bool {
        let name = fold(branch.as_str());
        ALWAYS_PROTECTED.contains(&name.as_str())
            || self.upstream_default.as_ref().is_some_and(|it| fold(it.as_str()) == name)
    }
}
