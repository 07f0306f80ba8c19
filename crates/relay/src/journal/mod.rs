//! The journal: an intent before a ref moves, and an outcome after. It is the crash log, and the record of submissions.

mod entry;
mod file;
mod index;
mod overview;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

pub use entry::{Advancing, Entry, Intent};
use file::JournalFile;
pub use file::Position;
pub use index::Index;
pub use overview::Overview;

use crate::error::Result;
use crate::lock::Lock;
use crate::submission::Submission;

pub struct Journal {
    file: JournalFile,
    index: Mutex<Index>,
}

impl Journal {
    pub fn new(path: PathBuf) -> Self {
        Self { file: JournalFile { path }, index: Mutex::default() }
    }

    /// Everything, including what other processes have added. Drop the result soon: until then, any other use of the
    /// journal in this process waits.
    pub fn read(&self) -> Result<MutexGuard<'_, Index>> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        let length = self.file.length()?;
        if length < index.length {
            *index = Index::default();
        }
        if length > index.length {
            self.file.read_from(index.length, |entry, end| index.apply(entry, end))?;
        }
        Ok(index)
    }

    /// Adds an entry durably. Only the holder of the repository's lock may.
    pub fn append(&self, _lock: &Lock, entry: Entry) -> Result<()> {
        let mut index = self.read()?;
        let end = self.file.append(index.length, entry.clone())?;
        index.apply(entry, end);
        Ok(())
    }

    pub fn overview(&self) -> Result<Overview> {
        overview::read(&self.file)
    }

    /// Each state that a submission has entered since `position`, in order, and the position after them. If the
    /// journal has been replaced, it starts from the top.
    pub fn news_since(&self, position: &Position) -> Result<(Vec<Submission>, Position)> {
        let mut length = if self.file.still_has(position) { position.length } else { 0 };
        let mut news = Vec::new();
        self.file.read_from(length, |entry, end| {
            if let Entry::Outcome(changed) = entry {
                news.extend(changed);
                length = end;
            }
        })?;
        Ok((news, self.file.position(length)?))
    }

    pub fn changed_at(&self) -> Option<SystemTime> {
        self.file.path.metadata().ok()?.modified().ok()
    }

    pub fn ends_in_intent(&self) -> Result<bool> {
        let mut is_open = false;
        self.file.read_backwards(|entry| {
            is_open = matches!(entry, Entry::Intent(_));
            ControlFlow::Break(())
        })?;
        Ok(is_open)
    }

    /// The last `count` submissions, newest first, without reading the rest.
    pub fn newest(&self, count: usize) -> Result<Vec<Submission>> {
        let mut arrivals = 0;
        let latest = self.latest_until(|submission| {
            arrivals += usize::from(submission.changed_at.is_none());
            arrivals >= count
        })?;
        Ok(latest.into_values().rev().take(count).collect())
    }

    /// The submissions with these numbers, and all that have arrived or changed since any of them last did.
    pub fn since(&self, mut numbers: BTreeSet<u64>) -> Result<BTreeMap<u64, Submission>> {
        self.latest_until(|submission| {
            numbers.remove(&submission.number);
            numbers.is_empty()
        })
    }

    /// The latest state of each submission, going back from the end until `is_enough` says so of one of its records.
    fn latest_until(
        &self,
        mut is_enough: impl FnMut(&Submission) -> bool,
    ) -> Result<BTreeMap<u64, Submission>> {
        let (mut latest, mut is_done) = (BTreeMap::new(), false);
        self.file.read_backwards(|entry| {
            if let Entry::Outcome(changed) = entry {
                for submission in changed {
                    is_done |= is_enough(&submission);
                    latest.entry(submission.number).or_insert(submission);
                }
            }
            if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(latest)
    }
}
