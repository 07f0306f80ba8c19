//! Finds the person whose items a figure counts, and their part in those items.
//!
//! "7 PRs by ana" and "7 PRs are assigned to ana" are different counts, and neither is evidence for the other.

use super::claim::FigureClaim;
use crate::check::claims::credits::{self, NamePosition, PersonRole, could_be_name, role_named_by};
use crate::check::evidence::{Tally, login};
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    By, Filler, From, Honorific, Of, Possessive, Preposition, Pull, Pulls, Singular,
};

pub struct CountedPerson {
    pub login: String,
    role: Option<PersonRole>,
}

impl CountedPerson {
    /// Returns the first person in the figure's phrase: one whom the tracker has named, or any after "by".
    pub fn in_phrase(claim: &FigureClaim) -> Option<Self> {
        let tokens = &claim.passage.tokens[..];
        for index in claim.quantity.phrase.clone() {
            let login = login(tokens[index].text);
            let is_known =
                tokens[index].is_unknown_word() && claim.evidence.people.contains(&login);
            let name = NamePosition::at(tokens, index);
            let follows_by = tokens.previous_is(name.start, |token| token.means(By));
            if is_known || (follows_by && could_be_name(tokens, index)) {
                return Some(Self { login, role: role_of(claim, name) });
            }
        }
        None
    }

    /// Returns whether the phrase gives the person `role`, or doesn't say.
    pub fn may_be(&self, role: PersonRole) -> bool {
        self.role.is_none_or(|given| given == role)
    }

    /// Returns whether `tally` is a search for the items in which the person has this part.
    pub fn is_searched_by(&self, tally: &Tally) -> bool {
        let fits_role = |key| match self.role {
            Some(PersonRole::Author) => key == "author",
            Some(PersonRole::Assignee) => key == "assignee",
            Some(PersonRole::Approver) => key == "reviewed-by",
            Some(PersonRole::Reviewer) => {
                matches!(key, "commenter" | "review-requested" | "reviewed-by")
            }
            Some(PersonRole::Participant) | None => true,
        };
        let mut searched = tally.searched_people();
        searched.any(|(key, login)| fits_role(key) && login == self.login)
    }
}

/// Returns the role that the figure's phrase gives to `name`, if it says.
fn role_of(claim: &FigureClaim, name: NamePosition) -> Option<PersonRole> {
    let tokens = &claim.passage.tokens[..];
    let as_for_one_item = credits::find(claim.passage, name).map(|credit| credit.role);
    if as_for_one_item.is_some_and(|role| role != PersonRole::Participant) {
        return as_for_one_item;
    }
    if is_source_of_items(tokens, name) {
        return Some(PersonRole::Author);
    }
    if has_items(tokens, name) {
        // Someone's issues are as often the ones that are assigned to them.
        let phrase = &tokens[claim.quantity.phrase.clone()];
        let is_about_pulls = phrase.iter().any(|token| token.means_any(&[Pull, Pulls]));
        return is_about_pulls.then_some(PersonRole::Author);
    }
    // As in "ana has written 7", "ana was assigned 7" and "ana is the author of 7".
    let verb =
        tokens.token_after(name.index, |token| token.means_any(&[Singular, Filler, Honorific]))?;
    role_named_by(verb)
}

/// Reads "PRs by ana" and "came from ana".
fn is_source_of_items(tokens: &[Token], name: NamePosition) -> bool {
    if tokens.previous_is(name.start, |token| token.means(By)) {
        return tokens.previous_is(name.start - 1, Token::is_item_noun);
    }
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
