//! Which of a text's lines are shown: those that changed, some around them, and more on demand.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How many unchanged lines are shown on each side of a change.
const CONTEXT: usize = 3;
/// How many more one click shows.
const STEP: usize = 20;
/// How many a click shows that asks for a whole gap.
const LONGEST_STEP: usize = 2000;

/// A run of changes: the lines that are removed, and those that are added.
pub type Hunk = (Range<usize>, Range<usize>);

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
}

/// A block that is yet to be drawn.
pub enum Stretch {
    Hidden(Gap),
    Same(Gap),
    Changed(Range<usize>, Range<usize>),
}

/// `length` is how many lines the new text has.
pub fn around(hunks: &[Hunk], length: usize) -> Vec<Stretch> {
    let (mut stretches, mut old_start, mut new_start, mut after) = (Vec::new(), 0, 0, 0);
    for (removed, added) in hunks {
        let before = Gap { old_start, new_start, length: added.start - new_start };
        stretches.extend(before.showing(after, CONTEXT));
        stretches.push(Stretch::Changed(removed.clone(), added.clone()));
        (old_start, new_start, after) = (removed.end, added.end, CONTEXT);
    }
    stretches.extend(Gap { old_start, new_start, length: length - new_start }.showing(after, 0));
    stretches
}

impl Gap {
    /// Whether any click shows all of it.
    pub fn is_short(self) -> bool {
        self.length <= STEP
    }

    pub fn expand(self, expansion: Expansion) -> Vec<Stretch> {
        match expansion {
            Expansion::First => self.showing(STEP, 0),
            Expansion::Last => self.showing(0, STEP),
            Expansion::All => self.showing(LONGEST_STEP, 0),
        }
    }

    pub fn split_at(self, count: usize) -> (Self, Self) {
        let (Self { old_start, new_start, length }, count) = (self, count.min(self.length));
        let rest = Self {
            old_start: old_start + count,
            new_start: new_start + count,
            length: length - count,
        };
        (Self { length: count, ..self }, rest)
    }

    /// With `first` lines shown at its start and `last` at its end. A gap of a line or two would save no room.
    fn showing(self, first: usize, last: usize) -> Vec<Stretch> {
        if self.length <= first + last + 2 {
            return vec![Stretch::Same(self)];
        }
        let (start, rest) = self.split_at(first);
        let (hidden, end) = rest.split_at(rest.length - last);
        vec![Stretch::Same(start), Stretch::Hidden(hidden), Stretch::Same(end)]
    }
}
