//! Keeping a comment on its lines while the file changes.
//!
//! A comment is stored with the commit that it was made on, and a quote of the lines. They are followed from there
//! through a diff. If that loses them, or Git has collected the commit, the quote is looked for in the file.

use std::collections::HashMap;
use std::ops::Range;

use bstr::{BString, ByteSlice};
use bytesize::ByteSize;
use imara_diff::{Algorithm, Diff, Hunk, IndentHeuristic, IndentLevel, InternedInput};
use postern_git::{EntryKind, Id, Objects};
use postern_relay::Code;
use postern_text::{count, list};

use crate::entry::{CommentAnchor, CommentLocation, FileLines, TaskEntry};
use crate::error::Result;

const MAX_FILE_SIZE: ByteSize = ByteSize::mib(8);
const MAX_QUOTED_LINES: usize = 100;
/// A longer line is quoted, and compared, only this far.
const MAX_LINE_CHARS: usize = 300;
/// A quote with fewer letters and digits, such as `}`, is too common to be recognised elsewhere.
const MIN_SEARCHED_CHARS: usize = 4;
const TAB_WIDTH: u8 = 8;

fn lines_of(content: &[u8]) -> Vec<String> {
    content
        .lines()
        .map(|line| format!("{:.MAX_LINE_CHARS$}", line.trim_end().to_str_lossy()))
        .collect()
}

/// `None` if there is no such file, or it is too large.
fn read(objects: &Objects, commit: Id, path: &str) -> Result<Option<Vec<String>>> {
    let entry = objects.leaf(objects.tree_of(commit)?, path.as_bytes())?;
    let Some(entry) = entry.filter(|it| it.kind != EntryKind::Commit) else { return Ok(None) };
    if objects.header(entry.id)?.is_none_or(|header| header.size > MAX_FILE_SIZE.0) {
        return Ok(None);
    }
    Ok(Some(lines_of(&objects.read(entry.id)?)))
}

/// Quotes the lines from the first of `commits` that has the file.
pub fn quote(
    objects: &Objects,
    commits: &[Id],
    anchor: CommentAnchor,
) -> Result<(Id, CommentLocation)> {
    let CommentAnchor { lines, is_removed, .. } = anchor;
    let (path, range) = (&lines.path, lines.range.start() - 1..*lines.range.end());
    if range.len() > MAX_QUOTED_LINES {
        let message = format!("a comment can be on {MAX_QUOTED_LINES} lines at most");
        return Err(Code::InvalidInput.problem(message, "name fewer, or just the first").into());
    }
    for &commit in commits {
        let Some(file) = read(objects, commit, path)? else { continue };
        let too_short = || {
            let message =
                format!("{path} has only {} at {}", count(file.len(), "line"), commit.short());
            Code::NotFound.problem(message, "count the lines of the file as that commit has it")
        };
        let quote = file.get(range).ok_or_else(too_short)?.join("\n");
        return Ok((commit, CommentLocation { lines, is_outdated: false, quote, is_removed }));
    }
    let searched = list(commits.iter().map(|commit| commit.short()));
    let message = format!("the task has no file at {path:.200}, as of {searched}");
    let hint =
        format!("give the path from the top of the repository, of a file under {MAX_FILE_SIZE}");
    Err(Code::NotFound.problem(message, hint).into())
}

/// Moves each comment on lines to where those are in `target`.
pub fn follow<'a>(
    objects: &Objects,
    entries: impl Iterator<Item = &'a mut TaskEntry>,
    target: Id,
) -> Result<()> {
    let mut places: Vec<_> = entries.filter_map(|it| it.commit.zip(it.place.as_mut())).collect();
    places.sort_by_cached_key(|(commit, place)| (*commit, place.lines.path.clone()));
    let mut follower = Follower::new(objects, target);
    places.into_iter().try_for_each(|(commit, place)| follower.follow(commit, place))
}

/// A file as it is now, and how it has changed since some commit.
struct Version {
    path: String,
    lines: Vec<String>,
    /// `None` if Git has collected that commit.
    hunks: Option<Vec<Hunk>>,
}

