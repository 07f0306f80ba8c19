//! Keeping a comment on its lines while the file changes.
//!
//! A comment is stored with the commit that it was made on, and a quote of the lines. They are followed from there
//! through a diff. If that loses them, or Git has collected the commit, the quote is looked for in the file.

use std::collections::{BTreeMap, HashMap};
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
pub const MAX_QUOTED_LINES: usize = 100;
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

/// Returns the lines of a file, unless there is no such file or it is too large.
fn read_lines(objects: &Objects, commit: Id, path: &str) -> Result<Option<Vec<String>>> {
    let Some(entry) = objects.leaf(objects.tree_of(commit)?, path.as_bytes())? else {
        return Ok(None);
    };
    if entry.kind == EntryKind::Commit
        || objects.header(entry.id)?.is_none_or(|header| header.size > MAX_FILE_SIZE.0)
    {
        return Ok(None);
    }
    Ok(Some(lines_of(&objects.read(entry.id)?)))
}

/// Returns the same lines counted from 0.
fn indices_of(lines: &FileLines) -> Range<usize> {
    lines.range.start() - 1..*lines.range.end()
}

/// Quotes the lines from the first of `commits` that has the file.
pub fn quote(
    objects: &Objects,
    commits: &[Id],
    anchor: CommentAnchor,
) -> Result<(Id, CommentLocation)> {
    let CommentAnchor { mut lines, other_path, is_removed, .. } = anchor;
    if let Some(other_path) = other_path
        && !has_file(objects, commits, &lines.path)?
        && has_file(objects, commits, &other_path)?
    {
        lines.path = other_path;
    }
    let path = &lines.path;
    let range = indices_of(&lines);
    if range.len() > MAX_QUOTED_LINES {
        let message = format!("a comment can be on {MAX_QUOTED_LINES} lines at most");
        return Err(Code::InvalidInput.problem(message, "name fewer, or just the first").into());
    }
    for &commit in commits {
        let Some(file) = read_lines(objects, commit, path)? else { continue };
        let Some(quoted) = file.get(range) else {
            let length = count(file.len(), "line");
            let message = format!("{path} has only {length} at {}", commit.short());
            let hint = "count the lines of the file as that commit has it";
            return Err(Code::NotFound.problem(message, hint).into());
        };
        let quote = quoted.join("\n");
        return Ok((commit, CommentLocation { lines, is_outdated: false, quote, is_removed }));
    }
    let mut searched: Vec<_> = commits.iter().map(|commit| commit.short()).collect();
    searched.dedup();
    let searched = list(searched);
    let message = format!("the task has no file at {path:.200}, as of {searched}");
    let hint = format!("name a file that the task has, and that is under {MAX_FILE_SIZE}");
    Err(Code::NotFound.problem(message, hint).into())
}

fn has_file(objects: &Objects, commits: &[Id], path: &str) -> Result<bool> {
    for &commit in commits {
        if objects.leaf(objects.tree_of(commit)?, path.as_bytes())?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Moves each comment on lines to where those are in `target`.
pub fn follow<'a>(
    objects: &Objects,
    entries: impl Iterator<Item = &'a mut TaskEntry>,
    target: Id,
) -> Result<()> {
    // Each file is compared once, however many comments it has.
    let mut by_file: BTreeMap<(Id, String), Vec<&mut CommentLocation>> = BTreeMap::new();
    for entry in entries {
        if let Some(commit) = entry.commit
            && commit != target
            && let Some(location) = &mut entry.place
        {
            by_file.entry((commit, location.lines.path.clone())).or_default().push(location);
        }
    }
    let mut comparer = FileComparer { objects, target, renames: HashMap::new() };
    for ((commit, path), locations) in by_file {
        let changed_file = comparer.compare(commit, &path)?;
        for location in locations {
            match &changed_file {
                Some(file) => file.relocate(location),
                None => location.is_outdated = true,
            }
        }
    }
    Ok(())
}

/// A file as it is now, and how it has changed since some commit.
struct ChangedFile {
    path: String,
    lines: Vec<String>,
    /// `None` if Git has collected that commit.
    hunks: Option<Vec<Hunk>>,
}

/// Compares the files of earlier commits with those of one target commit.
struct FileComparer<'a> {
    objects: &'a Objects,
    target: Id,
    /// For each earlier commit that has been asked about, the new path of each file that was renamed since.
    renames: HashMap<Id, HashMap<BString, BString>>,
}

