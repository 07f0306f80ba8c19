//! Content that is never served, although the mirror may point to it.
//!
//! The settings can let an agent's pointer land unheld, and a merge can make a pointer out of lines that were none.
//! Neither may unlock what it points to (invariant 13). A hash leaves the list when an agent uploads that content in
//! a submission that lands, or when the owner deletes it.
//!
//! The list is a file, because the owner edits it. So it also outlasts the database, and `accept` can add to it without that.

use std::collections::BTreeSet;
use std::path::PathBuf;

use postern_git::lfs::Oid;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::repository::Repository;
use crate::state;

#[derive(Default, Serialize, Deserialize)]
struct WithheldFile {
    withheld: BTreeSet<Oid>,
}

fn file(repository: &Repository) -> PathBuf {
    repository.state_folder().join("lfs/withheld.json")
}

pub fn load(repository: &Repository) -> Result<BTreeSet<Oid>> {
    Ok(state::load::<WithheldFile>(&file(repository))?.unwrap_or_default().withheld)
}

/// Withholds `added`, and stops withholding what an agent has `uploaded`. The caller holds the repository's lock.
pub fn update(repository: &Repository, added: &[Oid], uploaded: &[Oid]) -> Result<()> {
    if added.is_empty() && uploaded.is_empty() {
        return Ok(());
    }
    let before = load(repository)?;
    let mut withheld = before.clone();
    withheld.extend(added);
    for oid in uploaded {
        withheld.remove(oid);
    }
    if withheld == before {
        return Ok(());
    }
    state::store(&file(repository), &WithheldFile { withheld })
}
