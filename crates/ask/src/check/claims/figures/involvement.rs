//! Reads what a person has to do with the items that a figure counts.
//!
//! "7 PRs by ana" and "7 PRs are assigned to ana" are different counts, and neither is evidence for the other.

use std::ops::Range;

use crate::check::claims::credits::{self, NamePosition, PersonRole, role_named_by};
use crate::check::passage::Passage;
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    Approvals, AwaitsReview, By, Commented, Comments, Filler, From, Honorific, If, Not, Of,
    Possessive, Preposition, Pull, Pulls, Reviewer, Reviews, Singular,
};

/// A person's part in some items. It is finer than a [`PersonRole`], because searches are.
#[derive(Clone, Copy, PartialEq)]
pub enum Involvement {
    Wrote,
    IsAssigned,
    Approved,
    Reviewed,
    WasAskedToReview,
    /// Has reviewed or was asked to, and the wording doesn't show which.
    IsReviewer,
    Commented,
    Unstated,
}

/// Returns the part that the tokens of `phrase` give to `name`.
pub fn of_name(passage: &Passage, phrase: Range<usize>, name: NamePosition) -> Involvement {
    let tokens = &passage.tokens[..];
    let words = &tokens[phrase];
    if let Some(credit) = credits::find(passage, name)
        && credit.role != PersonRole::Participant
    {
        let first_word = &tokens[credit.start];
        let role_word = match role_named_by(first_word) {
            Some(_) => first_word,
            None => verb_after(tokens, name).unwrap_or(first_word),
        };
        return of_role(passage, credit.role, role_word, words);
    }
    if let Some(noun) = noun_of_person(tokens, name) {
        if noun.means(AwaitsReview) {
            return Involvement::WasAskedToReview;
        }
        if let Some(role) = role_in_noun(noun) {
            return of_role(passage, role, noun, words);
        }
    }
    if is_source_of_items(tokens, name) {
        return Involvement::Wrote;
    }
    if has_items(tokens, name) {
        // Someone's issues are as often the ones that are assigned to them.
        let is_about_pulls = words.iter().any(|token| token.means_any(&[Pull, Pulls]));
        return if is_about_pulls { Involvement::Wrote } else { Involvement::Unstated };
    }
    match verb_after(tokens, name) {
        Some(verb) => of_verb(passage, verb, words),
        None => Involvement::Unstated,
    }
}

/// Returns the part that `verb`, which is among a phrase's `words`, gives to its subject.
pub fn of_verb(passage: &Passage, verb: &Token, words: &[Token]) -> Involvement {
    match role_named_by(verb) {
        Some(role) => of_role(passage, role, verb, words),
        None => Involvement::Unstated,
    }
}

fn of_role(passage: &Passage, role: PersonRole, role_word: &Token, words: &[Token]) -> Involvement {
    match role {
        PersonRole::Author => Involvement::Wrote,
        PersonRole::Assignee => Involvement::IsAssigned,
        PersonRole::Approver => Involvement::Approved,
        PersonRole::Reviewer if role_word.means_any(&[Commented, Comments]) => {
            Involvement::Commented
        }
        PersonRole::Reviewer if role_word.means(Reviewer) || may_be_undone(passage, words) => {
            Involvement::IsReviewer
        }
        PersonRole::Reviewer => Involvement::Reviewed,
        PersonRole::Participant => Involvement::Unstated,
    }
}

/// Returns whether a word could put a review in the future, as in "should be reviewed" and "awaits ana's review".
fn may_be_undone(passage: &Passage, words: &[Token]) -> bool {
    words.iter().any(|word| {
        word.means_any(&[If, Not]) || (word.is_unknown_word() && !passage.is_known_person(word))
    })
}

/// Returns the word that says what a person does, as in "ana has written 7" and "ana is the author of 7".
fn verb_after<'t, 'a>(tokens: &'t [Token<'a>], name: NamePosition) -> Option<&'t Token<'a>> {
    tokens.token_after(name.index, |token| token.means_any(&[Singular, Filler, Honorific]))
}

/// Returns the word for what is a person's, as in "ana's review" and "comments from ana".
fn noun_of_person<'t, 'a>(tokens: &'t [Token<'a>], name: NamePosition) -> Option<&'t Token<'a>> {
    if tokens.previous_is(name.start, |token| token.means_any(&[By, From, Of])) {
        return tokens.get(name.start.checked_sub(2)?);
    }
    let next_index = tokens.index_after(name.index, |token| token.means(Honorific))?;
    if tokens[next_index].means(Possessive) { tokens.get(next_index + 1) } else { None }
}

fn role_in_noun(noun: &Token) -> Option<PersonRole> {
    if noun.means_any(&[Reviews, Reviewer, Comments]) {
        Some(PersonRole::Reviewer)
    } else if noun.means(Approvals) {
        Some(PersonRole::Approver)
    } else {
        None
    }
}

/// Reads "PRs by ana" and "came from ana".
fn is_source_of_items(tokens: &[Token], name: NamePosition) -> bool {
    if name.follows_by(tokens) {
        return tokens.previous_is(name.start - 1, Token::is_item_noun);
    }
    // That leaves out "thanks to", and the Spanish "de", which says only whose the items are.
    tokens.previous_is(name.start, |token| {
        token.means(From) && token.means(Preposition) && !token.means(Of)
    })
}

/// Reads "ana's PRs" and "PRs de ana".
fn has_items(tokens: &[Token], name: NamePosition) -> bool {
    let next = tokens.token_after(name.index, |token| token.means(Honorific));
    next.is_some_and(|token| token.means(Possessive))
        || tokens.previous_is(name.start, |token| token.means(Of))
}
