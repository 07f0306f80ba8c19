//! Checks the figures in a line, whether they are in digits, in English or Spanish words, or in kanji.
//!
//! It is not enough that a tool returned the same digits: it must have returned them for the same thing.
//!
//! | figure | must match | in |
//! |---|---|---|
//! | `15 PRs were merged` | that list's count, or the total of a search for that kind and state | [`counts`] |
//! | `3 by ana`, `2 bugs were closed` | that part of a list, if the whole list was returned | [`counts`] |
//! | `3 are overdue` | the count of all risks, or of those with any one sign | [`counts`] |
//! | `15 pull requests` | any returned count of that kind of item | [`counts`] |
//! | `4 contributors` | the number of authors in a list | [`counts`] |
//! | `two fixes stand out: #1 and #2` | the number of items that the answer cites there | this file |
//! | `4 comments`, `open for 3 weeks` | the item's own count, or a time between its dates | [`item_facts`] |
//! | `only 10 of 63 were looked up` | the figures of a tool's note | [`quotations`] |
//! | `30%`, `27 files` | a figure in a returned text or in the request | [`quotations`] |
//!
//! So a figure that the model worked out for itself, such as a percentage or "more than 40", is refused even if it is
//! true. If the model looked nothing up, every figure is. Dates, times, versions, a list's numbering, constants in code
//! and phrases such as "HTTP 500" and "two reasons" are not figures.

mod claim;
mod counts;
mod implied;
mod involvement;
mod item_facts;
mod person;
mod quotations;

use std::collections::BTreeSet;

use postern_text::excerpt;

use crate::check::evidence::TextContents;
use crate::check::passage::Passage;
use crate::check::problem::{Findings, Problem};
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::quantity::quantities;
use claim::FigureClaim;

/// How much of a figure's phrase a problem repeats.
const MAX_PHRASE_LENGTH: usize = 120;
/// How many of the counts that would have been right a problem offers.
const MAX_COUNTS_OFFERED: usize = 4;

/// Reports each figure in `passage` that neither the evidence nor the user's `request` supports.
///
/// `is_understood` says that the vocabulary has the answer's language.
pub fn judge(
    passage: &Passage,
    request: &TextContents,
    is_understood: bool,
    findings: &mut Findings,
) {
    let quantities = quantities(&passage.tokens);
    for (position, quantity) in quantities.iter().enumerate() {
        if !quantity.is_claim() {
            continue;
        }
        let claim = FigureClaim::new(passage, &quantities, position);
        let fitting_counts = counts::fitting(&claim, is_understood);
        if !is_supported(&claim, &fitting_counts, request) {
            findings.fail(wrong_figure(&claim, fitting_counts));
        }
    }
}

fn is_supported(
    claim: &FigureClaim,
    fitting_counts: &BTreeSet<u64>,
    request: &TextContents,
) -> bool {
    if !claim.evidence.has_data {
        return false;
    }
    fitting_counts.iter().any(|count| claim.equals(*count))
        || counts_what_answer_cites(claim)
        || item_facts::supports(claim)
        || quotations::repeats_caveat(claim)
        || quotations::is_quoted(claim, request)
}

/// Recognises "two fixes stand out: #1 and #2", and a line that says how many entries follow it.
fn counts_what_answer_cites(claim: &FigureClaim) -> bool {
    let FigureClaim { passage, quantity, .. } = claim;
    let could_count_items = quantity.counts_items() || quantity.unit.is_none();
    if claim.is_total_of_list || !could_count_items {
        return false;
    }
    let sentence_end = passage.tokens.sentence_around(quantity.index).end;
    let items_after_figure = passage.subjects.range(quantity.index..sentence_end).count();
    let counts = [
        items_after_figure,
        claim.items_in_sentence.len(),
        passage.cited.len(),
        passage.line.entries_below,
    ];
    counts.into_iter().any(|count| count > 0 && claim.equals(count as u64))
}

fn wrong_figure(claim: &FigureClaim, fitting_counts: BTreeSet<u64>) -> Problem {
    let FigureClaim { passage, quantity, .. } = claim;
    let start = passage.tokens[quantity.phrase.start].span.start;
    let end = passage.tokens[quantity.phrase.end - 1].span.end;
    // With no list named, every count fits, and none is worth offering.
    let returned = if quantity.names_list() {
        fitting_counts.into_iter().take(MAX_COUNTS_OFFERED).collect()
    } else {
        Vec::new()
    };
    Problem::WrongFigure {
        phrase: excerpt(&passage.line.text[start..end], MAX_PHRASE_LENGTH),
        returned,
    }
}
