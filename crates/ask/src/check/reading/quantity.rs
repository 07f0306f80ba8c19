//! What each figure of a line is said to count: "15 pull requests were merged" is 15, pull requests, merged.

use std::ops::Range;

use super::token::{Around, Figure, Form, REACH, Token};
use super::unit::{self, EVENTS};
use super::vocabulary::Meaning::{self, *};

#[derive(Clone)]
pub struct Quantity {
    /// The figure's place among the tokens.
    pub at: usize,
    pub figure: Figure,
    /// The tokens that are about this figure and no other.
    pub phrase: Range<usize>,
    pub unit: Option<Meaning>,
    /// The word after the figure in lower case, if that isn't in the vocabulary and no unit follows.
    pub noun: Option<String>,
    /// The lists that its phrase names. It is right if it fits any.
    pub events: Vec<Meaning>,
    /// The phrase may be about only some of a list: it has words that aren't known, or an "of".
    pub is_partial: bool,
}

impl Quantity {
    pub fn counts_items(&self) -> bool {
        matches!(self.unit, Some(Pulls | Issues | Items))
            || self.unit.is_none() && self.noun.is_none()
    }

    /// Whether it is plainly meant as a figure. "Two reasons" and "HTTP 500" are not.
    pub fn is_claim(&self) -> bool {
        let (has_unit, has_event) =
            (self.unit.is_some_and(|it| it != Items), !self.events.is_empty());
        match self.figure.form {
            Form::Digits => true,
            Form::Technical => has_unit || self.unit.is_some() && has_event,
            // "One" and "no" are as often an article or a denial.
            Form::Words if self.figure.value <= 1.0 => {
                self.unit.is_some() && self.counts_items() && has_event && !self.is_partial
            }
            Form::Words => has_unit || self.counts_items() && has_event,
        }
    }
}

pub fn quantities(tokens: &[Token]) -> Vec<Quantity> {
    let (mut all, mut figures, mut start) = (Vec::new(), Vec::new(), 0);
    for at in 0..=tokens.len() {
        match tokens.get(at) {
            Some(token) if token.figure().is_some() => figures.push(at),
            Some(_) if !ends_clause(tokens, at, !figures.is_empty()) => {}
            _ => {
                all.extend(share(tokens, start..at, &figures));
                figures.clear();
                start = at + 1;
            }
        }
    }
    all
}

fn ends_clause(tokens: &[Token], at: usize, has_figure: bool) -> bool {
    let token = &tokens[at];
    let is_dash = token.is_sign("-") && at > 0 && tokens[at - 1].span.end < token.span.start;
    token.is_sign(",&;.|)/")
        || has_figure && (token.is_sign(":") || is_dash)
        || token.is_any(&[And, Break, Including])
        || token.is_item()
        || token.is_title()
}

/// Shares a clause's words among its figures. They go with the figure before them, unless each figure has a label, as
/// in "merged 15 opened 20".
fn share(tokens: &[Token], clause: Range<usize>, figures: &[usize]) -> Vec<Quantity> {
    let (Some(&first), Some(&last)) = (figures.first(), figures.last()) else { return Vec::new() };
    let has_event = |range: Range<usize>| tokens[range].iter().any(|it| it.is_any(&EVENTS));
    let has_labels = has_event(clause.start..first) && !has_event(last..clause.end);
    let border = |pair: &[usize]| match has_labels {
        true => unit::after(tokens, pair[0]).map_or(pair[0], |it| it.at) + 1,
        false => pair[1],
    };
    let inner = figures.windows(2).map(border);
    let borders: Vec<_> = [clause.start].into_iter().chain(inner).chain([clause.end]).collect();
    let read = |(&at, ends): (&usize, &[usize])| {
        read(tokens, at, ends[0].max(at.saturating_sub(REACH))..ends[1].min(at + REACH))
    };
    figures.iter().zip(borders.windows(2)).filter_map(read).collect()
}

