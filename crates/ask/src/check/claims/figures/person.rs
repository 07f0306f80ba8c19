//! Finds the people whose items a figure counts.
//!
//! The first name in a figure's phrase always narrows the count. Any other name is as often about something else, as in
//! "3 PRs by ana fixed eve's issues", so it counts only in a few wordings that can't be read another way.

use std::ops::Range;

use super::involvement::{self, Involvement};
use crate::check::claims::credits::{NamePosition, could_be_name, role_named_by};
use crate::check::evidence::{Item, Tally, login};
use crate::check::passage::Passage;
use crate::check::reading::neighbours::{MAX_DISTANCE, Neighbours};
use crate::check::reading::quantity::Quantity;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    Also, By, Filler, Not, Of, Past, Possessive, Preposition, Present, Singular,
};

pub struct CountedPerson {
    login: String,
    involvement: Involvement,
}

impl CountedPerson {
    /// Returns whether `tally` is a search for the items in which the person has this part.
    pub fn is_searched_by(&self, tally: &Tally) -> bool {
        let fits = |key| match self.involvement {
            Involvement::Wrote => key == "author",
            Involvement::IsAssigned => key == "assignee",
            // No qualifier names an approver, so this is the nearest that a search can come.
            Involvement::Approved => key == "reviewed-by" && tally.has_term("review:approved"),
            Involvement::Reviewed => key == "reviewed-by",
            Involvement::WasAskedToReview => key == "review-requested",
            Involvement::IsReviewer => key == "reviewed-by" || key == "review-requested",
            Involvement::Commented => key == "commenter",
            Involvement::Unstated => true,
        };
        let mut searched = tally.searched_people();
        searched.any(|(key, login)| fits(key) && login == self.login)
    }

    /// Returns the person's share of `items`, for each way in which the phrase can be read.
    ///
    /// A list names only authors and assignees, so any other part gives no share at all.
    pub fn shares_of<'a>(&self, items: &[&'a Item]) -> Vec<Vec<&'a Item>> {
        let share = |has_part: fn(&Item, &str) -> bool| -> Vec<&'a Item> {
            items.iter().copied().filter(|item| has_part(item, &self.login)).collect()
        };
        match self.involvement {
            Involvement::Wrote => vec![share(Item::is_written_by)],
            Involvement::IsAssigned => vec![share(Item::is_assigned_to)],
            Involvement::Unstated => vec![share(Item::is_written_by), share(Item::is_assigned_to)],
            _ => Vec::new(),
        }
    }
}

/// Returns the people whom the items must all involve, for the figure at `position` among a passage's `quantities`.
pub fn counted_people(
    passage: &Passage,
    quantities: &[Quantity],
    position: usize,
) -> Vec<CountedPerson> {
    let quantity = &quantities[position];
    // In "5 of the 9 PRs were written by bob", the name follows the 9 and is about the 5.
    if position > 0 && is_part_of(passage, &quantities[position - 1], quantity) {
        return Vec::new();
    }
    let phrase = match quantities.get(position + 1) {
        Some(next) if is_part_of(passage, quantity, next) => quantity.phrase.start..next.phrase.end,
        _ => quantity.phrase.clone(),
    };

    let Some(first_index) = phrase.clone().find(|&index| is_name(passage, index)) else {
        return Vec::from_iter(omitted_subject(passage, &quantities[..=position]));
    };
    let first = person_at(passage, phrase.clone(), first_index);
    let Some(second_index) = second_name(passage, phrase.clone(), first_index) else {
        return vec![first];
    };
    let second = person_at(passage, phrase, second_index);
    if second.involvement == Involvement::Unstated || second.involvement == first.involvement {
        return vec![first];
    }
    vec![first, second]
}

/// Returns whether only "of" or "of the" stands between two figures.
fn is_part_of(passage: &Passage, part: &Quantity, whole: &Quantity) -> bool {
    match &passage.tokens[part.index + 1..whole.index] {
        [of] => of.means(Of),
        [of, article] => of.means(Of) && article.means(Filler),
        _ => false,
    }
}

