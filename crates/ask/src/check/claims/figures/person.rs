//! Finds the people whose items a figure counts, and the part that each has in those items.
//!
//! "7 PRs by ana" and "7 PRs are assigned to ana" are different counts, and neither is evidence for the other.

use super::claim::FigureClaim;
use crate::check::claims::credits::{self, NamePosition, PersonRole, could_be_name, role_named_by};
use crate::check::evidence::{Item, Tally, login};
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    Also, Approvals, By, Commented, Comments, Filler, From, Honorific, Items, Of, Past, Possessive,
    Preposition, Present, Pull, Pulls, Reviewer, Reviews, Singular,
};

pub struct CountedPerson {
    login: String,
    involvement: Involvement,
}

/// What a person has to do with the counted items. It is finer than a [`PersonRole`], because searches are.
#[derive(Clone, Copy, PartialEq)]
enum Involvement {
    Wrote,
    IsAssigned,
    Approved,
    Reviewed,
    /// Has reviewed, or has been asked to. "Ana's review" is said of both.
    IsReviewer,
    Commented,
    Unstated,
}

/// Returns the people whom a figure's items must all involve.
pub fn counted_people(claim: &FigureClaim) -> Vec<CountedPerson> {
    let mut people = people_in_phrase(claim);
    if let Some(subject) = subject_of_earlier_clause(claim) {
        people.push(subject);
    }
    people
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

/// Returns the first person in the figure's phrase, and each later one whose part in the same items is stated.
fn people_in_phrase(claim: &FigureClaim) -> Vec<CountedPerson> {
    let tokens = &claim.passage.tokens[..];
    let mut people = Vec::new();
    for index in claim.quantity.phrase.clone() {
        let token = &tokens[index];
        let name = NamePosition::at(tokens, index);
        let follows_by = tokens.previous_is(name.start, |previous| previous.means(By));
        if is_known_person(claim, token) || (follows_by && could_be_name(tokens, index)) {
            let involvement = involvement_of(claim, name);
            if people.is_empty() || involvement != Involvement::Unstated {
                people.push(CountedPerson { login: login(token.text), involvement });
            }
        } else if !people.is_empty() && turns_to_other_things(claim, index) {
            break;
        }
    }
    people
}

fn is_known_person(claim: &FigureClaim, token: &Token) -> bool {
    token.is_unknown_word() && claim.evidence.people.contains(&login(token.text))
}

/// Recognises the "fix" of "2 PRs by ana fix bugs that bob reported", after which a name may be about something else.
fn turns_to_other_things(claim: &FigureClaim, index: usize) -> bool {
    let token = &claim.passage.tokens[index];
    let is_past_own_noun = index > claim.quantity.index + 1;
    is_past_own_noun && (token.is_unknown_word() || token.means(Items))
}

/// Reads "ana wrote 2 and reviewed 3", where the verb of the second figure has no subject of its own.
fn subject_of_earlier_clause(claim: &FigureClaim) -> Option<CountedPerson> {
    let tokens = &claim.passage.tokens[..];
    let phrase = &claim.quantity.phrase;
    let verb_index = (phrase.start..claim.quantity.index)
        .find(|&index| !tokens[index].means_any(&[Singular, Past, Present, Also]))?;
    let role = role_named_by(&tokens[verb_index])?;
    // In "opened: 19" and "reviewed PRs: 3", the word is only a label.
    if tokens[verb_index..claim.quantity.index].iter().any(|token| token.is_sign(":")) {
        return None;
    }

    let sentence = tokens.sentence_around(verb_index);
    let name_index = (sentence.start..phrase.start)
        .rfind(|&index| is_known_person(claim, &tokens[index]) && is_subject(tokens, index))?;
    Some(CountedPerson {
        login: login(tokens[name_index].text),
        involvement: refine(role, &tokens[verb_index..=verb_index]),
    })
}

/// Returns whether the name at `index` is followed by a verb, and follows no word such as "by".
fn is_subject(tokens: &[Token], index: usize) -> bool {
    let name = NamePosition::at(tokens, index);
    let is_object =
        tokens.previous_is(name.start, |token| token.means_any(&[By, From, Of, Preposition]));
    let has_verb = verb_after(tokens, name)
        .is_some_and(|verb| verb.is_event() || role_named_by(verb).is_some());
    has_verb && !is_object
}

/// Returns the part that the figure's phrase gives to `name`.
fn involvement_of(claim: &FigureClaim, name: NamePosition) -> Involvement {
    let tokens = &claim.passage.tokens[..];
    let phrase = &tokens[claim.quantity.phrase.clone()];
    if let Some(credit) = credits::find(claim.passage, name)
        && credit.role != PersonRole::Participant
    {
        return refine(credit.role, phrase);
    }
    if let Some(involvement) = noun_of_person(tokens, name).and_then(involvement_in_noun) {
        return involvement;
    }
    if is_source_of_items(tokens, name) {
        return Involvement::Wrote;
    }
    if has_items(tokens, name) {
        // Someone's issues are as often the ones that are assigned to them.
        let is_about_pulls = phrase.iter().any(|token| token.means_any(&[Pull, Pulls]));
        return if is_about_pulls { Involvement::Wrote } else { Involvement::Unstated };
    }
    match verb_after(tokens, name).and_then(role_named_by) {
        Some(role) => refine(role, phrase),
        None => Involvement::Unstated,
    }
}

/// Turns a role into an involvement. The `words` that gave the role tell the kinds of reviewer apart.
fn refine(role: PersonRole, words: &[Token]) -> Involvement {
    let has_word_for = |meaning| words.iter().any(|word| word.means(meaning));
    match role {
        PersonRole::Author => Involvement::Wrote,
        PersonRole::Assignee => Involvement::IsAssigned,
        PersonRole::Approver => Involvement::Approved,
        PersonRole::Reviewer if has_word_for(Commented) => Involvement::Commented,
        PersonRole::Reviewer if has_word_for(Reviewer) => Involvement::IsReviewer,
        PersonRole::Reviewer => Involvement::Reviewed,
        PersonRole::Participant => Involvement::Unstated,
    }
}

/// Returns the word that says what a person does, as in "ana has written 7" and "ana is the author of 7".
fn verb_after<'t, 'a>(tokens: &'t [Token<'a>], name: NamePosition) -> Option<&'t Token<'a>> {
    tokens.token_after(name.index, |token| token.means_any(&[Singular, Filler, Honorific]))
}

/// Returns the word for what is a person's, as in "ana's review" and "comments from ana".
fn noun_of_person<'t, 'a>(tokens: &'t [Token<'a>], name: NamePosition) -> Option<&'t Token<'a>> {
    if tokens.previous_is(name.start, |token| token.means_any(&[By, From, Of])) {
        return tokens.token_before(name.start - 1, Token::is_padding);
    }
    let next_index = tokens.index_after(name.index, |token| token.means(Honorific))?;
    if tokens[next_index].means(Possessive) { tokens.get(next_index + 1) } else { None }
}

fn involvement_in_noun(noun: &Token) -> Option<Involvement> {
    if noun.means_any(&[Reviews, Reviewer]) {
        Some(Involvement::IsReviewer)
    } else if noun.means(Approvals) {
        Some(Involvement::Approved)
    } else if noun.means(Comments) {
        Some(Involvement::Commented)
    } else {
        None
    }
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
