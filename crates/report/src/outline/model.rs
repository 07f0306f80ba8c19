//! The parts of an outline.

use crate::line::Line;

pub struct Outline {
    pub title: Line,
    pub headline: Line,
    /// Paragraphs below the headline.
    pub remarks: Vec<Line>,
    pub sections: Vec<Section>,
    /// One for each repository, if there are several.
    pub parts: Vec<Outline>,
}

pub struct Section {
    /// A brief report's closing remark has none.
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
    /// Leaves out the empty groups.
    pub fn new(title: Line, groups: impl IntoIterator<Item = Group>) -> Self {
        let groups = groups.into_iter().filter(|group| group.count > 0).collect();
        Self { title: Some(title), remarks: Vec::new(), groups }
    }

    pub fn of_text(title: Line, remarks: Vec<Line>) -> Self {
        Self { title: Some(title), remarks, groups: Vec::new() }
    }

    /// Says `remark` if there is no group.
    pub fn or(mut self, remark: Line) -> Self {
        self.remarks.extend(self.groups.is_empty().then_some(remark));
        self
    }
}

/// How many of `total` to show. A fold takes a line of its own, so it never hides just one.
pub fn shown(total: usize, limit: usize) -> usize {
    if total == limit + 1 && limit > 0 { total } else { total.min(limit) }
}