/// Recognises a person whom the tracker has named, and any word after "by" that could be a name.
fn is_name(passage: &Passage, index: usize) -> bool {
    let tokens = &passage.tokens[..];
    passage.is_known_person(&tokens[index])
        || (NamePosition::at(tokens, index).follows_by(tokens) && could_be_name(tokens, index))
}

fn person_at(passage: &Passage, phrase: Range<usize>, index: usize) -> CountedPerson {
    let name = NamePosition::at(&passage.tokens, index);
    CountedPerson {
        login: login(passage.tokens[index].text),
        involvement: involvement::of_name(passage, phrase, name),
    }
}

/// Finds the "cy" of "3 PRs by bob were assigned to cy": a name that ends the phrase, with only plain words before it.
fn second_name(passage: &Passage, phrase: Range<usize>, first_index: usize) -> Option<usize> {
    let tokens = &passage.tokens[..];
    let index = (first_index + 1..phrase.end).find(|&index| !joins_two_names(&tokens[index]))?;
    if !is_name(passage, index) || !NamePosition::at(tokens, index).follows_by(tokens) {
        return None;
    }
    let nouns = tokens[phrase.start..index].iter().filter(|token| token.is_any_item_noun());
    let ends_phrase = tokens[index + 1..phrase.end]
        .iter()
        .all(|token| token.is_padding() || token.is_date() || token.means(Preposition));
    let has_companion = tokens
        .token_after(index, |token| token.is_list_separator() || token.is_sign("@"))
        .is_some_and(|token| passage.is_known_person(token));
    (nouns.count() <= 1 && ends_phrase && !has_companion).then_some(index)
}

/// Returns whether `token` can stand between two names that are about the same items.
fn joins_two_names(token: &Token) -> bool {
    let is_plain = token.is_figure()
        || token.is_event()
        || token.is_padding()
        || token.is_sign("@")
        || token.means_any(&[By, Possessive])
        || token.is_any_item_noun()
        || role_named_by(token).is_some();
    is_plain && !token.means(Not)
}

/// Reads "ana wrote 2 and reviewed 3", where the last of `quantities` has a verb and no subject.
///
/// The subject must start a clause with a figure, and only clauses like the last may come between.
fn omitted_subject(passage: &Passage, quantities: &[Quantity]) -> Option<CountedPerson> {
    let tokens = &passage.tokens[..];
    let own = quantities.last()?;
    let verb = opening_verb(tokens, own)?;
    for pair in quantities.windows(2).rev().take(MAX_DISTANCE) {
        let earlier = &pair[0];
        let between = tokens.get(earlier.phrase.end..pair[1].phrase.start)?;
        if between.is_empty() || !between.iter().all(Token::is_list_separator) {
            return None;
        }
        if opening_verb(tokens, earlier).is_some() {
            continue;
        }
        let name_index = earlier.phrase.clone().find(|&index| !tokens[index].is_sign("@"))?;
        let is_subject = passage.is_known_person(&tokens[name_index])
            && !tokens.next_is(name_index, |next| next.means(Possessive));
        return is_subject.then(|| CountedPerson {
            login: login(tokens[name_index].text),
            involvement: involvement::of_verb(passage, verb, &tokens[own.phrase.clone()]),
        });
    }
    None
}

/// Returns the verb of a phrase such as "was also assigned 3" or "commented on 3", which names a role and nobody.
fn opening_verb<'t, 'a>(tokens: &'t [Token<'a>], quantity: &Quantity) -> Option<&'t Token<'a>> {
    let mut words = tokens[quantity.phrase.start..quantity.index].iter();
    let verb = words.find(|word| !word.means_any(&[Singular, Past, Present, Also]))?;
    let leads_to_figure = words.all(|word| word.is_padding() || word.means(Preposition));
    (role_named_by(verb).is_some() && leads_to_figure).then_some(verb)
}
