//! Two versions of a text as blocks of lines: those that changed, some around them, and the gaps between.

use std::ops::Range;
use std::time::Instant;

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput};
use serde::Serialize;

use super::colours::Colours;
use super::drawer::{Line, LineDrawer};
use super::stretches::{self, CONTEXT_LINES, Expansion, Gap, Hunk, Stretch};
use super::words;

/// How many lines back a gap's heading is looked for.
const MAX_HEADING_DISTANCE: usize = 2000;
const MAX_HEADING_LENGTH: usize = 100;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Block {
    Gap { gap: Gap, heading: String, is_at_top: bool, is_at_end: bool, is_short: bool },
    Same { lines: Vec<Line> },
    Changed { removed: Vec<Line>, added: Vec<Line> },
}

#[derive(Default, Serialize)]
pub struct Blocks {
    blocks: Vec<Block>,
    /// Some lines, or the ends of some, are left out for their size.
    is_cut: bool,
    /// There was no time for all of the colours.
    lacks_colours: bool,
}

impl Blocks {
    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut Line> {
        let lists = self.blocks.iter_mut().flat_map(|block| match block {
            Block::Gap { .. } => Vec::new(),
            Block::Same { lines } => vec![lines],
            Block::Changed { removed, added } => vec![removed, added],
        });
        lists.flatten()
    }
}

/// Some lines that a diff shows, without their numbers.
#[derive(PartialEq)]
pub enum Excerpt<'a> {
    Same(&'a [&'a [u8]]),
    Changed { removed: &'a [&'a [u8]], added: &'a [&'a [u8]] },
}

pub struct TextVersions<'a> {
    path: &'a str,
    /// Each line has its line end.
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    /// Every line ends in CR LF, so the CRs aren't shown.
    pub is_crlf: bool,
}

impl<'a> TextVersions<'a> {
    pub fn new(path: &'a str, old: &'a [u8], new: &'a [u8]) -> Self {
        let [old, new] = [old, new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        let mut ended = old.iter().chain(&new).filter(|line| line.ends_with(b"\n")).peekable();
        let is_crlf = ended.peek().is_some() && ended.all(|line| line.ends_with(b"\r\n"));
        Self { path, old, new, is_crlf }
    }

    pub fn hunks(&self) -> Vec<Hunk> {
        let mut input = InternedInput::default();
        input.update_before(self.old.iter().copied());
        input.update_after(self.new.iter().copied());
        // The histogram algorithm takes quadratic time where every other line has changed.
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        let widen = |range: Range<u32>| range.start as usize..range.end as usize;
        diff.hunks()
            .map(|hunk| Hunk { removed: widen(hunk.before), added: widen(hunk.after) })
            .collect()
    }

    /// Returns how many bytes the changed lines have.
    pub fn size_of(&self, hunks: &[Hunk]) -> usize {
        let lines = |Hunk { removed, added }: &Hunk| {
            self.old[removed.clone()].iter().chain(&self.new[added.clone()])
        };
        hunks.iter().flat_map(lines).map(|line| line.len()).sum()
    }

    /// Returns each change, between the lines that are next to it.
    pub fn excerpts(&self) -> Vec<Excerpt<'_>> {
        let mut excerpts = Vec::new();
        for Hunk { removed, added } in self.hunks() {
            let before = added.start.saturating_sub(CONTEXT_LINES)..added.start;
            let after = added.end..self.new.len().min(added.end + CONTEXT_LINES);
            excerpts.push(Excerpt::Same(&self.new[before]));
            excerpts
                .push(Excerpt::Changed { removed: &self.old[removed], added: &self.new[added] });
            excerpts.push(Excerpt::Same(&self.new[after]));
        }
        excerpts
    }

