//! What a line takes from those above it: its headings, its table's columns, and the items that it goes on about.

use super::evidence::Item;
use super::layout::{Line, Role};
use super::reading::quantity::label_events;
use super::reading::token::{STRONG, Token};
use super::reading::vocabulary::Meaning;

/// Deeper than any heading.
const LABEL_LEVEL: usize = 7;

#[derive(Default)]
pub struct Context<'a> {
    /// Each open heading's level, and the lists that it names.
    headings: Vec<(usize, Vec<Meaning>)>,
    /// The items that were last cited at each depth of list.
    cited: Vec<(usize, Vec<&'a Item>)>,
    /// The head of the table that the line is in.
    columns: Vec<Vec<Token<'a>>>,
}

impl<'a> Context<'a> {
    /// Forgets what doesn't reach as far as `line`.
    pub fn enter(&mut self, line: &Line) {
        let is_beside =
            |depth| depth == line.depth && line.role != Role::Prose && line.role != Role::Code;
        self.cited.retain(|(depth, _)| *depth <= line.depth && !is_beside(*depth));
        let level = level(line);
        // A label within a list is over once that list's next entry starts.
        let own_depth = LABEL_LEVEL + line.depth + usize::from(line.role != Role::Entry);
        self.headings.retain(|(it, _)| *it < level.unwrap_or(own_depth));
        if line.role != Role::Row {
            self.columns.clear();
        }
    }

    /// Remembers `line` for those below it. `items` are those that it cites.
    pub fn leave(&mut self, line: &Line, tokens: &[Token<'a>], items: Vec<&'a Item>) {
        if let Some(level) = level(line).filter(|_| items.is_empty()) {
            self.headings.push((level, label_events(tokens)));
        }
        if line.role == Role::TableHead {
            self.columns = tokens.split(|it| it.is_sign("|")).map(<[_]>::to_vec).collect();
        }
        if !items.is_empty() {
            self.cited.retain(|(depth, _)| *depth < line.depth);
            self.cited.push((line.depth, items));
        }
    }

    /// The lists that the nearest heading to name any does. A page's title says nothing of the sections below it.
    pub fn section(&self) -> &[Meaning] {
        let is_title = |level: &usize| *level == 1 && self.headings.len() > 1;
        let named =
            self.headings.iter().rfind(|(level, events)| !events.is_empty() && !is_title(level));
        named.map_or(&[], |(_, events)| events)
    }

    pub fn items(&self) -> &[&'a Item] {
        self.cited.last().map_or(&[], |(_, items)| items)
    }

    /// Whether the line is within an entry of a list that has cited an item already.
    pub fn is_within_item(&self) -> bool {
        self.cited.last().is_some_and(|(depth, _)| *depth > 0)
    }

    pub fn column(&self, place: usize) -> &[Token<'a>] {
        self.columns.get(place).map_or(&[], Vec::as_slice)
    }
}

/// A line in bold, or one that ends in a colon, serves as a heading too.
fn level(line: &Line) -> Option<usize> {
    let text = line.text.trim();
    let is_label =
        text.starts_with(STRONG) && text.ends_with(STRONG) || text.ends_with([':', '：']);
    match line.role {
        Role::Heading(level) => Some(level),
        Role::Prose | Role::Entry if is_label => Some(LABEL_LEVEL + line.depth),
        _ => None,
    }
}
