//! What agents have been served, kept outside the mirror so that deleting the mirror loses nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::branches::Tips;
use crate::error::Result;
use crate::git::Git;
use crate::names::{Branch, Id};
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
}

impl Served {
    fn file(repository: &Repository) -> PathBuf {
        repository.state_folder().join("served.json")
    }

    /// Whether anything has ever been served.
    pub fn exists(repository: &Repository) -> bool {
        Self::file(repository).exists()
    }

    pub fn load(repository: &Repository) -> Result<Self> {
        Ok(state::load(&Self::file(repository))?.unwrap_or_default())
    }

    pub fn store(&self, repository: &Repository) -> Result<()> {
        state::store(&Self::file(repository), self)
    }

    /// Notes what `old` reaches and `kept` don't as taken off `branch`.
    pub fn note_rewind(
        &mut self,
        git: &Git,
        branch: &Branch,
        old: Id,
        kept: impl IntoIterator<Item = Id>,
    ) -> Result<()> {
        let rewound = self.rewound.entry(branch.clone()).or_default();
        if !git.objects()?.has_commit(old)? {
            rewound.insert(old);
            return Ok(());
        }
        let dropped = git.commits(old, kept)?;
        let ids: HashSet<Id> = dropped.iter().map(|node| node.id).collect();
        rewound.extend(
            dropped
                .iter()
                .filter(|node| !node.parents.iter().any(|it| ids.contains(it)))
                .map(|node| node.id),
        );
        Ok(())
    }
}
