//! Finds the wordings that credit a person with a part in an item. It compares nothing with the evidence.
//!
//! Almost any word could be a login, so a credit also says how sure its wording is. "Author: ana" can hold only a name,
//! while "from ana" is as often "from scratch", and counts only for someone whom the tracker has named.

use crate::check::passage::Passage;
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    Approvals, Approved, Assignee, Author, By, Closed, Filler, From, Honorific, It, Merged, Of,
    Open, Possessive, Preposition, Singular, Wrote,
};
use crate::check::reading::vocabulary::REVIEW_ROLES;

/// The part that a person has in an item.
#[derive(Clone, Copy, PartialEq)]
pub enum PersonRole {
    Author,
    Assignee,
    Approver,
    Reviewer,
    /// Any of those. It is all that can be asked of "merged by", since the tools don't say who merged or closed an item.
    Participant,
}

/// Where a word that may be a name stands among a line's tokens.
#[derive(Clone, Copy)]
pub struct NamePosition {
    /// The index of the `@` before the name, or else of the name.
    pub start: usize,
    pub index: usize,
}

impl NamePosition {
    pub fn at(tokens: &[Token], index: usize) -> Self {
        let has_at_sign = tokens.previous_is(index, |previous| previous.is_sign("@"));
        let start = if has_at_sign { index - 1 } else { index };
        Self { start, index }
    }

    pub fn has_at_sign(self) -> bool {
        self.start < self.index
    }

    pub fn follows_by(self, tokens: &[Token]) -> bool {
        tokens.previous_is(self.start, |previous| previous.means(By))
    }
}

/// The words around a name that give it a role.
pub struct Credit {
    pub role: PersonRole,
    /// The index at which those words start, or at which the name does if it comes first.
    pub start: usize,
    /// The index of the item that those words lead to, as in "ana opened #12".
    pub item_index: Option<usize>,
    /// Whether hardly anything but a name is ever written there.
    pub requires_name: bool,
}

/// Finds the words that give a role to `name`.
pub fn find(passage: &Passage, name: NamePosition) -> Option<Credit> {
    let tokens = &passage.tokens;
    from_role_of_item(tokens, name)
        .or_else(|| from_words_before(tokens, name))
        .or_else(|| from_words_after(tokens, name))
        .or_else(|| from_standing_alone(passage, name))
}

/// Returns whether a word is spelt as a login could be. That leaves out "by rounding", "by CI" and "por falta de tiempo".
pub fn could_be_name(tokens: &[Token], index: usize) -> bool {
    let word = &tokens[index];
    if !word.is_unknown_word() || word.is_unspaced() {
        return false;
    }
    let is_gerund = word.text.ends_with("ing");
    let is_acronym =
        word.text.len() <= 4 && word.text.chars().all(|letter| letter.is_ascii_uppercase());
    let has_complement = tokens.next_is(index, |next| next.means(Of) || next.is_sign("/"));
    !is_gerund && !is_acronym && !has_complement
}

pub fn role_named_by(word: &Token) -> Option<PersonRole> {
    if word.means(Assignee) {
        Some(PersonRole::Assignee)
    } else if word.means_any(&[Author, Wrote]) {
        Some(PersonRole::Author)
    } else if word.means(Approved) {
        Some(PersonRole::Approver)
    } else if word.means_any(&REVIEW_ROLES) {
        Some(PersonRole::Reviewer)
    } else {
        None
    }
}

/// Reads "the author of #12 is ana".
fn from_role_of_item(tokens: &[Token], name: NamePosition) -> Option<Credit> {
    if !tokens.previous_is(name.start, |verb| verb.means(Singular)) {
        return None;
    }
    let item_index = tokens.index_before(name.start - 1, |token| {
        token.is_sign("()") || token.is_title() || token.means_any(&[Merged, Closed, Open])
    })?;
    if !tokens[item_index].is_item() {
        return None;
    }
    let noun = tokens
        .token_before(item_index, |token| token.is_item_noun() || token.means_any(&[Of, Filler]))?;
    if !noun.means_any(&[Author, Assignee]) {
        return None;
    }
    Some(Credit {
        role: role_named_by(noun)?,
        start: name.start,
        item_index: Some(item_index),
        requires_name: !tokens.next_is(name.start, Token::is_unknown_word),
    })
}

/// Reads "author: ana", "by ana", "approved by ana", "thanks to ana for #12" and "由 ana 提交".
fn from_words_before(tokens: &[Token], name: NamePosition) -> Option<Credit> {
    let word_index = tokens.index_before(name.start, |token| {
        token.is_sign(":") || (token.is_unspaced() && token.is_padding())
    })?;
    let word = &tokens[word_index];

    let is_label = word_index + 1 < name.start;
    if word.means_any(&[Author, Assignee]) || (word.means_any(&REVIEW_ROLES) && is_label) {
        // A bare noun, as in "the author thinks", may be followed by anything.
        let is_phrase = word.means(By) || word.is_unspaced() || word.text.contains(' ');
        return Some(Credit {
            role: role_named_by(word)?,
            start: word_index,
            item_index: None,
            requires_name: is_label || is_phrase,
        });
    }
    if !word.means_any(&[By, From]) {
        return None;
    }

    // Chinese puts the verb after the name.
    if word.is_unspaced() {
        let verb = tokens.token_after(name.index, |token| token.is_padding() || token.is_date());
        return Some(Credit {
            role: verb.and_then(role_named_by).unwrap_or(PersonRole::Participant),
            start: word_index,
            item_index: item_after_verb(tokens, name.index + 1),
            requires_name: true,
        });
    }
    let is_thanks = word.means(From) && !word.means(Preposition);
    if is_thanks && tokens.next_is(name.index, |next| next.means_any(&[Preposition, By])) {
        return Some(Credit {
            role: PersonRole::Participant,
            start: word_index,
            item_index: item_after_verb(tokens, name.index + 1),
            requires_name: false,
        });
    }
    from_verb_before_by(tokens, word_index)
}