/// Finds where the lines of comments are in one commit. Each file is compared once, however many comments it has.
struct Follower<'a> {
    objects: &'a Objects,
    target: Id,
    renames: HashMap<Id, HashMap<BString, BString>>,
    /// The commit and the path that `version` is for. Comments are followed in that order, so one is enough to keep.
    compared: Option<(Id, String)>,
    /// `None` if the file is gone.
    version: Option<Version>,
}

impl<'a> Follower<'a> {
    fn new(objects: &'a Objects, target: Id) -> Self {
        Self { objects, target, renames: HashMap::new(), compared: None, version: None }
    }

    /// Moves `place` from where it was in `commit`.
    fn follow(&mut self, commit: Id, place: &mut CommentLocation) -> Result<()> {
        if commit == self.target {
            return Ok(());
        }
        let key = (commit, place.lines.path.clone());
        if self.compared.as_ref() != Some(&key) {
            (self.version, self.compared) = (self.compare(commit, &key.1)?, Some(key));
        }
        match &self.version {
            Some(version) => version.find(place),
            None => place.is_outdated = true,
        }
        Ok(())
    }

    fn compare(&mut self, commit: Id, path: &str) -> Result<Option<Version>> {
        let (objects, is_kept) = (self.objects, self.objects.has_commit(commit)?);
        let (mut new_path, mut lines) = (path.to_owned(), read(objects, self.target, path)?);
        if lines.is_none()
            && is_kept
            && let Some(renamed) = self.renamed(commit, path)?
        {
            (lines, new_path) = (read(objects, self.target, &renamed)?, renamed);
        }
        let Some(lines) = lines else { return Ok(None) };
        let before = if is_kept { read(objects, commit, path)? } else { None };
        Ok(Some(Version { path: new_path, hunks: before.map(|it| hunks(&it, &lines)), lines }))
    }

    fn renamed(&mut self, commit: Id, path: &str) -> Result<Option<String>> {
        if !self.renames.contains_key(&commit) {
            let renames = self.objects.git().renames_of(&[(commit, self.target)])?;
            self.renames.insert(commit, renames.into_iter().flatten().collect());
        }
        Ok(self.renames[&commit].get(path.as_bytes()).map(ToString::to_string))
    }
}

/// A line that has only been indented is the same line.
fn hunks(before: &[String], after: &[String]) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(|line| line.trim()));
    input.update_after(after.iter().map(|line| line.trim()));
    let mut indents = HashMap::new();
    for (token, line) in input.before.iter().zip(before).chain(input.after.iter().zip(after)) {
        indents.entry(*token).or_insert_with(|| IndentLevel::for_line(line.chars(), TAB_WIDTH));
    }
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    // As in Git's diff and the page's, a new block is taken to start where a reader would say that it does.
    diff.postprocess_with_heuristic(&input, IndentHeuristic::new(|token| indents[&token]));
    diff.hunks().collect()
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Where a line, counted from 0, has gone, and whether it is unchanged. One that is changed gets its hunk's place.
fn carry(hunks: &[Hunk], line: usize) -> (usize, bool) {
    let earlier = &hunks[..hunks.partition_point(|hunk| hunk.before.start as usize <= line)];
    match earlier.last().map(|hunk| (widen(&hunk.before), widen(&hunk.after))) {
        None => (line, true),
        Some((before, after)) if line >= before.end => (line - before.end + after.end, true),
        Some((before, after)) => {
            (after.start + (line - before.start).min(after.len().saturating_sub(1)), false)
        }
    }
}

impl Version {
    fn find(&self, place: &mut CommentLocation) {
        let old = place.lines.range.start() - 1..*place.lines.range.end();
        let carried: Vec<(usize, bool)> = match &self.hunks {
            Some(hunks) => old.map(|line| carry(hunks, line)).collect(),
            None => old.map(|line| (line, false)).collect(),
        };
        let (mut first, mut last) = (carried[0].0, carried[carried.len() - 1].0);
        place.is_outdated = !carried.iter().all(|(_, is_unchanged)| *is_unchanged);
        if place.is_outdated
            && let Some(start) = self.seek(&place.quote, first)
        {
            (first, last, place.is_outdated) = (start, start + carried.len() - 1, false);
        }
        let number = |line: usize| (line + 1).min(self.lines.len()).max(1);
        place.lines = FileLines { path: self.path.clone(), range: number(first)..=number(last) };
    }

