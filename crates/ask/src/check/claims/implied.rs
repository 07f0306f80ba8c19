//! What a figure's own phrase leaves unsaid, and its table, its sentence or its heading says.

use crate::check::passage::Passage;
use crate::check::reading::quantity::{Quantity, label_events, label_unit};
use crate::check::reading::token::{Around, Token};
use crate::check::reading::vocabulary::Meaning::{
    Closed, InProgress, Issues, Of, Open, Opened, Pending, Pulls,
};

pub fn unit_from_table(passage: &Passage, quantity: &mut Quantity) {
    if quantity.unit.is_none() && quantity.noun.is_none() {
        quantity.unit = labels(passage, quantity.at).into_iter().find_map(label_unit);
    }
}

pub fn events_from_table(passage: &Passage, quantity: &mut Quantity) {
    if quantity.events.is_empty() {
        let mut named = labels(passage, quantity.at).into_iter().map(label_events);
        quantity.events = named.find(|it| !it.is_empty()).unwrap_or_default();
    }
}

/// The head of a cell's column, and the cells before it in its row.
fn labels<'p, 'a>(passage: &'p Passage<'a, '_>, at: usize) -> [&'p [Token<'a>]; 2] {
    let column = passage.column(at);
    let row_start = if column.is_empty() { at } else { passage.tokens.sentence(at).start };
    [column, &passage.tokens[row_start..at]]
}

/// `earlier` and `later` are the line's other figures.
pub fn from_neighbours(
    passage: &Passage,
    earlier: &[Quantity],
    later: &[Quantity],
    quantity: &mut Quantity,
) {
    let sentence = passage.tokens.sentence(quantity.at);
    let is_in_table = !passage.column(quantity.at).is_empty();
    let is_beside = |it: &&Quantity| sentence.contains(&it.at) && !is_in_table;
    let earlier = || earlier.iter().rev().take_while(is_beside);
    let events = |it: &Quantity| Some(it.events.clone()).filter(|it| !it.is_empty());
    let phrase = &passage.tokens[quantity.phrase.clone()];

    let has_no_event = quantity.events.is_empty() && !phrase.iter().any(Token::is_word);
    if has_no_event {
        // "20 PRs and 6 issues were opened" has one verb for both.
        let nearest =
            [earlier().find_map(events), later.iter().take_while(is_beside).find_map(events)];
        quantity.events = nearest.into_iter().flatten().flatten().collect();
        if quantity.events.is_empty() {
            quantity.events = passage.context.section().to_vec();
        }
    } else if quantity.is_partial
        && !quantity.events.is_empty()
        && phrase.iter().any(|it| it.is(Of))
    {
        // "5 were merged, 2 of them opened by ana" counts a part of the first list.
        quantity.events.extend(earlier().find_map(events).into_iter().flatten());
    }
    // Under "Pending", "75 open issues" and "75 in all, 4 of them new" both count that list.
    if has_no_event || quantity.events.contains(&Open) {
        let section = passage.context.section().iter();
        quantity.events.extend(section.filter(|it| matches!(it, InProgress | Pending)));
    }
    // "4 issues closed, 6 opened" has one noun for both.
    let has_two_kinds = quantity.events.iter().any(|it| matches!(it, Closed | Opened));
    if quantity.unit.is_none() && quantity.noun.is_none() && has_two_kinds {
        quantity.unit = earlier().find_map(|it| it.unit).filter(|it| matches!(it, Pulls | Issues));
    }
}
