//! Reads what each figure of a line is said to count: "15 pull requests were merged" is 15, pull requests, merged.
//!
//! A line is cut into clauses, and each clause's words are shared among its figures. A figure is read from its own
//! share alone. What a table, a heading or the next clause adds to it is left to the check of figures.

use std::ops::Range;

use super::events;
use super::neighbours::{MAX_DISTANCE, Neighbours};
use super::token::{Figure, FigureForm, Token};
use super::unit::{self, Unit};
use super::vocabulary::Meaning;

/// A figure, and what it counts.
#[derive(Clone)]
pub struct Quantity {
    /// The index of the figure's token.
    pub index: usize,
    pub figure: Figure,
    /// The indices of the tokens that are about this figure and no other.
    pub phrase: Range<usize>,
    pub unit: Option<Meaning>,
    /// The word after the figure in lower case, if that isn't in the vocabulary and no unit follows.
    pub unknown_noun: Option<String>,
    /// The lists that the phrase names. The figure is right if it fits any of them.
    pub events: Vec<Meaning>,
    /// Whether the phrase may be about only some of a list, because it has an unknown word, an adjective or an "of".
    pub is_partial: bool,
}

impl Quantity {
    /// Returns whether the phrase has no noun at all for what the figure counts, as in "15 were merged".
    pub fn has_no_noun(&self) -> bool {
        self.unit.is_none() && self.unknown_noun.is_none()
    }

    /// Returns whether the figure counts issues or pull requests. One with no noun is taken to.
    pub fn counts_items(&self) -> bool {
        matches!(self.unit, Some(Meaning::Pulls | Meaning::Issues | Meaning::Items))
            || self.has_no_noun()
    }

    pub fn names_list(&self) -> bool {
        !self.events.is_empty()
    }

    /// Returns whether the number is plainly meant as a figure. Those of "two reasons" and "HTTP 500" are not.
    pub fn is_claim(&self) -> bool {
        let has_specific_unit = self.unit.is_some_and(|unit| unit != Meaning::Items);
        let counts_list = self.counts_items() && self.names_list();
        match self.figure.form {
            FigureForm::Digits => true,
            FigureForm::Technical => has_specific_unit || (self.unit.is_some() && counts_list),
            // "One" and "no" are as often an article or a denial.
            FigureForm::Words if self.figure.value <= 1.0 => {
                self.unit.is_some() && counts_list && !self.is_partial
            }
            FigureForm::Words => has_specific_unit || counts_list,
        }
    }
}

/// Reads every figure among `tokens`, in order.
pub fn quantities(tokens: &[Token]) -> Vec<Quantity> {
    let mut quantities = Vec::new();
    let mut clause_start = 0;
    let mut figure_indices = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.is_figure() {
            figure_indices.push(index);
        } else if ends_clause(tokens, index, !figure_indices.is_empty()) {
            quantities.extend(read_clause(tokens, clause_start..index, &figure_indices));
            figure_indices.clear();
            clause_start = index + 1;
        }
    }
    quantities.extend(read_clause(tokens, clause_start..tokens.len(), &figure_indices));
    quantities
}

fn ends_clause(tokens: &[Token], index: usize, clause_has_figure: bool) -> bool {
    let token = &tokens[index];
    let is_spaced_dash = token.is_sign("-")
        && tokens.previous_is(index, |previous| previous.span.end < token.span.start);
    // Before any figure, these only end its label, as in "Merged: 15".
    if token.is_sign(":") || is_spaced_dash {
        return clause_has_figure;
    }
    token.is_sign(",&;.|)/")
        || token.means_any(&[Meaning::And, Meaning::Break, Meaning::Including])
        || token.is_item()
        || token.is_title()
}

/// Shares a clause's words among its figures, and reads each figure from its share.
///
/// Words go with the figure before them, unless each figure has a label in front, as in "merged 15 opened 20".
fn read_clause(tokens: &[Token], clause: Range<usize>, figure_indices: &[usize]) -> Vec<Quantity> {
    let (Some(&first), Some(&last)) = (figure_indices.first(), figure_indices.last()) else {
        return Vec::new();
    };
    let has_labels = tokens[clause.start..first].iter().any(Token::is_event)
        && !tokens[last..clause.end].iter().any(Token::is_event);

    let mut quantities = Vec::new();
    let mut start = clause.start;
    for (position, &index) in figure_indices.iter().enumerate() {
        let end = match figure_indices.get(position + 1) {
            None => clause.end,
            Some(_) if has_labels => {
                unit::after_figure(tokens, index).map_or(index, |unit| unit.index) + 1
            }
            Some(&next_figure) => next_figure,
        };
        let phrase = start.max(index.saturating_sub(MAX_DISTANCE))..end.min(index + MAX_DISTANCE);
        quantities.extend(read_phrase(tokens, index, phrase));
        start = end;
    }
    quantities
}

