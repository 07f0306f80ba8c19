//! What agents have been served, kept outside the mirror so that deleting the mirror loses nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use postern_git::{Branch, Id, Objects};
use serde::{Deserialize, Serialize};

use crate::branches::Tips;
use crate::error::Result;
use crate::repository::Repository;
use crate::state;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Served {
    /// The last tip served of each branch, by any share.
    pub tips: Tips,
    /// For a branch shared from its tip, the oldest commit served.
    pub boundaries: Tips,
    /// The oldest commits of each stretch that the owner has taken off a branch. Any work on that stretch contains one.
    pub rewound: BTreeMap<Branch, BTreeSet<Id>>,
    /// The last tip of each branch that was searched for secrets, with its history, and may be served.
    #[serde(default, skip_serializing_if = "Tips::is_empty")]
    pub clear_with_history: Tips,
    /// The same, for a branch that is shared from its tip on.
    #[serde(default, skip_serializing_if = "Tips::is_empty")]
    pub clear_from_tip: Tips,
    /// The hashes of the likely secrets that the owner lets agents have.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub allowed_secrets: BTreeSet<String>,
}

impl Served {
    fn file(repository: &Repository) -> PathBuf {
        repository.state_folder().join("served.json")
    }

    pub fn load(repository: &Repository) -> Result<Self> {
        let mut served: Self = state::load(&Self::file(repository))?.unwrap_or_default();
        // What was served without being searched can't be kept from agents any more.
        if served.clear_with_history.is_empty() && served.clear_from_tip.is_empty() {
            let tips = served.tips.clone().into_iter();
            (served.clear_from_tip, served.clear_with_history) =
                tips.partition(|(branch, _)| served.boundaries.contains_key(branch));
        }
        Ok(served)
    }

    pub fn store(&self, repository: &Repository) -> Result<()> {
        state::store(&Self::file(repository), self)
    }

    /// For each branch and its old tip, notes what that reaches and `kept` don't as taken off the branch.
    pub fn note_rewinds(
        &mut self,
        objects: &Objects,
        old_tips: &[(&Branch, Id)],
        kept: impl IntoIterator<Item = Id>,
    ) -> Result<()> {
        let mut present = Vec::new();
        for &(branch, old) in old_tips {
            match objects.has_commit(old)? {
                true => present.push((branch, old)),
                false => _ = self.rewound.entry(branch.clone()).or_default().insert(old),
            }
        }
        if present.is_empty() {
            return Ok(());
        }
        // One walk serves all of the branches.
        let dropped = objects.commits(present.iter().map(|(_, old)| *old), kept)?;
        let parents: HashMap<Id, &[Id]> =
            dropped.iter().map(|it| (it.id, &it.parents[..])).collect();
        for (branch, old) in present.into_iter().filter(|(_, old)| parents.contains_key(old)) {
            let rewound = self.rewound.entry(branch.clone()).or_default();
            let (mut unvisited, mut seen) = (vec![old], HashSet::new());
            while let Some(id) = unvisited.pop() {
                let mut older =
                    parents[&id].iter().filter(|it| parents.contains_key(it)).peekable();
                if older.peek().is_none() {
                    rewound.insert(id);
                }
                unvisited.extend(older.filter(|it| seen.insert(**it)));
            }
        }
        Ok(())
    }
}
