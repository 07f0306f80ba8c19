//! Content that is never served, although the mirror may point to it.
//!
//! The settings can let an agent's pointer land unheld, and a merge can make a pointer out of lines that were none.
//! Neither may unlock what it points to (invariant 13).

use std::collections::BTreeSet;
use std::path::PathBuf;

use postern_git::lfs::Oid;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::repository::Repository;
use crate::{lock, state};

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    withheld: BTreeSet<Oid>,
}

fn file(repository: &Repository) -> PathBuf {
    repository.state_folder().join("lfs/withheld.json")
}

pub fn load(repository: &Repository) -> Result<BTreeSet<Oid>> {
    Ok(state::load::<Stored>(&file(repository))?.unwrap_or_default().withheld)
}

/// Content stops being withheld once an agent has uploaded it.
pub fn update(repository: &Repository, added: &[Oid], uploaded: &[Oid]) -> Result<()> {
    if added.is_empty() && (uploaded.is_empty() || !file(repository).exists()) {
        return Ok(());
    }
    lock::update(&file(repository), |stored: &mut Stored| {
        stored.withheld.extend(added);
        uploaded.iter().for_each(|oid| _ = stored.withheld.remove(oid));
        Ok(())
    })
}
