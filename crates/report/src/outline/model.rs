//! The parts of an outline.

use crate::line::Line;

/// How many items an ordinary list shows before it folds. Other lists show a multiple or a fraction of this.
pub const DEFAULT_LIST_LENGTH: usize = 10;

pub struct Outline {
    pub title: Line,
    pub headline: Line,
    /// Paragraphs below the headline.
    pub remarks: Vec<Line>,
    pub sections: Vec<Section>,
    /// An outline for each repository, if there are several.
    pub parts: Vec<Outline>,
}

pub struct Section {
    /// A brief report's closing remark has no title.
    pub title: Option<Line>,
    /// Paragraphs above the groups.
    pub remarks: Vec<Line>,
    pub groups: Vec<Group>,
}

pub struct Group {
    /// A brief report's sections have one group each, with no title.
    pub title: Option<Line>,
    pub count: usize,
    pub entries: Vec<Entry>,
    /// What stands in for the items that aren't among the entries.
    pub folds: Vec<Line>,
}

pub struct Entry {
    pub name: Line,
    pub title: Line,
    pub about: Line,
    pub reason: Option<Line>,
    pub quote: Option<Line>,
}

impl Section {
    /// Makes a section of those `groups` that aren't empty.
    pub fn new(title: Line, groups: impl IntoIterator<Item = Group>) -> Self {
        let groups = groups.into_iter().filter(|group| group.count > 0).collect();
        Self { title: Some(title), remarks: Vec::new(), groups }
    }

    pub fn of_text(title: Line, remarks: Vec<Line>) -> Self {
        Self { title: Some(title), remarks, groups: Vec::new() }
    }

    /// Adds `remark` if the section has no group.
    pub fn if_empty_say(mut self, remark: Line) -> Self {
        if self.groups.is_empty() {
            self.remarks.push(remark);
        }
        self
    }
}

/// Returns how many of `total` entries to show. A fold takes a line of its own, so it never hides just one.
pub fn shown_count(total: usize, limit: usize) -> usize {
    if limit > 0 && total == limit + 1 {
        return total;
    }
    total.min(limit)
}
