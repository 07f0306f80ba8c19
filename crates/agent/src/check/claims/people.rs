//! People, where a line says that one wrote, reviewed or is assigned an item.

use crate::check::evidence::{Item, login};
use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::token::{Around, Kind, Token};
use crate::check::reading::vocabulary::Meaning::*;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Author,
    Assignee,
    Approver,
    Reviewer,
    /// Any of those. It is all that can be asked of "merged by", since the tools don't say who merged.
    Participant,
}

/// The words around a name that give it a role.
struct Cue {
    role: Role,
    /// Where they start, or the name's own place if they follow it.
    start: usize,
    /// The item that they lead to, as in "ana opened #12".
    object: Option<usize>,
    /// Hardly anything but a name is written there.
    is_strong: bool,
}

pub fn judge(passage: &Passage, findings: &mut Findings) {
    let (tokens, evidence) = (&passage.tokens[..], passage.evidence);
    for (at, token) in tokens.iter().enumerate() {
        if !matches!(token.kind, Kind::Word | Kind::Term(_)) || token.is_unspaced() {
            continue;
        }
        let name = login(token.text);
        let has_at = tokens.has(at.checked_sub(1), |it| it.is_sign("@"));
        let is_sure = has_at
            || token.is_word() && evidence.people.contains(&name)
            || tokens.has(Some(at + 1), |it| it.is(Honorific));
        let start = at - usize::from(has_at);
        let cue = cue_before(tokens, start, at).or_else(|| cue_after(tokens, start, at));
        let Some(cue) = cue.or_else(|| alone(passage, start, at)) else { continue };
        if !is_sure && !(cue.is_strong && could_be_name(tokens, at)) {
            continue;
        }
        let (item, actual) = match subject(passage, &cue) {
            Some(Subject::Returned(item, _)) if !has_role(item, &name, cue.role) => {
                (evidence.name(item), actual(item, cue.role))
            }
            Some(Subject::HeardOf(item))
                if !evidence.people.contains(&name)
                    && !passage.nearby.iter().any(|it| it.has_heard_from(&name)) =>
            {
                (item, "the tracker returned nobody for it".to_owned())
            }
            _ => continue,
        };
        let role = match cue.role {
            Role::Author => "the author",
            Role::Assignee => "an assignee",
            Role::Approver => "an approver",
            Role::Reviewer => "a reviewer",
            Role::Participant => "one of the people",
        };
        findings.fail(Problem::WrongPerson {
            item,
            name: postern_tracker::excerpt(token.text, 60),
            role,
            actual,
        });
    }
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

/// "by ana", "approved by ana", "author: ana", "由 ana 提交". The name, with any `@`, is from `start` to `name`.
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
    let verb = tokens.before(at, |it| it.is_date() || it.is(Preposition) || it.is(Filler));
    match verb.map(|verb| (verb, &tokens[verb])) {
        None => cue(Role::Author, at, word.is(By)),
        Some((_, it)) if it.is_item() || it.is_title() || it.is_sign("(),-:|.") => {
            cue(Role::Author, at, word.is(By))
        }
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
        Some(role) if word.is_unspaced() => cue(role, role == Role::Author),
        Some(role) if object.is_some() && at == name + 1 => cue(role, starts_clause),
        None if object.is_some() && word.is(Possessive) => {
            cue(Role::Author, starts_clause && !word.is_unspaced())
        }
        None if object.is_some() && word.is(Merged) && at == name + 1 => {
            cue(Role::Participant, starts_clause)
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

fn subject<'a>(passage: &Passage<'a, '_>, cue: &Cue) -> Option<Subject<'a>> {
    let tokens = &passage.tokens;
    if let Some(object) = cue.object {
        return passage.subjects.get(&object).cloned();
    }
    let lead = tokens.before(cue.start, |it| it.is_filler() || it.is(Merged));
    let starts_sentence = lead.is_none() || tokens.has(lead, |it| it.is_sign("."));
    // In "#12 fixes a crash reported by bob", it is the crash that he reported.
    let is_of_other = tokens.has(lead, |it| !it.is_unspaced() && (it.is_word() || it.is(Items)))
        && !tokens[cue.start].is(By);
    let is_label = tokens
        .has(tokens.after(cue.start, |it| !it.is_sign(":.")), |it| it.is_sign(":"))
        && !tokens[cue.start].is_any(&[Author, Assignee, Reviewed]);
    match passage.item_before(cue.start) {
        _ if is_of_other => None,
        Some(item) if tokens.sentence(cue.start).contains(&item) => {
            passage.subjects.get(&item).cloned()
        }
        Some(item) if starts_sentence && passage.cited.len() == 1 => {
            passage.subjects.get(&item).cloned()
        }
        None if (starts_sentence
            || tokens.has(lead, |it| it.is_title() || it.is_sign("(,-")) && lead < Some(2))
            && !is_label
            && passage.cited.is_empty() =>
        {
            passage.item_above(cue.start)
        }
        _ => None,
    }
}

fn has_role(item: &Item, name: &str, role: Role) -> bool {
    let is_author = login(&item.author) == name;
    match role {
        Role::Author => is_author,
        Role::Assignee => item.is_assigned_to(name),
        Role::Approver => {
            item.approvers.contains(name)
                || item.commenters.contains(name) && !item.objectors.contains(name)
        }
        Role::Reviewer => item.has_heard_from(name),
        Role::Participant => is_author || item.is_assigned_to(name) || item.has_heard_from(name),
    }
}

fn actual(item: &Item, role: Role) -> String {
    match role {
        Role::Author => format!("that is {}", item.author),
        Role::Assignee if !item.assignees.is_empty() => {
            format!("it is assigned to {}", item.assignees.join(", "))
        }
        _ => "the tracker returned nothing to show that".to_owned(),
    }
}