    /// Returns the number that each new line has in the old text, unless it was added.
    pub fn old_numbers(&self) -> Vec<Option<usize>> {
        let mut numbers = Vec::new();
        let mut next_old = 0;
        for Hunk { removed, added } in self.hunks() {
            numbers.extend((next_old..removed.start).map(|index| Some(index + 1)));
            numbers.resize(added.end, None);
            next_old = removed.end;
        }
        numbers.extend((next_old..self.old.len()).map(|index| Some(index + 1)));
        numbers
    }

    pub fn changes(&self, hunks: &[Hunk], deadline: Instant) -> Blocks {
        self.draw(&stretches::around(hunks, self.new.len()), deadline)
    }

    /// Returns the blocks that take the place of `gap`, or `None` if the text has no such lines.
    pub fn expand(&self, gap: Gap, expansion: Expansion, deadline: Instant) -> Option<Blocks> {
        let overflows = gap.old_start.checked_add(gap.length).is_none();
        if overflows || self.new.get(gap.new_start..)?.len() < gap.length {
            return None;
        }
        Some(self.draw(&gap.expand(expansion), deadline))
    }

    /// Returns the colours of the old side and of the new, each as far as its last line that is shown.
    fn colours(&self, stretches: &[Stretch], deadline: Instant) -> (Colours, Colours) {
        let mut old_end = 0;
        let mut new_end = 0;
        for stretch in stretches {
            match stretch {
                Stretch::Same(gap) if gap.length > 0 => new_end = gap.new_start + gap.length,
                Stretch::Changed(hunk) => {
                    new_end = hunk.added.end;
                    if !hunk.removed.is_empty() {
                        old_end = hunk.removed.end;
                    }
                }
                Stretch::Same(_) | Stretch::Hidden(_) => {}
            }
        }
        // Each side gets half of the time, so that neither is left with none.
        let halfway = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        let old = Colours::of(self.path, &self.old[..old_end], halfway);
        let new = Colours::of(self.path, &self.new[..new_end], deadline);
        (old, new)
    }

    fn draw(&self, stretches: &[Stretch], deadline: Instant) -> Blocks {
        let (old_colours, new_colours) = self.colours(stretches, deadline);
        let mut drawer = LineDrawer::new(self.is_crlf);
        let mut blocks = Vec::new();
        for stretch in stretches {
            match stretch {
                Stretch::Same(Gap { length: 0, .. }) => {}
                Stretch::Hidden(gap) => blocks.push(self.gap_block(*gap)),
                Stretch::Same(gap) => {
                    let range = gap.new_start..gap.new_start + gap.length;
                    let numbers = |at| (Some(at - gap.new_start + gap.old_start), Some(at));
                    let lines = drawer.draw(&self.new, range, &new_colours, &[], numbers);
                    let (_, undrawn) = gap.split_at(lines.len());
                    blocks.push(Block::Same { lines });
                    if undrawn.length > 0 {
                        blocks.push(self.gap_block(undrawn));
                    }
                }
                Stretch::Changed(hunk) => {
                    let Hunk { removed, added } = hunk.clone();
                    let [old_marks, new_marks] =
                        words::changed(&self.old[removed.clone()], &self.new[added.clone()]);
                    let only_old = |at| (Some(at), None);
                    let only_new = |at| (None, Some(at));
                    blocks.push(Block::Changed {
                        removed: drawer.draw(
                            &self.old,
                            removed,
                            &old_colours,
                            &old_marks,
                            only_old,
                        ),
                        added: drawer.draw(&self.new, added, &new_colours, &new_marks, only_new),
                    });
                    if drawer.is_full() {
                        break;
                    }
                }
            }
        }
        let lacks_colours = old_colours.is_unfinished || new_colours.is_unfinished;
        Blocks { blocks, is_cut: drawer.has_cut(), lacks_colours }
    }

    fn gap_block(&self, gap: Gap) -> Block {
        let end = gap.new_start + gap.length;
        let is_at_end = end == self.new.len();
        Block::Gap {
            gap,
            heading: if is_at_end { String::new() } else { self.heading_before(end) },
            is_at_top: gap.new_start == 0,
            is_at_end,
            is_short: gap.is_short(),
        }
    }

