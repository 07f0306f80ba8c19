//! Branches, each with the commit that it is at.

use std::collections::BTreeMap;

use postern_git::{Branch, Id, Objects};

pub type Tips = BTreeMap<Branch, Id>;

/// Leaves out the branches whose commit is missing or damaged, so that one such doesn't stop what is asked about the others.
pub fn readable_tips(objects: &Objects, mut tips: Tips) -> Tips {
    tips.retain(|_, tip| objects.has_commit(*tip).unwrap_or(false));
    tips
}
