//! Checks the people whom a line credits with an item.
//!
//! | the line says | the person must be |
//! |---|---|
//! | `#12 by ana`, `ana opened #12`, `author: ana`, or an Author column | its author |
//! | `assigned to ana` | one of its assignees |
//! | `approved by ana` | one who approved it, or who commented and hasn't asked for changes |
//! | `reviewed by ana` | one who reviewed it, commented on it, or is named in its text |
//! | `#12 @ana`, `merged by ana` | any of those, since the tools don't say who merged or closed an item |
//!
//! Other wordings, such as "ana fixed the crash in #12", are not checked. [`super::credits`] has those that are.

use postern_text::excerpt;

use super::credits::{self, Credit, NamePosition, PersonRole, could_be_name};
use crate::check::evidence::{Item, LinkedItem, login};
use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{Assignee, Author, By, Honorific, Items, Merged};
use crate::check::reading::vocabulary::REVIEW_ROLES;

/// How much of a name a problem repeats.
const MAX_NAME_LENGTH: usize = 60;

/// Reports each person to whom `passage` gives a role that the evidence doesn't.
pub fn judge(passage: &Passage, findings: &mut Findings) {
    for (index, token) in passage.tokens.iter().enumerate() {
        if !token.is_word() || token.is_unspaced() {
            continue;
        }
        if let Some(credit) = credit_of_name(passage, index)
            && let Some(subject) = credited_item(passage, &credit)
        {
            findings.fail_if_any(problem_with(passage, &subject, token.text, credit.role));
        }
    }
}

/// Returns what the word at `index` is credited with, if it is a person's name.
fn credit_of_name(passage: &Passage, index: usize) -> Option<Credit> {
    let tokens = &passage.tokens[..];
    let name = NamePosition::at(tokens, index);
    let credit = credits::find(passage, name)?;

    let is_name = name.has_at_sign()
        || passage.is_known_person(&tokens[index])
        || tokens.next_is(index, |next| next.means(Honorific))
        || (credit.requires_name && could_be_name(tokens, index));
    is_name.then_some(credit)
}

/// Returns the item that a credit is about: the one that it leads to, or one before it in the line, or one above.
fn credited_item<'a>(passage: &Passage<'a, '_>, credit: &Credit) -> Option<Subject<'a>> {
    if let Some(item_index) = credit.item_index {
        return passage.subjects.get(&item_index).cloned();
    }
    let tokens = &passage.tokens[..];
    let lead_index =
        tokens.index_before(credit.start, |token| token.is_padding() || token.means(Merged));
    let lead = lead_index.map(|index| &tokens[index]);

    // In "#12 fixes a crash reported by bob", it is the crash that he reported.
    let follows_other_noun = lead
        .is_some_and(|lead| !lead.is_unspaced() && (lead.is_unknown_word() || lead.means(Items)));
    if follows_other_noun && !tokens[credit.start].means(By) {
        return None;
    }

    // Only an item is assigned or approved, so such a clause needs no subject of its own.
    let is_only_said_of_items = matches!(credit.role, PersonRole::Assignee | PersonRole::Approver);
    let lacks_subject = lead.is_none_or(|lead| {
        lead.is_sign(".") || (is_only_said_of_items && lead.is_list_separator())
    });

    if let Some(item_index) = passage.item_before(credit.start) {
        let is_in_sentence = tokens.sentence_around(credit.start).contains(&item_index);
        if is_in_sentence || (lacks_subject && passage.cited.len() == 1) {
            return passage.subjects.get(&item_index).cloned();
        }
        return None;
    }

    // A line such as "Fix the cart, by ana" goes on about the item above it.
    let follows_opening_title = lead_index.is_some_and(|index| {
        index < 2 && (tokens[index].is_title() || tokens[index].is_sign("(,-"))
    });
    let continues_line_above = (lacks_subject || follows_opening_title)
        && passage.cited.is_empty()
        && !introduces_what_follows(tokens, credit);
    if continues_line_above { passage.item_above(credit.start) } else { None }
}

/// Recognises a heading such as "By ana:", which is about the items below it. "Author: ana" is not one.
fn introduces_what_follows(tokens: &[Token], credit: &Credit) -> bool {
    let ending = tokens.token_after(credit.start, |token| !token.is_sign(":."));
    let first_word = &tokens[credit.start];
    let is_label = first_word.means_any(&[Author, Assignee]) || first_word.means_any(&REVIEW_ROLES);
    ending.is_some_and(|ending| ending.is_sign(":")) && !is_label
}

/// Compares the claim that `name` has `role` in `subject` with the evidence.
fn problem_with(
    passage: &Passage,
    subject: &Subject,
    name: &str,
    role: PersonRole,
) -> Option<Problem> {
    let person = login(name);
    let wrong_person = |item, actual| Problem::WrongPerson {
        item,
        name: excerpt(name, MAX_NAME_LENGTH),
        role: describe_role(role),
        actual,
    };
    match subject {
        Subject::Returned(LinkedItem { item, .. }) => {
            if has_role(item, &person, role) {
                return None;
            }
            Some(wrong_person(passage.evidence.name_of(item), describe_holder(item, role)))
        }
        // Nothing is known of such an item, so only a name that no result has is refused.
        Subject::Mentioned(item) => {
            let is_known = passage.evidence.people.contains(&person)
                || passage.nearby.iter().any(|nearby| nearby.is_discussed_by(&person));
            if is_known {
                return None;
            }
            Some(wrong_person(item.clone(), "the tracker returned nobody for it".to_owned()))
        }
    }
}

fn has_role(item: &Item, person: &str, role: PersonRole) -> bool {
    match role {
        PersonRole::Author => item.is_written_by(person),
        PersonRole::Assignee => item.is_assigned_to(person),
        // Many projects approve with a comment, such as "ACK".
        PersonRole::Approver => {
            item.approvers.contains(person)
                || (item.commenters.contains(person) && !item.objectors.contains(person))
        }
        PersonRole::Reviewer => item.is_discussed_by(person),
        PersonRole::Participant => {
            item.is_written_by(person)
                || item.is_assigned_to(person)
                || item.is_discussed_by(person)
        }
    }
}

fn describe_role(role: PersonRole) -> &'static str {
    match role {
        PersonRole::Author => "the author",
        PersonRole::Assignee => "an assignee",
        PersonRole::Approver => "an approver",
        PersonRole::Reviewer => "a reviewer",
        PersonRole::Participant => "one of the people",
    }
}

/// Says who really has `role` in `item`, where the tracker names them.
fn describe_holder(item: &Item, role: PersonRole) -> String {
    match role {
        PersonRole::Author => format!("that is {}", item.author),
        PersonRole::Assignee if !item.assignees.is_empty() => {
            format!("it is assigned to {}", item.assignees.join(", "))
        }
        _ => "the tracker returned nothing to show that".to_owned(),
    }
}
