//! What a line takes from those above it: its headings, its table's columns, and the items that it goes on about.
//!
//! Models often put one fact on each line, as with "Author: ana" below an item. Read alone, such a line claims nothing.

use super::evidence::Item;
use super::layout::{AnswerLine, LineRole};
use super::reading::events;
use super::reading::markers::STRONG;
use super::reading::token::Token;
use super::reading::vocabulary::Meaning;

/// The heading level of a label such as "Done:" outside any list. It is deeper than Markdown's six.
const LABEL_LEVEL: usize = 7;

#[derive(Default)]
pub struct Context<'a> {
    /// The headings that the line is under, the outermost first.
    headings: Vec<Heading>,
    /// The items that were last cited at each depth of list, the outermost first.
    citing_lines: Vec<CitingLine<'a>>,
    /// The cells of the head of the table that the line is in.
    column_heads: Vec<Vec<Token<'a>>>,
}

struct Heading {
    level: usize,
    /// The lists that the heading names.
    events: Vec<Meaning>,
}

struct CitingLine<'a> {
    depth: usize,
    items: Vec<&'a Item>,
}

impl<'a> Context<'a> {
    /// Forgets what doesn't reach as far as `line`.
    pub fn enter(&mut self, line: &AnswerLine) {
        // More prose or code goes on about the same items, while a new entry, row or heading has its own.
        let continues_block = matches!(line.role, LineRole::Prose | LineRole::Code);
        self.citing_lines.retain(|above| {
            above.depth < line.depth || (above.depth == line.depth && continues_block)
        });

        let first_ended_level = match heading_level(line) {
            Some(level) => level,
            // A label within a list is over once that list's next entry starts.
            None if line.role == LineRole::ListEntry => LABEL_LEVEL + line.depth,
            None => LABEL_LEVEL + line.depth + 1,
        };
        self.headings.retain(|heading| heading.level < first_ended_level);

        if line.role != LineRole::TableRow {
            self.column_heads.clear();
        }
    }

    /// Remembers `line`, its `tokens` and the items that it `cited`, for the lines below it.
    pub fn leave(&mut self, line: &AnswerLine, tokens: &[Token<'a>], cited: Vec<&'a Item>) {
        if line.role == LineRole::TableHead {
            let cells = tokens.split(|token| token.is_sign("|"));
            self.column_heads = cells.map(|cell| cell.to_vec()).collect();
        }
        if !cited.is_empty() {
            self.citing_lines.retain(|above| above.depth < line.depth);
            self.citing_lines.push(CitingLine { depth: line.depth, items: cited });
        } else if let Some(level) = heading_level(line) {
            self.headings.push(Heading { level, events: events::in_label(tokens) });
        }
    }

    /// Returns the lists named by the nearest heading that names any.
    pub fn section_events(&self) -> &[Meaning] {
        for heading in self.headings.iter().rev() {
            // A page's title says nothing of the sections below it.
            let is_page_title = heading.level == 1 && self.headings.len() > 1;
            if !heading.events.is_empty() && !is_page_title {
                return &heading.events;
            }
        }
        &[]
    }

    /// Returns the items that the line may be going on about.
    pub fn items_above(&self) -> &[&'a Item] {
        match self.citing_lines.last() {
            Some(above) => &above.items,
            None => &[],
        }
    }

    /// Returns whether the line is within an entry of a list that has cited an item already.
    pub fn is_within_entry_about_item(&self) -> bool {
        self.citing_lines.last().is_some_and(|above| above.depth > 0)
    }

    /// Returns the head of a column, counted from 0. It is empty outside a table's rows.
    pub fn column_head(&self, column: usize) -> &[Token<'a>] {
        self.column_heads.get(column).map_or(&[], Vec::as_slice)
    }
}

/// Returns the level of a line that serves as a heading. One in bold, or one that ends in a colon, does too.
fn heading_level(line: &AnswerLine) -> Option<usize> {
    let text = line.text.trim();
    let is_bold = text.starts_with(STRONG) && text.ends_with(STRONG);
    let is_label = is_bold || text.ends_with([':', '：']);
    match line.role {
        LineRole::Heading { level } => Some(level),
        LineRole::Prose | LineRole::ListEntry if is_label => Some(LABEL_LEVEL + line.depth),
        _ => None,
    }
}
