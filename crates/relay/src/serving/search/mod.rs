//! Searching the files of a commit, in this process.
//!
//! A few threads count the matches in each file until there are enough for the page that was asked for. Only the files
//! on that page are then read again for their lines, so memory doesn't grow with the pages that are skipped.

mod matcher;
mod posix;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::ByteSlice;
pub use matcher::Query;
use matcher::{Line, Matcher};
use postern_git::{ObjectStore, Objects, TreeFile};

use super::handle::Serving;
use super::page::{MOST_ITEMS, Page, clip, cost};
use super::place::Place;
use crate::error::Result;

const MOST_THREADS: usize = 4;
/// How many characters of a line are shown, and how many of those come before a match that is far into it.
const SHOWN: usize = 300;
const SHOWN_BEFORE: usize = 100;

pub struct Match {
    pub path: String,
    pub line: u64,
    pub text: String,
}

impl Serving<'_> {
    pub fn search(&self, place: &Place, query: &Query) -> Result<Page<Vec<Match>>> {
        let (matcher, found) = (Matcher::new(query)?, place.find(self.view()?)?);
        let mut files = found.listing(true)?;
        files.retain(|file| file.entry.is_file());
        let (mut to_skip, mut matches) = (found.cursor.offset, Vec::new());
        let counts =
            count_matches(found.objects.store(), &files, &matcher, to_skip + MOST_ITEMS + 1)?;
        for (file, count) in counts {
            if count <= to_skip {
                to_skip -= count;
            } else if matches.len() <= MOST_ITEMS {
                search_file(&found.objects, file, &matcher, |line| {
                    match to_skip.checked_sub(1) {
                        Some(fewer) => to_skip = fewer,
                        None => matches.push(Match {
                            path: file.path.to_string(),
                            line: line.number,
                            text: excerpt(&line),
                        }),
                    }
                    matches.len() <= MOST_ITEMS
                })?;
            }
        }
        Ok(found.cursor.take_items(matches.into_iter(), |it| cost(&it.path) + cost(&it.text)))
    }
}

/// The first files that have matches, in order and each with their number, until they come to `enough`.
fn count_matches<'a>(
    store: &ObjectStore,
    files: &'a [TreeFile],
    matcher: &Matcher,
    enough: usize,
) -> Result<Vec<(&'a TreeFile, usize)>> {
    // Files are handed out in order and each that is begun is finished, so none before the last is left out.
    let (next, total) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || -> Result<Vec<(usize, usize)>> {
        let (objects, matcher, mut counts) =
            (Objects::new(store.clone()), matcher.clone(), Vec::new());
        while total.load(Ordering::Relaxed) < enough {
            let (index, mut count) = (next.fetch_add(1, Ordering::Relaxed), 0);
            let Some(file) = files.get(index) else { break };
            let searched = search_file(&objects, file, &matcher, |_| {
                count += 1;
                count < enough
            });
            // A failure stops the other threads too.
            total.fetch_add(if searched.is_ok() { count } else { enough }, Ordering::Relaxed);
            searched?;
            counts.extend((count > 0).then_some((index, count)));
        }
        Ok(counts)
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut counts = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let joined = workers
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.collect::<Result<Vec<_>>>()
    })?
    .concat();
    counts.sort_unstable();
    Ok(counts.into_iter().map(|(index, count)| (&files[index], count)).collect())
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
    let start = before.rev().nth(SHOWN_BEFORE).filter(|_| is_far).map_or(0, |(_, end, _)| end);
    let shown: String = text[start..].chars().take(SHOWN + 1).collect();
    format!("{}{}", if is_far { "[...] " } else { "" }, clip(&shown, SHOWN))
}
