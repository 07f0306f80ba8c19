//! The journal: versioned JSON lines, an intent before a landing and an outcome after.
//!
//! It only grows, and each record holds whole submissions, so the newest can be read from the end without the rest.
//! A last line without its newline was torn by a crash, and was never acknowledged.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::names::Id;
use crate::state;
use crate::submission::{LANDED_REFS, State, Submission};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// A ref is about to move.
    Intent(Intent),
    /// The new state of these submissions. With none, it says that the last intent was undone.
    Outcome(Vec<Submission>),
}

#[derive(Serialize, Deserialize)]
struct Record<E> {
    entry: E,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Intent {
    pub reference: String,
    pub old: Option<Id>,
    pub new: Id,
    /// The worktree that has the branch checked out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<Advancing>,
    /// The outcome, should the ref turn out to have moved.
    pub submissions: Vec<Submission>,
}

impl Intent {
    /// The landed ref that is made with the move, if a submission lands by it.
    pub fn landed_ref(&self) -> Option<String> {
        let landed = self.submissions.last().filter(|it| it.state == State::Landed)?;
        Some(format!("{LANDED_REFS}/{}", landed.number))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Advancing {
    /// Its folder under `worktrees/`; `None` for the main one.
    pub name: Option<String>,
    /// Whether the owner's filters may run.
    pub filters: bool,
    /// Whether the paths to be changed were found clean, and so may since have been written.
    pub writing: bool,
}

/// The journal as last read.
#[derive(Default)]
pub struct Journal {
    path: PathBuf,
    length: u64,
    pub first_number: u64,
    pub submissions: BTreeMap<u64, Submission>,
    /// An intent with no outcome yet.
    pub intent: Option<Intent>,
    /// Numbers, found three ways, so that a landing never reads through every submission.
    waiting: BTreeSet<u64>,
    by_key: HashMap<String, Vec<u64>>,
    by_commit: HashMap<Id, Vec<u64>>,
}

impl Journal {
    pub fn new(path: PathBuf) -> Self {
        Self { path, first_number: 1, ..Self::default() }
    }

    pub fn next_number(&self) -> u64 {
        self.submissions.last_key_value().map_or(self.first_number, |(number, _)| number + 1)
    }

    /// Those that the owner has yet to decide on, oldest first.
    pub fn waiting(&self) -> impl DoubleEndedIterator<Item = &Submission> {
        self.numbered(self.waiting.clone())
    }

    /// Those with this [`Submission::key`], oldest first.
    pub fn with_key(&self, key: &str) -> impl DoubleEndedIterator<Item = &Submission> {
        self.numbered(self.by_key.get(key).into_iter().flatten().copied().collect())
    }

    /// Those that have had any of `ids` as a tip, a commit or an original id, oldest first.
    pub fn naming(
        &self,
        ids: impl IntoIterator<Item = Id>,
    ) -> impl DoubleEndedIterator<Item = &Submission> {
        self.numbered(
            ids.into_iter().filter_map(|id| self.by_commit.get(&id)).flatten().copied().collect(),
        )
    }

    fn numbered(&self, numbers: BTreeSet<u64>) -> impl DoubleEndedIterator<Item = &Submission> {
        numbers.into_iter().filter_map(|number| self.submissions.get(&number))
    }

    /// Reads what other processes have added.
    pub fn catch_up(&mut self) -> Result<()> {
        let file = state::if_exists(File::open(&self.path), &self.path)?;
        if file.as_ref().map_or(Ok(0), |file| file.metadata().map(|it| it.len())).at(&self.path)?
            < self.length
        {
            *self = Self::new(self.path.clone());
        }
        let Some(mut file) = file.map(BufReader::new) else { return Ok(()) };
        file.seek(SeekFrom::Start(self.length)).at(&self.path)?;
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line).at(&self.path)? > 0 && line.ends_with(b"\n") {
            match self.parse(&line, self.length) {
                Ok(entry) => self.apply(entry, line.len()),
                Err(_) if is_torn(&line) && file.fill_buf().at(&self.path)?.is_empty() => break,
                Err(error) => return Err(error),
            }
            line.clear();
        }
        Ok(())
    }

    /// Adds an entry durably, over any torn line. The caller holds the lock and has caught up.
    pub fn append(&mut self, entry: Entry) -> Result<()> {
        let line = state::encode(&Record { entry: &entry })?;
        let mut file = File::options().create(true).append(true).open(&self.path).at(&self.path)?;
        if file.metadata().at(&self.path)?.len() > self.length {
            file.set_len(self.length).at(&self.path)?;
        }
        file.write_all(&line).and_then(|()| file.sync_data()).at(&self.path)?;
        if self.length == 0 {
            state::sync_folder_of(&self.path)?;
        }
        self.apply(entry, line.len());
        Ok(())
    }

    /// `offset` is where the line starts in the file.
    fn parse(&self, line: &[u8], offset: u64) -> Result<Entry> {
        let decode = |json: &[u8]| state::decode(json, &self.path).map(|Record { entry }| entry);
        decode(line).or_else(|_| {
            // With as many line breaks before it as the file has, the error names its line in the file.
            let before = BufReader::new(File::open(&self.path).at(&self.path)?.take(offset));
            let breaks = vec![b'\n'; before.split(b'\n').count()];
            decode(&[&breaks, line.trim_ascii_end()].concat())
        })
    }

    fn apply(&mut self, entry: Entry, length: usize) {
        self.length += length as u64;
        self.intent = match entry {
            Entry::Intent(intent) => Some(intent),
            Entry::Outcome(changed) => {
                changed.into_iter().for_each(|submission| self.insert(submission));
                None
            }
        };
    }

    fn insert(&mut self, submission: Submission) {
        let Submission { number, key, commits, original_ids, new, .. } = &submission;
        if submission.is_waiting() {
            self.waiting.insert(*number);
        } else {
            self.waiting.remove(number);
        }
        self.by_key.entry(key.clone()).or_default().push(*number);
        for id in commits.iter().chain(original_ids.iter().flatten()).chain(new) {
            self.by_commit.entry(*id).or_default().push(*number);
        }
        self.submissions.insert(*number, submission);
    }

    pub fn ends_in_intent(&self) -> Result<bool> {
        let mut open = false;
        self.read_backwards(|entry| {
            open = matches!(entry, Entry::Intent(_));
            ControlFlow::Break(())
        })?;
        Ok(open)
    }

    /// The last `count` submissions, newest first.
    pub fn newest(&self, count: usize) -> Result<Vec<Submission>> {
        let (mut latest, mut arrivals) = (BTreeMap::new(), 0);
        self.read_backwards(|entry| {
            if let Entry::Outcome(changed) = entry {
                for submission in changed {
                    arrivals += usize::from(submission.changed_at.is_none());
                    latest.entry(submission.number).or_insert(submission);
                }
            }
            if arrivals < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(latest.into_values().rev().take(count).collect())
    }

    fn read_backwards(&self, mut visit: impl FnMut(Entry) -> ControlFlow<()>) -> Result<()> {
        const BLOCK: u64 = 64 * 1024;
        let Some(mut file) = state::if_exists(File::open(&self.path), &self.path)? else {
            return Ok(());
        };
        let mut start = file.metadata().at(&self.path)?.len();
        let (mut unread, mut is_last) = (Vec::new(), true);
        while start > 0 || !unread.is_empty() {
            let line_start = unread[..unread.len().saturating_sub(1)]
                .rfind_byte(b'\n')
                .map(|newline| newline + 1);
            if line_start.is_none() && start > 0 {
                let size = start.min(BLOCK);
                start -= size;
                let mut block = Vec::new();
                file.seek(SeekFrom::Start(start))
                    .and_then(|_| (&file).take(size).read_to_end(&mut block))
                    .at(&self.path)?;
                unread.splice(..0, block);
                continue;
            }
            let line = unread.split_off(line_start.unwrap_or(0));
            if !(std::mem::take(&mut is_last) && is_torn(&line))
                && visit(self.parse(&line, start + unread.len() as u64)?).is_break()
            {
                break;
            }
        }
        Ok(())
    }
}

/// A power cut can also keep the end of a write and lose its middle.
fn is_torn(line: &[u8]) -> bool {
    !line.ends_with(b"\n") || serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err()
}
