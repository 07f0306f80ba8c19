//! An item that is listed under "Done" or "Merged" must have been done, and within the period.

use std::collections::BTreeSet;
use std::iter::successors;

use postern_report::Language;
use postern_tracker::State;

use super::states::joined_item;
use crate::check::evidence::{Evidence, Item};
use crate::check::layout::Role;
use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::quantity::label_events;
use crate::check::reading::token::{Around, Token};
use crate::check::reading::vocabulary::Meaning::{And, Closed, Done, Dropped, Merged, Preposition};

pub fn judge(passage: &Passage, findings: &mut Findings) {
    let tokens = &passage.tokens;
    let Some(&first) = passage.subjects.keys().next() else { return };
    let is_labelled = tokens.has(first.checked_sub(1), |it| it.is_sign(":"));
    let label = if is_labelled { label_events(&tokens[..first]) } else { Vec::new() };
    let section = if label.is_empty() { passage.context.section() } else { &label };
    if !section.iter().any(|it| matches!(it, Done | Merged))
        || !section.iter().all(|it| matches!(it, Done | Merged | Closed))
    {
        return;
    }
    // An item that is brought up in passing, as in "fixed the crash from #3", is not what the line lists.
    let lead = tokens.before(first, Token::is_noun);
    let is_entry = matches!(passage.line.role, Role::Entry | Role::Row);
    let is_its_only_pull = passage.subjects.len() == 1 && passage.cited.iter().any(|it| it.is_pull);
    let is_listed = lead.is_none()
        || (is_entry || !label.is_empty())
            && (is_its_only_pull || !tokens.has(lead, |it| it.is(Preposition) || it.is_word()));
    if !is_listed || passage.context.is_within_item() {
        return;
    }
    let row: BTreeSet<_> = successors(Some(first), |it| joined_item(tokens, *it)).collect();
    let is_called_dropped = section.contains(&Closed) || label_events(tokens).contains(&Dropped);
    for (at, subject) in &passage.subjects {
        // In "#1 adds it, and #2 is next", the second may be open. If it has ended, it is offered as done.
        let starts_clause =
            || tokens.has(tokens.before(*at, Token::is_noun), |it| it.is_sign(",;") || it.is(And));
        match subject {
            Subject::Returned(item, _)
                if row.contains(at) || item.citation.state != State::Open && starts_clause() =>
            {
                let Some(reason) = why_not_done(item, passage.evidence, is_called_dropped) else {
                    continue;
                };
                findings.fail(Problem::NotDone { item: passage.evidence.name(item), reason });
            }
            Subject::HeardOf(name) if row.contains(at) => {
                findings.fail(Problem::UnknownState(name.clone()))
            }
            _ => {}
        }
    }
}

fn why_not_done(item: &Item, evidence: &Evidence, is_called_dropped: bool) -> Option<String> {
    match (item.citation.state, evidence.ended_outside(item)) {
        (State::Open, _) => Some("it is open".to_owned()),
        (State::Closed, _) if item.is_pull && !is_called_dropped => {
            Some("it was closed without being merged".to_owned())
        }
        (state, day) => Some(format!(
            "it was {} on {}, outside the period",
            Language::default().state(state),
            day?
        )),
    }
}
