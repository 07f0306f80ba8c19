//! The little that `postern status` needs of the journal. It is cached, so that a long journal is read only once.

use std::collections::{BTreeMap, BTreeSet};

use postern_git::Branch;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::file::{JournalFile, Position};
use super::stored::StoredSubmission;
use crate::error::Result;
use crate::state;
use crate::submission::{State, Submission};

const FILE: &str = "overview.json";
/// Reading this many bytes of the journal takes about as long as writing the cache.
const WORTH_CACHING: u64 = 64 * 1024;

pub struct Overview {
    /// Those that the owner has yet to decide on, oldest first.
    pub waiting: Vec<Submission>,
    /// The branches on which something has landed.
    pub written: BTreeSet<Branch>,
}

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    /// How much of the journal it covers.
    position: Position,
    waiting: BTreeMap<u64, StoredSubmission>,
    written: BTreeSet<Branch>,
}

pub fn read(journal: &JournalFile) -> Result<Overview> {
    let path = journal.path.with_file_name(FILE);
    let is_current = |cache: &Cache| journal.still_has(&cache.position);
    let mut cache = state::load_cache(&path).filter(is_current).unwrap_or_default();
    let (cached_length, mut length) = (cache.position.length, cache.position.length);
    journal.read_from(cached_length, |entry, end| {
        length = end;
        let Entry::Outcome(changed) = entry else { return };
        for submission in changed {
            let landed_on =
                submission.target.branch().filter(|_| submission.state == State::Landed);
            cache.written.extend(landed_on.cloned());
            match submission.is_waiting() {
                true => cache.waiting.insert(submission.number, submission.into()),
                false => cache.waiting.remove(&submission.number),
            };
        }
    })?;
    if length - cached_length >= WORTH_CACHING {
        cache.position = journal.position(length)?;
        state::store_cache(&path, &cache);
    }
    let waiting = cache.waiting.into_values().map(Submission::from).collect();
    Ok(Overview { waiting, written: cache.written })
}
