//! The words that differ between some removed lines and those that take their place.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// Larger groups of lines are rarely edits of each other, and would take long to compare.
const MAX_SIDE_SIZE: usize = 8 << 10;

/// For each line, the ranges of bytes that changed.
pub type Marks = Vec<Vec<Range<usize>>>;

struct Word<'a> {
    line: usize,
    start: usize,
    text: &'a [u8],
}

/// Returns the marks of the removed lines, and of the added ones. A side gets no list at all where there is nothing to
/// compare.
pub fn changed(removed: &[&[u8]], added: &[&[u8]]) -> [Marks; 2] {
    let is_comparable =
        |lines: &[&[u8]]| (1..=MAX_SIDE_SIZE).contains(&lines.iter().map(|line| line.len()).sum());
    if !is_comparable(removed) || !is_comparable(added) {
        return Default::default();
    }
    let before = split(removed);
    let after = split(added);
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(|word| word.text));
    input.update_after(after.iter().map(|word| word.text));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    [
        marks(removed, &before, |at| diff.is_removed(at)),
        marks(added, &after, |at| diff.is_added(at)),
    ]
}

/// A word is a run of letters and digits, a run of spaces, or any other character.
fn split<'a>(lines: &[&'a [u8]]) -> Vec<Word<'a>> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let is_one_word = |left: &u8, right: &u8| {
        (is_letter(left) && is_letter(right)) || (*left == b' ' && *right == b' ')
    };
    let mut words = Vec::new();
    for (line, bytes) in lines.iter().enumerate() {
        let mut start = 0;
        for text in bytes.chunk_by(is_one_word) {
            words.push(Word { line, start, text });
            start += text.len();
        }
    }
    words
}

fn marks(lines: &[&[u8]], words: &[Word], is_changed: impl Fn(u32) -> bool) -> Marks {
    let mut marks: Marks = vec![Vec::new(); lines.len()];
    for (Word { line, start, text }, _) in words.iter().zip(0..).filter(|(_, at)| is_changed(*at)) {
        let is_next =
            |last: &mut Range<usize>| matches!(&lines[*line][last.end..*start], b"" | b" ");
        let from = marks[*line].pop_if(is_next).map_or(*start, |last| last.start);
        marks[*line].push(from..start + text.len());
    }
    // Where most of a line has changed, marks would only be noise.
    for (ranges, line) in marks.iter_mut().zip(lines) {
        let marked: usize = ranges.iter().map(|range| line[range.clone()].trim_ascii().len()).sum();
        if marked * 10 > line.trim_ascii().len() * 6 {
            ranges.clear();
        }
    }
    marks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(before: &'a str, after: &'a str) -> [Vec<&'a str>; 2] {
        let [old, new] = changed(&[before.as_bytes()], &[after.as_bytes()]);
        [(before, old), (after, new)]
            .map(|(line, marks)| marks[0].iter().map(|range| &line[range.clone()]).collect())
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        assert_eq!(
            marked("let total = café(a);\n", "let total = thé(a, b);\n"),
            [vec!["café"], vec!["thé", ", b"]]
        );
    }

    #[test]
    fn line_that_is_mostly_new_has_no_marks() {
        assert_eq!(marked("return total;\n", "break something;\n"), [[""; 0]; 2]);
    }
}
