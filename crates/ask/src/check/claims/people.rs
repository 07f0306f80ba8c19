//! People, where a line says that one wrote, reviewed or is assigned an item.

use super::credits::{self, Cue, Role, could_be_name};
use crate::check::evidence::{Item, login};
use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::token::{Around, Kind};
use crate::check::reading::vocabulary::Meaning::*;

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
        let Some(cue) = credits::cue(passage, start, at) else { continue };
        let is_name = is_sure || cue.is_strong && could_be_name(tokens, at);
        if !is_name {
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
            name: postern_text::excerpt(token.text, 60),
            role,
            actual,
        });
    }
}

fn subject<'a>(passage: &Passage<'a, '_>, cue: &Cue) -> Option<Subject<'a>> {
    let tokens = &passage.tokens;
    if let Some(object) = cue.object {
        return passage.subjects.get(&object).cloned();
    }
    let lead = tokens.before(cue.start, |it| it.is_filler() || it.is(Merged));
    // Only an item is assigned or approved, so such a clause needs no subject of its own.
    let goes_on =
        matches!(cue.role, Role::Assignee | Role::Approver) && tokens.has(lead, |it| it.is_joint());
    let starts_sentence = lead.is_none() || tokens.has(lead, |it| it.is_sign(".")) || goes_on;
    // In "#12 fixes a crash reported by bob", it is the crash that he reported.
    let is_of_other = tokens.has(lead, |it| !it.is_unspaced() && (it.is_word() || it.is(Items)))
        && !tokens[cue.start].is(By);
    let is_label = tokens
        .has(tokens.after(cue.start, |it| !it.is_sign(":.")), |it| it.is_sign(":"))
        && !tokens[cue.start].is_any(&[Author, Assignee, Reviewed]);
    match passage.item_before(cue.start) {
        _ if is_of_other => None,
        Some(item)
            if tokens.sentence(cue.start).contains(&item)
                || starts_sentence && passage.cited.len() == 1 =>
        {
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
