//! Which of a text's lines are shown: those that changed, some around them, and more on demand.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How many unchanged lines are shown on each side of a change.
pub const CONTEXT_LINES: usize = 3;
/// How many more one click shows.
const LINES_PER_CLICK: usize = 20;
/// How many a click shows that asks for a whole gap.
const MAX_LINES_PER_CLICK: usize = 2000;

/// A run of changes, by the indexes of its lines in the old text and in the new.
#[derive(Clone)]
pub struct Hunk {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

/// Unchanged lines that aren't shown. The starts are counted from 0.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gap {
    pub old_start: usize,
    pub new_start: usize,
    pub length: usize,
}

/// Which lines of a gap to show.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expansion {
    First,
    Last,
    All,
    /// Those around the line at this index in the gap.
    #[serde(skip)]
    Around(usize),
}

/// A block that is yet to be drawn.
pub enum Stretch {
    Hidden(Gap),
    Same(Gap),
    Changed(Hunk),
}

/// Returns the hunks with the lines around and between them. `length` is how many lines the new text has.
pub fn around(hunks: &[Hunk], length: usize) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let mut old_start = 0;
    let mut new_start = 0;
    let mut context_after_last_hunk = 0;
    for hunk in hunks {
        let before = Gap { old_start, new_start, length: hunk.added.start - new_start };
        stretches.extend(before.showing(context_after_last_hunk, CONTEXT_LINES));
        stretches.push(Stretch::Changed(hunk.clone()));
        old_start = hunk.removed.end;
        new_start = hunk.added.end;
        context_after_last_hunk = CONTEXT_LINES;
    }
    let end = Gap { old_start, new_start, length: length - new_start };
    stretches.extend(end.showing(context_after_last_hunk, 0));
    stretches
}

impl Gap {
    /// Whether any click shows all of it.
    pub fn is_short(self) -> bool {
        self.length <= LINES_PER_CLICK
    }

    pub fn expand(self, expansion: Expansion) -> Vec<Stretch> {
        match expansion {
            Expansion::First => self.showing(LINES_PER_CLICK, 0),
            Expansion::Last => self.showing(0, LINES_PER_CLICK),
            Expansion::All => self.showing(MAX_LINES_PER_CLICK, 0),
            Expansion::Around(index) => {
                let (before, rest) = self.split_at(index);
                let mut stretches = before.showing(0, CONTEXT_LINES);
                stretches.extend(rest.showing(1 + CONTEXT_LINES, 0));
                stretches
            }
        }
    }

    pub fn split_at(self, count: usize) -> (Self, Self) {
        let Self { old_start, new_start, length } = self;
        let count = count.min(length);
        let rest = Self {
            old_start: old_start + count,
            new_start: new_start + count,
            length: length - count,
        };
        (Self { length: count, ..self }, rest)
    }

    /// Shows `first` lines at its start and `last` at its end. A gap of a line or two would save no room.
    fn showing(self, first: usize, last: usize) -> Vec<Stretch> {
        if self.length <= first + last + 2 {
            return vec![Stretch::Same(self)];
        }
        let (start, rest) = self.split_at(first);
        let (hidden, end) = rest.split_at(rest.length - last);
        vec![Stretch::Same(start), Stretch::Hidden(hidden), Stretch::Same(end)]
    }
}
