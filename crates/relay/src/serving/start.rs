//! The branch that an agent means when it names none. It is never one with another agent's work.

use postern_git::Branch;

use super::handle::Serving;
use crate::branches::Branches;
use crate::error::Result;
use crate::pattern::Pattern;
use crate::share::Agent;

impl Serving<'_> {
    /// Where the agent's work goes. The branch may not exist yet.
    pub fn own_branch(&self, agent: &Agent) -> Result<Branch> {
        match agent.write {
            None => Ok(self.mirror.primary.clone()),
            Some(_) => Ok(self.own_among(agent, &self.repository.branches()?)),
        }
    }

    /// What a clone checks out, and the tools read: the agent's own branch or, until that exists, a read-only one.
    pub fn starting_branch(&self, agent: &Agent) -> Result<Branch> {
        match (&agent.write, &self.mirror.share.read[..]) {
            (None, []) => Ok(self.mirror.primary.clone()),
            _ => self.start_among(agent, &self.repository.branches()?),
        }
    }

    fn own_among(&self, agent: &Agent, branches: &Branches) -> Branch {
        let share = &self.mirror.share;
        let primary = &self.mirror.primary;
        let is_own = |branch: &&Branch| share.lets_write(agent, branch, branches);
        let existing = [primary].into_iter().chain(branches.tips.keys()).find(is_own).cloned();
        let to_make = || agent.write.iter().flatten().next().map(Pattern::example);
        existing.or_else(to_make).unwrap_or_else(|| primary.clone())
    }

    pub(super) fn start_among(&self, agent: &Agent, branches: &Branches) -> Result<Branch> {
        let share = &self.mirror.share;
        let primary = &self.mirror.primary;
        let own = self.own_among(agent, branches);
        let exists = |branch: &Branch| branches.tips.contains_key(branch);
        if exists(&own) && share.lets_write(agent, &own, branches) {
            return Ok(own);
        }
        let read_only = || share.read.iter().filter(|branch| exists(branch));
        if let Some(branch) =
            read_only().find(|branch| branches.is_protected(branch)).or(read_only().next())
        {
            return Ok(branch.clone());
        }
        // Until an agent writes it, the primary branch has only the owner's work.
        let is_unwritten = self.repository.journal.read()?.landed_on(primary).next().is_none();
        Ok(if exists(primary) && is_unwritten { primary.clone() } else { own })
    }
}
