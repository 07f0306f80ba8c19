//! Adds what a figure's own phrase leaves unsaid, and its table, its sentence or its heading says.
//!
//! Without this, the 6 of "4 issues closed, 6 opened" would count nothing in particular, and any returned 6 would pass.

use crate::check::passage::Passage;
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::quantity::Quantity;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    self, Closed, InProgress, Issues, Of, Open, Opened, Pending, Pulls,
};
use crate::check::reading::{events, unit};

pub fn add_unit_from_table(passage: &Passage, quantity: &mut Quantity) {
    if quantity.has_no_noun() {
        quantity.unit =
            labels_of_cell(passage, quantity.index).into_iter().find_map(unit::in_label);
    }
}

pub fn add_events_from_table(passage: &Passage, quantity: &mut Quantity) {
    for label in labels_of_cell(passage, quantity.index) {
        if !quantity.names_list() {
            quantity.events = events::in_label(label);
        }
    }
}

/// Returns the head of a cell's column, and then the cells before it in its row. Outside a table there are no labels.
fn labels_of_cell<'p, 'a>(passage: &'p Passage<'a, '_>, index: usize) -> Vec<&'p [Token<'a>]> {
    let column_head = passage.column_head(index);
    if column_head.is_empty() {
        return Vec::new();
    }
    let row_start = passage.tokens.sentence_around(index).start;
    vec![column_head, &passage.tokens[row_start..index]]
}

/// The other figures of one figure's sentence, the nearest first on each side.
#[derive(Default)]
pub struct OtherFigures<'q> {
    earlier: Vec<&'q Quantity>,
    later: Vec<&'q Quantity>,
}

impl<'q> OtherFigures<'q> {
    /// Finds those beside the figure at `position`. A table's cell has none, since each column counts its own thing.
    pub fn in_sentence(passage: &Passage, quantities: &'q [Quantity], position: usize) -> Self {
        let index = quantities[position].index;
        if !passage.column_head(index).is_empty() {
            return Self::default();
        }
        let sentence = passage.tokens.sentence_around(index);
        let is_in_sentence = |other: &&Quantity| sentence.contains(&other.index);
        Self {
            earlier: quantities[..position].iter().rev().take_while(is_in_sentence).collect(),
            later: quantities[position + 1..].iter().take_while(is_in_sentence).collect(),
        }
    }
}

pub fn add_from_sentence_and_heading(
    passage: &Passage,
    others: &OtherFigures,
    quantity: &mut Quantity,
) {
    let phrase = &passage.tokens[quantity.phrase.clone()];
    let section_events = passage.context.section_events();

    let is_bare = !quantity.names_list() && !phrase.iter().any(Token::is_unknown_word);
    let has_of = phrase.iter().any(|token| token.means(Of));
    if is_bare {
        // "20 PRs and 6 issues were opened" has one verb for both.
        quantity.events.extend(nearest_events(&others.earlier));
        quantity.events.extend(nearest_events(&others.later));
        if !quantity.names_list() {
            quantity.events = section_events.to_vec();
        }
    } else if quantity.names_list() && quantity.is_partial && has_of {
        // "5 were merged, 2 of them opened by ana" counts a part of the first list.
        quantity.events.extend(nearest_events(&others.earlier));
    }

    // Under "Pending", "75 open issues" and "75 in all, 4 of them new" both count that list.
    if is_bare || quantity.events.contains(&Open) {
        let unfinished =
            section_events.iter().filter(|event| matches!(event, InProgress | Pending));
        quantity.events.extend(unfinished);
    }

    // "4 issues closed, 6 opened" has one noun for both.
    let fits_both_kinds = quantity.events.iter().any(|event| matches!(event, Closed | Opened));
    if quantity.has_no_noun() && fits_both_kinds {
        let nearest_unit = others.earlier.iter().find_map(|other| other.unit);
        if matches!(nearest_unit, Some(Pulls | Issues)) {
            quantity.unit = nearest_unit;
        }
    }
}

/// Returns the events of the first of `others` that names a list.
fn nearest_events<'q>(others: &[&'q Quantity]) -> &'q [Meaning] {
    match others.iter().find(|other| other.names_list()) {
        Some(other) => &other.events,
        None => &[],
    }
}