impl FileComparer<'_> {
    /// Returns what has become of the file that `commit` had at `path`, unless it is gone.
    fn compare(&mut self, commit: Id, path: &str) -> Result<Option<ChangedFile>> {
        let objects = self.objects;
        let is_commit_kept = objects.has_commit(commit)?;
        let mut new_path = path.to_owned();
        let mut lines = read_lines(objects, self.target, path)?;
        if lines.is_none()
            && is_commit_kept
            && let Some(renamed) = self.renamed(commit, path)?
        {
            lines = read_lines(objects, self.target, &renamed)?;
            new_path = renamed;
        }
        let Some(lines) = lines else {
            return Ok(None);
        };
        let old_lines = if is_commit_kept { read_lines(objects, commit, path)? } else { None };
        let hunks = old_lines.map(|old_lines| hunks_between(&old_lines, &lines));
        Ok(Some(ChangedFile { path: new_path, lines, hunks }))
    }

    fn renamed(&mut self, commit: Id, path: &str) -> Result<Option<String>> {
        if !self.renames.contains_key(&commit) {
            let renames = self.objects.git().renames_of(&[(commit, self.target)])?;
            self.renames.insert(commit, renames.into_iter().flatten().collect());
        }
        Ok(self.renames[&commit].get(path.as_bytes()).map(ToString::to_string))
    }
}

/// Diffs two versions of a file. A line that has only been indented is the same line.
fn hunks_between(before: &[String], after: &[String]) -> Vec<Hunk> {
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

/// Where a line has gone.
struct CarriedLine {
    /// Counted from 0. A line that was changed gets the place of the one that replaced it.
    index: usize,
    is_unchanged: bool,
}

impl ChangedFile {
    /// Moves a comment from where its lines were to where they are now.
    fn relocate(&self, location: &mut CommentLocation) {
        let old = indices_of(&location.lines);
        let mut first = self.carry(old.start).index;
        let mut last = self.carry(old.end - 1).index;
        location.is_outdated = !old.clone().all(|index| self.carry(index).is_unchanged);
        if location.is_outdated
            && let Some(start) = self.search(&location.quote, first)
        {
            first = start;
            last = start + old.len() - 1;
            location.is_outdated = false;
        }
        let line_number = |index: usize| (index + 1).min(self.lines.len()).max(1);
        location.lines =
            FileLines { path: self.path.clone(), range: line_number(first)..=line_number(last) };
    }

    /// Follows the line at `index` through the diff.
    fn carry(&self, index: usize) -> CarriedLine {
        let Some(hunks) = &self.hunks else {
            return CarriedLine { index, is_unchanged: false };
        };
        let earlier_hunks = hunks.partition_point(|hunk| hunk.before.start as usize <= index);
        let Some(hunk) = hunks[..earlier_hunks].last() else {
            return CarriedLine { index, is_unchanged: true };
        };
        let before = widen(&hunk.before);
        let after = widen(&hunk.after);
        if index >= before.end {
            return CarriedLine { index: index - before.end + after.end, is_unchanged: true };
        }
        let offset = (index - before.start).min(after.len().saturating_sub(1));
        CarriedLine { index: after.start + offset, is_unchanged: false }
    }

    /// Finds where the quoted lines start, if they have moved. A copy that was in the file all along is not them.
    fn search(&self, quote: &str, near: usize) -> Option<usize> {
        let quoted: Vec<&str> = quote.split('\n').map(str::trim).collect();
        let letters = quote.chars().filter(|letter| letter.is_alphanumeric()).count();
        let mut starts = Vec::new();
        for (start, lines) in self.lines.windows(quoted.len()).enumerate() {
            let is_same_text = lines.iter().map(|line| line.trim()).eq(quoted.iter().copied());
            if is_same_text
                && (letters >= MIN_SEARCHED_CHARS || start == near)
                && self.may_have_new_line(start..start + quoted.len())
            {
                starts.push(start);
            }
        }
        starts.into_iter().min_by_key(|start| start.abs_diff(near))
    }

    fn may_have_new_line(&self, lines: Range<usize>) -> bool {
        let Some(hunks) = &self.hunks else {
            return true;
        };
        let first = hunks.partition_point(|hunk| hunk.after.end as usize <= lines.start);
        let mut overlapping =
            hunks[first..].iter().take_while(|hunk| (hunk.after.start as usize) < lines.end);
        overlapping.any(|hunk| !hunk.after.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The place, in `after`, of a comment on one line of `before`.
    fn follow(before: &str, line: usize, after: &str) -> (usize, bool) {
        let before = lines_of(before.as_bytes());
        let lines = lines_of(after.as_bytes());
        let quote = before[line - 1].clone();
        let path = String::new();
        let mut place = CommentLocation {
            lines: FileLines { path: path.clone(), range: line..=line },
            is_outdated: false,
            quote,
            is_removed: false,
        };
        ChangedFile { path, hunks: Some(hunks_between(&before, &lines)), lines }
            .relocate(&mut place);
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
            let text = |numbers: &[usize]| numbers.iter().map(|number| format!("line {number}\n")).collect::<String>();
            let (found, is_outdated) = follow(&text(&Vec::from_iter(1..=30)), line, &text(&order[..kept]));
            let expected = order[..kept].iter().position(|number| *number == line).map(|index| index + 1);
            prop_assert_eq!(is_outdated, expected.is_none());
            prop_assert!(is_outdated || Some(found) == expected);
        }
    }
}