    /// Where the quoted lines start, if they have moved. A copy that was in the file all along is not them.
    fn seek(&self, quote: &str, near: usize) -> Option<usize> {
        let sought: Vec<&str> = quote.split('\n').map(str::trim).collect();
        let is_telling =
            quote.chars().filter(|c| c.is_alphanumeric()).count() >= MIN_SEARCHED_CHARS;
        let has_new_line = |start: usize| {
            self.hunks.as_ref().is_none_or(|hunks| {
                let next = hunks.partition_point(|hunk| hunk.after.end as usize <= start);
                let mut overlapping = hunks[next..]
                    .iter()
                    .take_while(|it| (it.after.start as usize) < start + sought.len());
                overlapping.any(|hunk| !hunk.after.is_empty())
            })
        };
        let windows = self.lines.windows(sought.len()).enumerate();
        let starts = windows
            .filter(|(_, lines)| lines.iter().map(|it| it.trim()).eq(sought.iter().copied()));
        let starts = starts.map(|(start, _)| start).filter(|start| has_new_line(*start));
        starts.filter(|start| is_telling || *start == near).min_by_key(|start| start.abs_diff(near))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The place, in `after`, of a comment on one line of `before`.
    fn follow(before: &str, line: usize, after: &str) -> (usize, bool) {
        let (before, lines) = (lines_of(before.as_bytes()), lines_of(after.as_bytes()));
        let (quote, path) = (before[line - 1].clone(), String::new());
        let mut place = CommentLocation {
            lines: FileLines { path: path.clone(), range: line..=line },
            is_outdated: false,
            quote,
            is_removed: false,
        };
        Version { path, hunks: Some(hunks(&before, &lines)), lines }.find(&mut place);
        (*place.lines.range.start(), place.is_outdated)
    }

    #[test]
    fn changed_line_is_outdated_at_the_line_that_replaced_it() {
        assert_eq!(follow("one\ntwo\nthree\n", 2, "zero\none\n2\nthree\n"), (3, true));
    }

    #[test]
    fn indenting_a_line_or_changing_its_ending_keeps_it() {
        assert_eq!(follow("one\ntwo\n", 2, "if\r\n  one\r\n  two\r\n"), (3, false));
    }

    #[test]
    fn deleted_line_is_not_mistaken_for_a_copy_that_was_there_before() {
        assert_eq!(follow("total\na\nb\ntotal\nc\n", 4, "total\na\nb\nc\n"), (4, true));
    }

    #[test]
    fn comment_stays_with_its_function_when_a_new_one_starts_with_the_same_line() {
        let before = "import pytest\n\n\n@skip\ndef alpha():\n    one()\n";
        let after = before.replace("\n\n\n", "\n\n\n@skip\ndef zero():\n    two()\n\n\n");
        assert_eq!(follow(before, 4, &after), (9, false));
    }

    #[test]
    fn comment_on_an_emptied_file_stays_on_line_one() {
        assert_eq!(follow("one\ntwo\n", 2, ""), (1, true));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Default::default() })]

        #[test]
        fn distinct_line_is_found_wherever_it_goes_and_outdated_only_if_it_is_gone(
            order in Just((1..=40).collect::<Vec<usize>>()).prop_shuffle(),
            kept in 0..=40usize,
            line in 1..=30usize,
        ) {
            let text = |numbers: &[usize]| numbers.iter().map(|it| format!("line {it}\n")).collect::<String>();
            let (found, is_outdated) = follow(&text(&Vec::from_iter(1..=30)), line, &text(&order[..kept]));
            let expected = order[..kept].iter().position(|it| *it == line).map(|index| index + 1);
            prop_assert_eq!((!is_outdated).then_some(found), expected);
        }
    }
}
