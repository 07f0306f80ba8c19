//! Two versions of a text as blocks of lines: those that changed, some around them, and the gaps between.

use std::ops::Range;
use std::time::Instant;

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput};
use serde::Serialize;

use super::colours::Colours;
use super::pen::{Line, Pen};
use super::stretches::{self, Expansion, Gap, Hunk, Stretch};
use super::words;

/// How many lines back a gap's heading is looked for.
const FARTHEST_HEADING: usize = 2000;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Block {
    /// `heading` is the last line before its end that looks like the start of a definition.
    Gap {
        gap: Gap,
        heading: String,
        is_at_top: bool,
        is_at_end: bool,
        is_short: bool,
    },
    Same {
        lines: Vec<Line>,
    },
    Changed {
        removed: Vec<Line>,
        added: Vec<Line>,
    },
}

#[derive(Default, Serialize)]
pub struct Blocks {
    blocks: Vec<Block>,
    /// Some lines, or the ends of some, are left out for their size.
    is_cut: bool,
    /// There was no time for all of the colours.
    lacks_colours: bool,
}

pub struct Text<'a> {
    path: &'a str,
    /// Each line has its line end.
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    /// Every line ends in CR LF, so the CRs aren't shown.
    pub is_crlf: bool,
}

impl<'a> Text<'a> {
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
        diff.hunks().map(|hunk| (widen(hunk.before), widen(hunk.after))).collect()
    }

    /// How many bytes the changed lines have.
    pub fn size_of(&self, hunks: &[Hunk]) -> usize {
        let lines = |(removed, added): &Hunk| {
            self.old[removed.clone()].iter().chain(&self.new[added.clone()])
        };
        hunks.iter().flat_map(lines).map(|line| line.len()).sum()
    }

    pub fn changes(&self, hunks: &[Hunk], deadline: Instant) -> Blocks {
        self.draw(&stretches::around(hunks, self.new.len()), deadline)
    }

    /// What takes the place of `gap`. `None` if the text has no such lines.
    pub fn expand(&self, gap: Gap, expansion: Expansion, deadline: Instant) -> Option<Blocks> {
        let fits = gap.old_start.checked_add(gap.length).is_some()
            && self.new.get(gap.new_start..)?.len() >= gap.length;
        fits.then(|| self.draw(&gap.expand(expansion), deadline))
    }

    fn draw(&self, stretches: &[Stretch], deadline: Instant) -> Blocks {
        let (mut old_end, mut new_end) = (0, 0);
        for stretch in stretches {
            match stretch {
                Stretch::Same(gap) if gap.length > 0 => new_end = gap.new_start + gap.length,
                Stretch::Changed(removed, added) if removed.is_empty() => new_end = added.end,
                Stretch::Changed(removed, added) => (old_end, new_end) = (removed.end, added.end),
                Stretch::Same(_) | Stretch::Hidden(_) => {}
            }
        }
        // Each side gets half of the time, so that neither is left with none.
        let halfway = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        let old = Colours::of(self.path, &self.old[..old_end], halfway);
        let new = Colours::of(self.path, &self.new[..new_end], deadline);
        let mut pen = Pen::new(self.is_crlf);
        let mut blocks = Vec::new();
        for stretch in stretches {
            match stretch {
                Stretch::Same(Gap { length: 0, .. }) => {}
                Stretch::Hidden(gap) => blocks.push(self.gap(*gap)),
                Stretch::Same(gap) => {
                    let range = gap.new_start..gap.new_start + gap.length;
                    let numbers = |at| (Some(at - gap.new_start + gap.old_start), Some(at));
                    let lines = pen.draw(&self.new, range, &new, &[], numbers);
                    let (_, rest) = gap.split_at(lines.len());
                    blocks.push(Block::Same { lines });
                    blocks.extend((rest.length > 0).then(|| self.gap(rest)));
                }
                Stretch::Changed(before, after) => {
                    let marks = words::changed(&self.old[before.clone()], &self.new[after.clone()]);
                    let removed =
                        pen.draw(&self.old, before.clone(), &old, &marks[0], |at| (Some(at), None));
                    let added =
                        pen.draw(&self.new, after.clone(), &new, &marks[1], |at| (None, Some(at)));
                    blocks.push(Block::Changed { removed, added });
                    if pen.is_spent() {
                        break;
                    }
                }
            }
        }
        let lacks_colours = old.is_unfinished || new.is_unfinished;
        Blocks { blocks, is_cut: pen.has_cut(), lacks_colours }
    }

    fn gap(&self, gap: Gap) -> Block {
        let end = gap.new_start + gap.length;
        let is_at_end = end == self.new.len();
        let is_heading = |line: &&&[u8]| {
            line.first().is_some_and(|it| it.is_ascii_alphabetic() || b"_$".contains(it))
        };
        let heading = self.new[..end]
            .iter()
            .rev()
            .take(FARTHEST_HEADING)
            .find(is_heading)
            .filter(|_| !is_at_end);
        let heading =
            heading.map(|line| line.trim_ascii().chars().take(100).collect()).unwrap_or_default();
        Block::Gap {
            gap,
            heading,
            is_at_top: gap.new_start == 0,
            is_at_end,
            is_short: gap.is_short(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Every line, with each gap opened in the given way until none is left.
    fn opened(text: &Text, blocks: Blocks, way: Expansion) -> Vec<Line> {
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
        let text = Text::new("a", old.as_bytes(), new.as_bytes());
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
        let text = Text::new("a", b"", long.as_bytes());
        assert!(text.changes(&text.hunks(), Instant::now()).is_cut);
    }

    #[test]
    fn context_that_is_too_much_for_one_click_leaves_a_gap() {
        let same = format!("{}\n", "<".repeat(4000)).repeat(400);
        assert_eq!(shown(&same, &format!("{same}end\n"), Expansion::All).len(), 401);
    }

    #[test]
    fn long_text_with_every_other_line_changed_is_compared() {
        let [old, new] = ["a", "b"]
            .map(|mark| String::from_iter((0..100_000).map(|it| format!("{it}\n{it}{mark}\n"))));
        assert_eq!(Text::new("a", old.as_bytes(), new.as_bytes()).hunks().len(), 100_000);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Default::default() })]

        #[test]
        fn with_every_gap_opened_each_side_is_its_whole_text_in_order(
            length in 0..120usize,
            edits in prop::collection::vec((0..120usize, 0..4usize, 0..4usize), 0..5),
            way in prop::sample::select(&[0, 1, 2]),
        ) {
            let old: Vec<String> = (0..length).map(|it| format!("line {}", it % 50)).collect();
            let mut new = old.clone();
            for (at, removed, added) in edits {
                let range = at.min(new.len())..(at + removed).min(new.len());
                new.splice(range, (0..added).map(|it| format!("new {it}")));
            }
            let [before, after] = [&old, &new].map(|lines| lines.iter().map(|it| format!("{it}\n")).collect::<String>());
            let lines = shown(&before, &after, [Expansion::First, Expansion::Last, Expansion::All][way]);
            let plain = |line: &Line| line.html.replace("<mark>", "").replace("</mark>", "");
            let side = |number: fn(&Line) -> Option<usize>| Vec::from_iter(lines.iter().filter_map(|it| Some((plain(it), number(it)?))));
            prop_assert_eq!(side(|it| it.old), Vec::from_iter(old.into_iter().zip(1..)));
            prop_assert_eq!(side(|it| it.new), Vec::from_iter(new.into_iter().zip(1..)));
        }
    }
}
