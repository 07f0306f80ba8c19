//! Searching the files of a commit, in this process.
//!
//! A few threads count the matches in each file until there are enough for the page that was asked for. Only the files
//! on that page are then read again for their lines, so memory doesn't grow with the pages that are skipped.

mod matcher;
mod posix;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::{iter, panic, thread};

use bstr::ByteSlice;
pub use matcher::Query;
use matcher::{Line, Matcher};
use postern_git::{ObjectStore, Objects, TreeFile};

use super::handle::Serving;
use super::page::{MAX_ITEMS, Page, clip, cost};
use super::read_target::{Listing, ReadTarget};
use crate::error::Result;

const MAX_THREADS: usize = 4;
/// How many files a thread takes at once.
const BATCH: usize = 32;
/// How many characters of a line are shown, and how many of those come before a match that is far into it.
const SHOWN: usize = 300;
const SHOWN_BEFORE: usize = 100;

pub struct Match {
    pub path: String,
    pub line: u64,
    pub text: String,
}

impl Serving<'_> {
    pub fn search(&self, target: &ReadTarget, query: &Query) -> Result<Page<Vec<Match>>> {
        let matcher = Matcher::new(query)?;
        let found = target.find(self.view()?)?;
        let mut to_skip = found.cursor.offset;
        let mut matches = Vec::new();
        let enough = to_skip + MAX_ITEMS + 1;
        let counts = count_matches(found.objects.store(), found.listing(true)?, &matcher, enough)?;
        for (file, count) in counts {
            if count <= to_skip {
                to_skip -= count;
            } else if matches.len() <= MAX_ITEMS {
                search_file(&found.objects, &file, &matcher, |line| {
                    match to_skip.checked_sub(1) {
                        Some(fewer) => to_skip = fewer,
                        None => matches.push(Match {
                            path: file.path.to_string(),
                            line: line.number,
                            text: excerpt(&line),
                        }),
                    }
                    matches.len() <= MAX_ITEMS
                })?;
            }
        }
        Ok(found
            .cursor
            .take_items(matches.into_iter(), |matched| cost(&matched.path) + cost(&matched.text)))
    }
}

/// The first files that have matches, in order and each with their number, until they come to `enough`.
fn count_matches(
    store: &ObjectStore,
    files: Listing,
    matcher: &Matcher,
    enough: usize,
) -> Result<Vec<(TreeFile, usize)>> {
    let (sender, batches) = mpsc::sync_channel(MAX_THREADS);
    let batches = Arc::new(Mutex::new(batches));
    let total = &AtomicUsize::new(0);
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let counts = thread::scope(|scope| {
        let start = |batches: Arc<Mutex<Receiver<_>>>| {
            // Batches are taken in order and each is finished, so no file before the last one counted is left out.
            let next_batch = move || {
                let batches = batches.lock().ok()?;
                (total.load(Ordering::Relaxed) < enough).then(|| batches.recv().ok())?
            };
            scope.spawn(move || {
                let counts =
                    count_batches(store, iter::from_fn(next_batch), matcher, (total, enough));
                // A failure stops the other threads too.
                counts.inspect_err(|_| total.store(enough, Ordering::Relaxed))
            })
        };
        let workers: Vec<_> = iter::repeat_n(batches, threads).map(start).collect();
        let sent = send_batches(files, sender);
        let joined = workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        sent.and(joined.collect::<Result<Vec<_>>>())
    })?;
    let mut counts: Vec<_> = counts.into_iter().flatten().collect();
    counts.sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));
    Ok(counts)
}

/// It stops early when every thread has, since nobody is then left to receive.
fn send_batches(mut files: Listing, sender: SyncSender<Vec<TreeFile>>) -> Result<()> {
    loop {
        let batch: Vec<_> = files.by_ref().take(BATCH).collect::<Result<_, _>>()?;
        if batch.is_empty() || sender.send(batch).is_err() {
            return Ok(());
        }
    }
}

/// One thread's part. It adds what it finds to the `total` of all threads.
fn count_batches(
    store: &ObjectStore,
    batches: impl Iterator<Item = Vec<TreeFile>>,
    matcher: &Matcher,
    (total, enough): (&AtomicUsize, usize),
) -> Result<Vec<(TreeFile, usize)>> {
    let objects = Objects::new(store.clone());
    let matcher = matcher.for_another_thread();
    let mut counts = Vec::new();
    // A repository often has the same content at many paths.
    let mut without_match = HashSet::new();
    for file in batches.flatten().filter(|file| file.entry.is_file()) {
        if without_match.contains(&file.entry.id) {
            continue;
        }
        let mut count = 0;
        search_file(&objects, &file, &matcher, |_| {
            count += 1;
            count < enough
        })?;
        total.fetch_add(count, Ordering::Relaxed);
        match count {
            0 => _ = without_match.insert(file.entry.id),
            _ => counts.push((file, count)),
        }
    }
    Ok(counts)
}

/// `visit` says whether it wants more.
fn search_file(
    objects: &Objects,
    file: &TreeFile,
    matcher: &Matcher,
    mut visit: impl FnMut(Line) -> bool,
) -> Result<()> {
    let visit =
        |line: Line| if visit(line) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    objects.stream(file.entry.id, |_, body| Ok(matcher.search(&file.path, body, visit)))?
}

/// The line or, if it is long, the part of it where the match is.
fn excerpt(line: &Line) -> String {
    let text = line.text.trim_end();
    let before = text[..line.match_start.min(text.len())].char_indices();
    let is_far =
        before.clone().nth(SHOWN - SHOWN_BEFORE).is_some() && text.chars().nth(SHOWN).is_some();
    let start = match before.rev().nth(SHOWN_BEFORE) {
        Some((_, end, _)) if is_far => end,
        _ => 0,
    };
    let shown: String = text[start..].chars().take(SHOWN + 1).collect();
    format!("{}{}", if is_far { "[...] " } else { "" }, clip(&shown, SHOWN))
}