/// Reads the figure at `index` from the words of `phrase`.
fn read_phrase(tokens: &[Token], index: usize, phrase: Range<usize>) -> Option<Quantity> {
    let figure = tokens[index].figure()?;
    let following_unit = unit::after_figure(tokens, index);
    let unknown_noun = match following_unit {
        Some(_) => None,
        None => unknown_word_after(tokens, index),
    };
    let unit = match unknown_noun {
        Some(_) => None,
        None => choose_unit(&tokens[phrase.start..index], following_unit),
    };

    let mut events = Vec::new();
    let mut has_adjective = false;
    if let Some(event_index) = find_event_word(tokens, index, &phrase) {
        has_adjective =
            index < event_index && following_unit.is_some_and(|unit| event_index < unit.index);
        if has_adjective || !is_whole_after_part(tokens, index) {
            events = events_with_outcomes(tokens, event_index, phrase.end);
        }
    }
    let is_partial = has_adjective || has_narrowing_word(tokens, index, phrase.clone());
    Some(Quantity { index, figure, phrase, unit, unknown_noun, events, is_partial })
}

fn unknown_word_after(tokens: &[Token], figure_index: usize) -> Option<String> {
    let word = tokens.token_after(figure_index, |token| token.means(Meaning::Counter))?;
    word.is_unknown_word().then(|| word.text.to_lowercase())
}

/// Chooses between the unit after a figure and one in its label. "Comments: 45" and "PRは15件" put the unit first.
fn choose_unit(label: &[Token], following_unit: Option<Unit>) -> Option<Meaning> {
    let following = following_unit.map(|unit| unit.meaning);
    match following {
        None | Some(Meaning::Items) => unit::in_label(label).or(following),
        Some(_) => following,
    }
}

/// Finds the word that names a figure's list.
///
/// That is a verb right before the figure, or else the first such word after it, or else the last before it. "New"
/// counts only if there is no other, since "5 new PRs were merged" is about what was merged.
fn find_event_word(tokens: &[Token], figure_index: usize, phrase: &Range<usize>) -> Option<usize> {
    let is_new = |index: &usize| tokens[*index].means(Meaning::New);
    let is_event = |index: &usize| tokens[*index].is_event() && !is_new(index);
    if let Some(verb) = tokens.index_before(figure_index, Token::is_padding)
        && phrase.contains(&verb)
        && is_event(&verb)
    {
        return Some(verb);
    }
    (figure_index..phrase.end)
        .find(is_event)
        .or_else(|| (phrase.start..figure_index).rfind(is_event))
        .or_else(|| phrase.clone().find(is_new))
}

/// Recognises the 20 of "3 of 20 PRs were merged", where the verb is about the 3.
fn is_whole_after_part(tokens: &[Token], figure_index: usize) -> bool {
    tokens.previous_is(figure_index, |previous| previous.means(Meaning::Of))
        && tokens.previous_is(figure_index - 1, Token::is_figure)
}

/// Returns the events of one word, and any outcome after it: "closed as not planned" is a part of what was closed.
fn events_with_outcomes(tokens: &[Token], event_index: usize, phrase_end: usize) -> Vec<Meaning> {
    let mut named = events::named_at(tokens, event_index);
    for index in event_index..phrase_end {
        let mut outcomes = events::named_at(tokens, index);
        outcomes.retain(|event| matches!(event, Meaning::Dropped | Meaning::Done));
        named.extend(outcomes);
    }
    named
}

/// Returns whether a word of the phrase may pick out some of a list: an unknown word, or the "of" of "2 of them".
fn has_narrowing_word(tokens: &[Token], figure_index: usize, mut phrase: Range<usize>) -> bool {
    phrase.any(|index| {
        let token = &tokens[index];
        let is_of_them =
            token.means(Meaning::Of) && (index == figure_index + 1 || token.is_unspaced());
        token.is_unknown_word() || is_of_them
    })
}
