//! One figure of an answer, with all that its surroundings say about what it counts.

use super::implied;
use super::person::{CountedPerson, counted_people};
use crate::check::evidence::{Evidence, Item};
use crate::check::passage::Passage;
use crate::check::reading::neighbours::{MAX_DISTANCE, Neighbours};
use crate::check::reading::quantity::Quantity;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning;

pub struct FigureClaim<'a> {
    pub passage: &'a Passage<'a, 'a>,
    pub evidence: &'a Evidence,
    /// The figure, with what its column, its sentence and its heading add to its own phrase.
    pub quantity: Quantity,
    /// Whether the phrase or its table names a list, and all of it. Then only that list's count is right.
    pub is_total_of_list: bool,
    /// Whether the figure follows an item and names no unit or list, as in "#12 raises the limit to 45".
    pub is_about_item: bool,
    pub items_in_sentence: Vec<&'a Item>,
    /// Those whose items the figure is said to count.
    pub people: Vec<CountedPerson>,
}

impl<'a> FigureClaim<'a> {
    /// Makes the claim of the figure at `position` among all the `quantities` of a passage.
    pub fn new(passage: &'a Passage, quantities: &[Quantity], position: usize) -> Self {
        let mut quantity = quantities[position].clone();
        let sentence = passage.tokens.sentence_around(quantity.index);
        implied::add_unit_from_table(passage, &mut quantity);

        let follows_item = passage.subjects.range(sentence.start..quantity.index).next().is_some();
        let is_about_item = follows_item && quantity.unit.is_none() && !quantity.names_list();
        let mut is_total_of_list = false;
        if !is_about_item {
            implied::add_events_from_table(passage, &mut quantity);
            // Any few items can be called a risk.
            let names_exact_list = quantity.events.iter().any(|event| *event != Meaning::AtRisk);
            is_total_of_list = names_exact_list && !quantity.is_partial && quantity.counts_items();
            let others = implied::OtherFigures::in_sentence(passage, quantities, position);
            implied::add_from_sentence_and_heading(passage, &others, &mut quantity);
        }

        Self {
            passage,
            evidence: passage.evidence,
            quantity,
            is_total_of_list,
            is_about_item,
            items_in_sentence: passage.items_in(sentence),
            people: counted_people(passage, quantities, position),
        }
    }

    pub fn value(&self) -> f64 {
        self.quantity.figure.value
    }

    pub fn equals(&self, count: u64) -> bool {
        self.value() == count as f64
    }

    /// Returns the tokens of the figure's sentence.
    pub fn sentence(&self) -> &'a [Token<'a>] {
        let tokens = &self.passage.tokens;
        &tokens[tokens.sentence_around(self.quantity.index)]
    }

    /// Returns the items that the figure may be about: those of its sentence and the lines above, or else any nearby.
    /// With none nearby, they are all that the model read in full.
    pub fn possible_items(&self) -> Vec<&'a Item> {
        if !self.items_in_sentence.is_empty() {
            let above = self.passage.context.items_above();
            return self
                .items_in_sentence
                .iter()
                .chain(above)
                .copied()
                .take(MAX_DISTANCE)
                .collect();
        }
        if !self.passage.nearby.is_empty() {
            return self.passage.nearby.iter().copied().take(MAX_DISTANCE).collect();
        }
        self.evidence.items().filter(|item| item.was_read_in_full).collect()
    }
}
