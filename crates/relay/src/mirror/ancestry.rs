//! How the owner's branches have moved since they were last served.

use std::collections::{HashMap, HashSet};

use super::store::Contents;
use crate::branches::Tips;
use crate::error::Result;
use crate::git::{Git, Node};
use crate::journal::Journal;
use crate::names::Id;
use crate::submission::State;

#[derive(Clone, Copy, PartialEq)]
enum Descent {
    /// Everything new descends from the old commit.
    Only,
    /// It also has commits from before it, by a merge.
    Also,
    Not,
}

/// Asks the owner's repository once for each pair of commits.
pub struct Ancestry<'a> {
    git: &'a Git,
    known: HashMap<(Id, Id), Descent>,
}

impl<'a> Ancestry<'a> {
    pub fn new(git: &'a Git) -> Self {
        Self { git, known: HashMap::new() }
    }

    fn descent(&mut self, tip: Id, old: Id) -> Result<Descent> {
        if let Some(&known) = self.known.get(&(tip, old)).or((tip == old).then_some(&Descent::Only))
        {
            return Ok(known);
        }
        // One process settles the usual case. It fails if the old commit has been collected, which `contains` allows for.
        let descent = match self.git.commits(tip, [old]) {
            Ok(new) if Node::foundations(&new) == [old] => Descent::Only,
            _ if self.git.contains(tip, old)? => Descent::Also,
            _ => Descent::Not,
        };
        self.known.insert((tip, old), descent);
        Ok(descent)
    }

    pub fn contains(&mut self, tip: Id, old: Id) -> Result<bool> {
        Ok(self.descent(tip, old)? != Descent::Not)
    }

    pub fn grows_only_from(&mut self, tip: Id, old: Id) -> Result<bool> {
        Ok(self.descent(tip, old)? == Descent::Only)
    }

    /// Whether a store may keep all that it holds: it is still shared, or is agents' own work that the owner has merged.
    pub fn can_grow(
        &mut self,
        (held, wanted): (&Contents, &Contents),
        branches: &Tips,
        journal: &Journal,
    ) -> Result<bool> {
        if (&held.boundaries, &held.owners_shallow) != (&wanted.boundaries, &wanted.owners_shallow)
        {
            return Ok(false);
        }
        let mut deleted = Vec::new();
        for (branch, &old) in &held.tips {
            match wanted.tips.get(branch) {
                Some(&tip) if self.contains(tip, old)? => {}
                Some(_) => return Ok(false),
                None => deleted.push(old),
            }
        }
        // Asking fails where Git has collected the commits already.
        Ok(deleted.is_empty()
            || self.may_stay(&deleted, &wanted.tips, branches, journal).unwrap_or(false))
    }

    fn may_stay(
        &self,
        deleted: &[Id],
        shared: &Tips,
        branches: &Tips,
        journal: &Journal,
    ) -> Result<bool> {
        let beyond =
            |tips: &Tips| self.git.commits_of(deleted.iter().copied(), tips.values().copied());
        let unshared = beyond(shared)?;
        let from_agents: HashSet<&Id> = journal
            .naming(unshared.iter().map(|node| node.id))
            .filter(|it| it.state == State::Landed)
            .flat_map(|it| &it.commits)
            .collect();
        Ok(unshared.is_empty()
            || (unshared.iter().all(|node| from_agents.contains(&node.id))
                && beyond(branches)?.is_empty()))
    }
}