    /// Returns the start of the last line before `end` that looks like the start of a definition.
    fn heading_before(&self, end: usize) -> String {
        let starts_name = |byte: &u8| byte.is_ascii_alphabetic() || b"_$".contains(byte);
        let mut lines = self.new[..end].iter().rev().take(MAX_HEADING_DISTANCE);
        match lines.find(|line| line.first().is_some_and(starts_name)) {
            Some(line) => line.trim_ascii().chars().take(MAX_HEADING_LENGTH).collect(),
            None => String::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Every line, with each gap opened in the given way until none is left.
    fn opened(text: &TextVersions, blocks: Blocks, way: Expansion) -> Vec<Line> {
        let lines = |block| match block {
            Block::Gap { gap, .. } => {
                opened(text, text.expand(gap, way, Instant::now()).unwrap(), way)
            }
            Block::Same { lines } => lines,
            Block::Changed { removed, added } => removed.into_iter().chain(added).collect(),
        };
        blocks.blocks.into_iter().flat_map(lines).collect()
    }

    fn shown(old: &str, new: &str, way: Expansion) -> Vec<Line> {
        let text = TextVersions::new("a", old.as_bytes(), new.as_bytes());
        opened(&text, text.changes(&text.hunks(), Instant::now()), way)
    }

    #[test]
    fn carriage_returns_are_shown_unless_every_line_has_one() {
        let html = |old, new| shown(old, new, Expansion::All).pop().unwrap().html;
        assert_eq!(html("a\r\n", "b\r\n"), "b");
        assert!(html("a\n", "a\r\n").contains(">CR<"));
    }

    #[test]
    fn very_long_text_is_cut_and_says_so() {
        let long = "a\n".repeat(50_000);
        let text = TextVersions::new("a", b"", long.as_bytes());
        assert!(text.changes(&text.hunks(), Instant::now()).is_cut);
    }

    #[test]
    fn context_that_is_too_much_for_one_click_leaves_a_gap() {
        let same = format!("{}\n", "<".repeat(4000)).repeat(400);
        assert_eq!(shown(&same, &format!("{same}end\n"), Expansion::All).len(), 401);
    }

    #[test]
    fn long_text_with_every_other_line_changed_is_compared() {
        let [old, new] = ["a", "b"].map(|mark| {
            String::from_iter((0..100_000).map(|number| format!("{number}\n{number}{mark}\n")))
        });
        assert_eq!(TextVersions::new("a", old.as_bytes(), new.as_bytes()).hunks().len(), 100_000);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Default::default() })]

        #[test]
        fn with_every_gap_opened_each_side_is_its_whole_text_in_order(
            length in 0..120usize,
            edits in prop::collection::vec((0..120usize, 0..4usize, 0..4usize), 0..5),
            way in prop::sample::select(&[0, 1, 2]),
        ) {
            let old: Vec<String> = (0..length).map(|number| format!("line {}", number % 50)).collect();
            let mut new = old.clone();
            for (at, removed, added) in edits {
                let range = at.min(new.len())..(at + removed).min(new.len());
                new.splice(range, (0..added).map(|number| format!("new {number}")));
            }
            let [before, after] = [&old, &new].map(|lines| lines.iter().map(|line| format!("{line}\n")).collect::<String>());
            let lines = shown(&before, &after, [Expansion::First, Expansion::Last, Expansion::All][way]);
            let plain = |line: &Line| line.html.replace("<mark>", "").replace("</mark>", "");
            let side = |number: fn(&Line) -> Option<usize>| Vec::from_iter(lines.iter().filter_map(|line| Some((plain(line), number(line)?))));
            prop_assert_eq!(side(|line| line.old), Vec::from_iter(old.into_iter().zip(1..)));
            prop_assert_eq!(side(|line| line.new), Vec::from_iter(new.into_iter().zip(1..)));
        }
    }
}
