//! The wordings that credit a person with a part in an item.

use crate::check::passage::Passage;
use crate::check::reading::token::{Around, Token};
use crate::check::reading::vocabulary::Meaning::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Author,
    Assignee,
    Approver,
    Reviewer,
    /// Any of those. It is all that can be asked of "merged by", since the tools don't say who merged.
    Participant,
}

/// The words around a name that give it a role.
pub struct Cue {
    pub role: Role,
    /// Where they start, or the name's own place if they follow it.
    pub start: usize,
    /// The item that they lead to, as in "ana opened #12".
    pub object: Option<usize>,
    /// Hardly anything but a name is written there.
    pub is_strong: bool,
}

/// What gives a role to the name at `name`. It starts at `start`, which is any `@` before it.
pub fn cue(passage: &Passage, start: usize, name: usize) -> Option<Cue> {
    let tokens = &passage.tokens;
    role_of_item(tokens, start)
        .or_else(|| cue_before(tokens, start, name))
        .or_else(|| cue_after(tokens, start, name))
        .or_else(|| alone(passage, start, name))
}

fn role(word: &Token) -> Option<Role> {
    let roles = [
        (Assignee, Role::Assignee),
        (Author, Role::Author),
        (Wrote, Role::Author),
        (Approved, Role::Approver),
        (Reviewed, Role::Reviewer),
    ];
    roles.into_iter().find(|(meaning, _)| word.is(*meaning)).map(|(_, role)| role)
}

/// "The author of #12 is ana".
fn role_of_item(tokens: &[Token], start: usize) -> Option<Cue> {
    let verb = start.checked_sub(1).filter(|it| tokens[*it].is(Singular))?;
    let is_state =
        |it: &Token| it.is_sign("()") || it.is_title() || it.is_any(&[Merged, Closed, Open]);
    let item = tokens.before(verb, is_state).filter(|it| tokens[*it].is_item())?;
    let noun = tokens.before(item, |it| it.is(Of) || it.is_noun() || it.is(Filler))?;
    let role = role(&tokens[noun]).filter(|_| tokens[noun].is_any(&[Author, Assignee]))?;
    Some(Cue {
        role,
        start,
        object: Some(item),
        is_strong: tokens.get(start + 1).is_none_or(|it| !it.is_word()),
    })
}

/// "by ana", "approved by ana", "author: ana", "由 ana 提交".
fn cue_before(tokens: &[Token], start: usize, name: usize) -> Option<Cue> {
    let at = tokens.before(start, |it| it.is_sign(":") || it.is_unspaced() && it.is_filler())?;
    let word = &tokens[at];
    let cue = |role, start, is_strong| Some(Cue { role, start, object: None, is_strong });
    if word.is_any(&[Author, Assignee]) || word.is(Reviewed) && at + 1 < start {
        return cue(
            role(word)?,
            at,
            at + 1 < start || word.is(By) || word.is_unspaced() || word.text.contains(' '),
        );
    }
    if !word.is_any(&[By, From]) {
        return None;
    }
    if word.is_unspaced() {
        let verb = tokens
            .after(name, |it| it.is_filler() || it.is_date())
            .and_then(|it| role(&tokens[it]));
        let object = object(tokens, name + 1);
        return Some(Cue {
            role: verb.unwrap_or(Role::Participant),
            start: at,
            object,
            is_strong: true,
        });
    }
    // "Thanks to ana for #12".
    if word.is(From)
        && !word.is(Preposition)
        && tokens.has(Some(name + 1), |it| it.is_any(&[Preposition, By]))
    {
        return Some(Cue {
            role: Role::Participant,
            start: at,
            object: object(tokens, name + 1),
            is_strong: false,
        });
    }
    let verb = tokens.before(at, |it| it.is_date() || it.is(Preposition) || it.is(Filler));
    match verb.map(|verb| (verb, &tokens[verb])) {
        None => cue(Role::Author, at, word.is(By)),
        Some((_, it)) if it.is_item() || it.is_title() || it.is_sign("(),-:|.") => {
            cue(Role::Author, at, word.is(By))
        }
        Some((verb, it)) if it.is(Approvals) => cue(Role::Approver, verb, true),
        Some(_) if word.is(From) => None,
        Some((verb, it)) => match role(it) {
            Some(role) => cue(role, verb, true),
            None => cue(Role::Participant, at, it.is(Merged)),
        },
    }
}

/// "ana opened #12", "ana's #12", "ana さんが作成".
fn cue_after(tokens: &[Token], start: usize, name: usize) -> Option<Cue> {
    let at = tokens.after(name, |it| it.is(Honorific) || it.is_filler())?;
    let (word, object) = (&tokens[at], object(tokens, at));
    let starts_clause = tokens
        .before(start, Token::is_date)
        .is_none_or(|it| !tokens[it].is_word() && !tokens[it].is_filler());
    let cue = |role, is_strong| Some(Cue { role, start, object, is_strong });
    match role(word) {
        Some(role) if word.is_unspaced() => {
            cue(role, matches!(role, Role::Author | Role::Approver))
        }
        Some(role)
            if (object.is_some() || tokens.has(Some(at + 1), |it| it.is(It))) && at == name + 1 =>
        {
            cue(role, starts_clause)
        }
        None if object.is_some() && word.is(Possessive) => {
            cue(Role::Author, starts_clause && !word.is_unspaced())
        }
        None if object.is_some() && word.is(Merged) && at == name + 1 => {
            cue(Role::Participant, starts_clause)
        }
        // "#12, ana's fix".
        None if word.is(Possessive)
            && tokens.has(Some(at + 1), |it| it.is(Items) || it.is_noun()) =>
        {
            cue(Role::Author, false)
                .filter(|_| tokens.has(start.checked_sub(1), |it| it.is_sign(",(-")))
        }
        _ if tokens[name + 1].is(Honorific) => {
            Some(Cue { role: Role::Participant, start, object: None, is_strong: true })
        }
        _ => None,
    }
}

fn object(tokens: &[Token], verb: usize) -> Option<usize> {
    tokens
        .after(verb, |it| it.is(Filler) || it.is_noun() || it.is(Possessive))
        .filter(|it| tokens[*it].is_item())
}

/// A name with no words beside it, as in "#12 (ana)" or in a table's cell.
fn alone(passage: &Passage, start: usize, name: usize) -> Option<Cue> {
    let tokens = &passage.tokens;
    let opens = tokens
        .has(start.checked_sub(1), |it| it.is_sign("(),&-:;|") || it.is_item() || it.is_title());
    let closes = tokens.get(name + 1).is_none_or(|it| it.is_sign("(),&-.;|"));
    let column = passage.column(name).iter().find(|it| it.is_any(&[Author, Assignee, By]));
    let role = column.map(|it| role(it).unwrap_or(Role::Author));
    (opens && closes).then_some(Cue {
        role: role.unwrap_or(Role::Participant),
        start,
        object: None,
        is_strong: role.is_some(),
    })
}

/// Leaves out "by rounding", "by CI" and "por falta de tiempo".
pub fn could_be_name(tokens: &[Token], at: usize) -> bool {
    let text = tokens[at].text;
    let is_acronym = text.len() <= 4 && text.chars().all(|it| it.is_ascii_uppercase());
    let has_complement = tokens.has(Some(at + 1), |it| it.is(Of) || it.is_sign("/"));
    tokens[at].is_word()
        && !tokens[at].is_unspaced()
        && !text.ends_with("ing")
        && !is_acronym
        && !has_complement
}