/// Reads the role from what comes before "by" or "from". With no verb there, as in "#12 by ana", it is the author's.
fn from_verb_before_by(tokens: &[Token], by_index: usize) -> Option<Credit> {
    let by = &tokens[by_index];
    let as_author = Credit {
        role: PersonRole::Author,
        start: by_index,
        item_index: None,
        requires_name: by.means(By),
    };
    let Some(verb_index) = tokens
        .index_before(by_index, |token| token.is_date() || token.means_any(&[Preposition, Filler]))
    else {
        return Some(as_author);
    };
    let verb = &tokens[verb_index];
    if verb.is_item() || verb.is_title() || verb.is_sign("(),-:|.") {
        return Some(as_author);
    }

    let role = if verb.means(Approvals) {
        Some(PersonRole::Approver)
    } else if by.means(From) {
        return None;
    } else {
        role_named_by(verb)
    };
    Some(match role {
        Some(role) => Credit { role, start: verb_index, item_index: None, requires_name: true },
        None => Credit {
            role: PersonRole::Participant,
            start: by_index,
            item_index: None,
            requires_name: verb.means(Merged),
        },
    })
}

/// Reads "ana opened #12", "ana merged #12", "ana's #12" and "ana さんが作成".
fn from_words_after(tokens: &[Token], name: NamePosition) -> Option<Credit> {
    let word_index =
        tokens.index_after(name.index, |token| token.means(Honorific) || token.is_padding())?;
    let word = &tokens[word_index];
    let item_index = item_after_verb(tokens, word_index);
    let credit =
        |role, requires_name| Credit { role, start: name.start, item_index, requires_name };

    let follows_name = word_index == name.index + 1;
    // In "the fix opened #12", an article or an adjective shows that the word is no name.
    let starts_clause = tokens
        .token_before(name.start, Token::is_date)
        .is_none_or(|token| !token.is_unknown_word() && !token.is_padding());

    if let Some(role) = role_named_by(word) {
        if word.is_unspaced() {
            return Some(credit(role, matches!(role, PersonRole::Author | PersonRole::Approver)));
        }
        let has_object = item_index.is_some() || tokens.next_is(word_index, |next| next.means(It));
        if has_object && follows_name {
            return Some(credit(role, starts_clause));
        }
    } else if item_index.is_some() && word.means(Possessive) {
        return Some(credit(PersonRole::Author, starts_clause && !word.is_unspaced()));
    } else if item_index.is_some() && word.means(Merged) && follows_name {
        return Some(credit(PersonRole::Participant, starts_clause));
    } else if word.means(Possessive) && tokens.next_is(word_index, Token::is_any_item_noun) {
        // "Ana's fix" is about an item only where it stands beside one, as in "#12, ana's fix".
        let is_in_apposition = tokens.previous_is(name.start, |previous| previous.is_sign(",(-"));
        return is_in_apposition.then(|| credit(PersonRole::Author, false));
    }

    if !tokens.next_is(name.index, |next| next.means(Honorific)) {
        return None;
    }
    Some(Credit {
        role: PersonRole::Participant,
        start: name.start,
        item_index: None,
        requires_name: true,
    })
}

/// Returns the index of the item that a verb acts on, as in "opened the pull request #12".
fn item_after_verb(tokens: &[Token], verb_index: usize) -> Option<usize> {
    let object = tokens.index_after(verb_index, |token| {
        token.is_item_noun() || token.means_any(&[Filler, Possessive])
    })?;
    tokens[object].is_item().then_some(object)
}

/// Reads a name with no words beside it, as in "#12 (ana)". In a table, the column's head gives its role.
fn from_standing_alone(passage: &Passage, name: NamePosition) -> Option<Credit> {
    let tokens = &passage.tokens;
    let is_set_off_before = tokens.previous_is(name.start, |previous| {
        previous.is_sign("(),&-:;|") || previous.is_item() || previous.is_title()
    });
    let is_set_off_after = tokens.get(name.index + 1).is_none_or(|next| next.is_sign("(),&-.;|"));
    if !is_set_off_before || !is_set_off_after {
        return None;
    }

    let column_head = passage.column_head(name.index);
    let role_word = column_head.iter().find(|word| word.means_any(&[Author, Assignee, By]));
    let role = match role_word {
        Some(word) => role_named_by(word).unwrap_or(PersonRole::Author),
        None => PersonRole::Participant,
    };
    Some(Credit { role, start: name.start, item_index: None, requires_name: role_word.is_some() })
}
