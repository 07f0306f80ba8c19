//! How the owner's branches have moved since they were last served.

use std::collections::HashMap;

use super::store::Contents;
use crate::error::Result;
use crate::git::{Git, Node};
use crate::names::Id;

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

    /// Whether everything that a store holds is still shared.
    pub fn can_grow(&mut self, held: &Contents, wanted: &Contents) -> Result<bool> {
        for (branch, &old) in &held.tips {
            match wanted.tips.get(branch) {
                Some(&tip) if self.contains(tip, old)? => {}
                _ => return Ok(false),
            }
        }
        Ok((&held.boundaries, &held.owners_shallow) == (&wanted.boundaries, &wanted.owners_shallow))
    }
}
