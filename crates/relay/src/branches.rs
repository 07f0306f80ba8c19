//! The owner's local branches at one moment.

use postern_git::{Branch, Id};

use crate::bases::TaskBases;
use crate::fold::fold;
use crate::tips::Tips;

const ALWAYS_PROTECTED: [&str; 3] = ["main", "master", "dev"];
/// Other names that a default branch often has. Agents may be given these to write, and then they aren't the default.
const OTHER_DEFAULTS: [&str; 2] = ["trunk", "develop"];

pub struct Branches {
    pub tips: Tips,
    /// Symbolic refs. Sharing or writing one would reach the branch behind it.
    pub(crate) aliases: Vec<Branch>,
    /// The branch that `origin/HEAD` names.
    pub(crate) upstream_default: Option<Branch>,
    /// The branch that `init.defaultBranch` names. It is read only if there is no protected branch.
    pub(crate) configured_default: Option<Branch>,
    pub bases: TaskBases,
}

impl Branches {
    /// The one that `origin/HEAD` names, or the first of the usual names that exists, or else the only branch that is the
    /// owner's alone. It is never just what is checked out.
    pub fn default_branch(&self, is_for_agents: impl Fn(&Branch) -> bool) -> Option<Branch> {
        if let Some(protected) = self.protected_default() {
            return Some(protected);
        }
        let is_owners = |branch: &Branch| self.tips.contains_key(branch) && !is_for_agents(branch);
        let others = OTHER_DEFAULTS.iter().filter_map(|name| name.parse().ok());
        if let Some(named) = self.configured_default.iter().cloned().chain(others).find(is_owners) {
            return Some(named);
        }
        let mut owners = self.tips.keys().filter(|branch| is_owners(branch));
        match (owners.next(), owners.next()) {
            (Some(only), None) => Some(only.clone()),
            _ => None,
        }
    }

    /// Returns the default branch, if it is one that agents can never write.
    pub fn protected_default(&self) -> Option<Branch> {
        let usual = ALWAYS_PROTECTED.iter().filter_map(|name| name.parse().ok());
        let mut candidates = self.upstream_default.iter().cloned().chain(usual);
        candidates.find(|branch| self.tips.contains_key(branch))
    }

    /// Where the base of the task on a branch is.
    pub(crate) fn base_tip(
        &self,
        task: &Branch,
        is_for_agents: impl Fn(&Branch) -> bool,
    ) -> Option<Id> {
        let named = self.bases.last_named(task).cloned();
        let base = named.or_else(|| self.default_branch(is_for_agents))?;
        self.tips.get(&base).copied()
    }

    /// Invariant 2. Case is ignored, as some file systems ignore it.
    pub fn is_protected(&self, branch: &Branch) -> bool {
        let name = fold(branch.as_str());
        ALWAYS_PROTECTED.contains(&name.as_str())
            || self
                .upstream_default
                .as_ref()
                .is_some_and(|upstream| fold(upstream.as_str()) == name)
    }
}
