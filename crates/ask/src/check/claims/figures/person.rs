//! Finds the person whose items a figure counts, and their part in those items.
//!
//! "7 PRs by ana" and "7 PRs are assigned to ana" are different counts, and neither is evidence for the other.

use super::claim::FigureClaim;
use crate::check::claims::credits::{self, NamePosition, PersonRole, could_be_name};
use crate::check::evidence::{Tally, login};
use crate::check::passage::Passage;
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{By, Wrote};

pub struct CountedPerson {
    pub login: String,
    role: PersonRole,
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
                return Some(Self { login, role: role_of(claim.passage, name) });
            }
        }
        None
    }

    /// Returns whether the phrase gives the person `role`, or doesn't say.
    pub fn may_be(&self, role: PersonRole) -> bool {
        self.role == role || self.role == PersonRole::Participant
    }

    /// Returns whether `tally` is a search for the items in which the person has this part.
    pub fn is_searched_by(&self, tally: &Tally) -> bool {
        let keys: &[&str] = match self.role {
            PersonRole::Author => &["author"],
            PersonRole::Assignee => &["assignee"],
            PersonRole::Approver => &["reviewed-by"],
            PersonRole::Reviewer => &["commenter", "review-requested", "reviewed-by"],
            PersonRole::Participant => &[
                "assignee",
                "author",
                "commenter",
                "involves",
                "mentions",
                "review-requested",
                "reviewed-by",
            ],
        };
        tally.is_search_for(&self.login, keys)
    }
}

/// Reads a role as it is read for one item, and also from "PRs by ana" and "ana opened 7".
fn role_of(passage: &Passage, name: NamePosition) -> PersonRole {
    let tokens = &passage.tokens[..];
    let role = credits::find(passage, name).map_or(PersonRole::Participant, |credit| credit.role);
    let follows_items_by = tokens.previous_is(name.start, |token| token.means(By))
        && tokens.previous_is(name.start - 1, Token::is_item_noun);
    let precedes_writing = tokens.next_is(name.index, |token| token.means(Wrote));
    if role == PersonRole::Participant && (follows_items_by || precedes_writing) {
        return PersonRole::Author;
    }
    role
}