fn read(tokens: &[Token], at: usize, phrase: Range<usize>) -> Option<Quantity> {
    let following = unit::after(tokens, at);
    let next = tokens.after(at, |it| it.is(Counter)).map(|it| &tokens[it]);
    let noun =
        next.filter(|it| following.is_none() && it.is_word()).map(|it| it.text.to_lowercase());
    // "Comments: 45" and "PRは15件" put the unit first.
    let label = || label_unit(&tokens[phrase.start..at]).filter(|_| noun.is_none());
    let unit = match following.map(|it| it.meaning) {
        None | Some(Items) => label().or(following.map(|it| it.meaning)),
        specific => specific,
    };
    let event = event(tokens, at, &phrase);
    let is_adjective =
        event.zip(following).is_some_and(|(event, unit)| at < event && event < unit.at);
    // In "3 of 20 PRs were merged", it is the 3 that were.
    let is_whole_of_part = tokens.has(at.checked_sub(1), |it| it.is(Of))
        && tokens.has(at.checked_sub(2), |it| it.figure().is_some());
    let mut events = Vec::new();
    if let Some(event) = event.filter(|_| is_adjective || !is_whole_of_part) {
        events = events_at(tokens, event);
        // "Closed as not planned" and "closed as completed" are parts of what was closed.
        let outcomes = (event..phrase.end).flat_map(|it| events_at(tokens, it));
        events.extend(outcomes.filter(|it| matches!(it, Dropped | Done)));
    }
    let is_part = |it: usize| {
        tokens[it].is_word() || tokens[it].is(Of) && (it == at + 1 || tokens[it].is_unspaced())
    };
    let is_partial = is_adjective || phrase.clone().any(is_part);
    Some(Quantity { at, figure: tokens[at].figure()?, phrase, unit, noun, events, is_partial })
}

/// The last unit that a label or a heading names. In "this week: 15", the week is when and not what.
pub fn label_unit(label: &[Token]) -> Option<Meaning> {
    label.iter().rev().filter_map(unit::of).find(|it| !matches!(it, Items | Weeks | Months | Years))
}

/// The lists that a label or a heading names.
pub fn label_events(label: &[Token]) -> Vec<Meaning> {
    (0..label.len()).flat_map(|at| events_at(label, at)).collect()
}

/// The place of the word that names a figure's list: a verb right before the figure, or else the first after it.
fn event(tokens: &[Token], figure: usize, phrase: &Range<usize>) -> Option<usize> {
    let is_event = |it: &usize| tokens[*it].is_any(&EVENTS) && !tokens[*it].is(New);
    let verb = tokens.before(figure, Token::is_filler).filter(|it| phrase.contains(it));
    verb.filter(is_event)
        .or_else(|| (figure..phrase.end).find(is_event))
        .or_else(|| (phrase.start..figure).rfind(is_event))
        .or_else(|| phrase.clone().find(|it| tokens[*it].is(New)))
}

fn events_at(tokens: &[Token], at: usize) -> Vec<Meaning> {
    // The two negatives of "no se cerró ninguna" are one.
    let is_zero = |it: &Token| it.figure().is_some_and(|it| it.value == 0.0);
    let is_denied = is_denied(tokens, at) && !tokens.has(Some(at + 1), is_zero);
    let events = tokens[at].meanings().iter().filter(|it| EVENTS.contains(it));
    let plain = |it: &Meaning| match (it, is_denied) {
        (Unmerged, _) | (Merged | Done, true) => vec![Dropped, Open],
        (Closed, true) => vec![Open],
        (_, true) => vec![],
        (New, false) => vec![Opened],
        (other, false) => vec![*other],
    };
    events.flat_map(plain).collect()
}

/// Whether a "not" goes with the word at `at`. Japanese puts it after the word.
pub fn is_denied(tokens: &[Token], at: usize) -> bool {
    let before = tokens.before(at, |it| it.is_filler() && !it.is(Not));
    tokens.has(before, |it| it.is(Not))
        || tokens.has(Some(at + 1), |it| it.is(Not) && it.is_unspaced())
}
