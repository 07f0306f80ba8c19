//! The journal: an intent before a ref moves, and an outcome after. It is the crash log, and the record of submissions.
//!
//! Whatever lands or decides on work replays the journal itself, into an [`Index`], and so depends on no other file. What
//! only shows or follows submissions asks the journal's projection in the database.

mod entry;
mod file;
mod index;
mod projection;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use entry::{Advancing, Intent, JournalEntry};
use file::JournalFile;
pub use file::Position;
pub use index::Index;
use postern_git::Branch;
use postern_store::{Database, Watched};
use projection::Projection;

use crate::error::{Error, Result};
use crate::lock::Lock;
use crate::submission::Submission;

pub struct Journal {
    file: JournalFile,
    index: Mutex<Index>,
    database: Arc<Database>,
}

impl Journal {
    pub fn beside(database: Arc<Database>) -> Self {
        let file = JournalFile { path: database.folder().join("journal.jsonl") };
        Self { file, index: Mutex::default(), database }
    }

    /// Returns everything, including what other processes have added. Drop the result soon: until then, any other use of
    /// the journal in this process waits.
    pub fn read(&self) -> Result<MutexGuard<'_, Index>> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        let length = self.file.length()?;
        if length < index.length {
            *index = Index::default();
        }
        if length > index.length {
            self.file.read_from(index.length, |entry, line_end| {
                index.apply(entry, line_end);
                Ok(())
            })?;
        }
        Ok(index)
    }

    /// Adds an entry durably. Only the holder of the repository's lock may.
    pub fn append(&self, _lock: &Lock, entry: JournalEntry) -> Result<()> {
        let mut index = self.read()?;
        let line_end = self.file.append(index.length, entry.clone())?;
        index.apply(entry, line_end);
        Ok(())
    }

    /// Gives `visit` every entry, oldest first.
    pub fn visit_entries(&self, mut visit: impl FnMut(JournalEntry)) -> Result<()> {
        self.file.read_from(0, |entry, _| {
            visit(entry);
            Ok(())
        })
    }

    pub fn watched(&self) -> Watched {
        Watched::File(self.file.path.clone())
    }

    /// Returns each state that a submission has entered since `position`, in order, and the position after them. If the
    /// journal has been replaced, it starts from the top.
    pub fn news_since(&self, position: &Position) -> Result<(Vec<Submission>, Position)> {
        let projection = Projection::of(&self.file, &self.database)?;
        if projection.position == *position {
            return Ok((Vec::new(), projection.position));
        }
        let offset = if self.file.still_has(position) { position.length } else { 0 };
        Ok((projection.states_after(offset)?, projection.position))
    }

    pub fn ends_in_intent(&self) -> Result<bool> {
        self.ask(|projection| Ok(projection.ends_in_intent), |index| index.intent.is_some())
    }

    /// Returns the submissions that the owner has yet to decide on, oldest first.
    pub fn waiting(&self) -> Result<Vec<Submission>> {
        self.ask(|projection| projection.waiting(), |index| index.waiting().cloned().collect())
    }

    /// Returns the branches on which something has landed.
    pub fn written_branches(&self) -> Result<BTreeSet<Branch>> {
        self.ask(|projection| projection.written_branches(), Index::written_branches)
    }

    /// Returns the last `count` submissions, newest first.
    pub fn newest(&self, count: usize) -> Result<Vec<Submission>> {
        self.ask(
            |projection| projection.newest(count),
            |index| index.submissions.values().rev().take(count).cloned().collect(),
        )
    }

    /// Returns at least the submissions with these numbers, and all that have arrived or changed since any of them did.
    pub fn changed_since(&self, numbers: &[u64]) -> Result<BTreeMap<u64, Submission>> {
        self.ask(|projection| projection.changed_since(numbers), |index| index.submissions.clone())
    }

    /// Answers from the projection or, so that held work shows whatever has become of the database, from the index.
    fn ask<T>(
        &self,
        from_projection: impl FnOnce(&Projection) -> Result<T>,
        from_index: impl FnOnce(&Index) -> T,
    ) -> Result<T> {
        let projection = Projection::of(&self.file, &self.database);
        match projection.and_then(|projection| from_projection(&projection)) {
            Err(Error::Database(error)) => {
                tracing::debug!(%error, "reading the whole journal instead of its projection");
                Ok(from_index(&*self.read()?))
            }
            answer => answer,
        }
    }
}
