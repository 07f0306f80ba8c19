//! An item that is listed under "Done" or "Merged" must have been done, and within the period.

use postern_report::Language;
use postern_tracker::State;

use crate::check::layout::Role;
use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::quantity::label_events;
use crate::check::reading::token::{Around, Token};
use crate::check::reading::vocabulary::Meaning::{Closed, Done, Dropped, Merged, Preposition};

pub fn judge(passage: &Passage, findings: &mut Findings) {
    let tokens = &passage.tokens;
    let Some((&first, subject)) = passage.subjects.first_key_value() else { return };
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
    let is_listed = lead.is_none()
        || (is_entry || !label.is_empty())
            && !tokens.has(lead, |it| it.is(Preposition) || it.is_word());
    if !is_listed || passage.context.is_within_item() {
        return;
    }
    let (item, evidence) = match subject {
        Subject::Returned(item, _) => (item, passage.evidence),
        Subject::HeardOf(name) => return findings.fail(Problem::UnknownState(name.clone())),
    };
    let is_called_dropped = section.contains(&Closed) || label_events(tokens).contains(&Dropped);
    let reason = match (item.citation.state, evidence.ended_outside(item)) {
        (State::Open, _) => "it is open".to_owned(),
        (State::Closed, _) if item.is_pull && !is_called_dropped => {
            "it was closed without being merged".to_owned()
        }
        (state, Some(day)) => {
            format!("it was {} on {day}, outside the period", Language::default().state(state))
        }
        _ => return,
    };
    findings.fail(Problem::NotDone { item: evidence.name(item), reason });
}
