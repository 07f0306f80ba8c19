//! Supports a figure with the same figure in a text: a tool's own note, an item's text, or the user's request.
//!
//! Among many texts, almost any small number turns up somewhere. So the further a text is from the claim, the more of
//! its wording must match.

use super::claim::FigureClaim;
use crate::check::evidence::TextContents;
use crate::check::reading::quantity::Quantity;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning;

/// Returns whether the figure repeats a tool's caveat, such as "only 10 of 63 open items were looked up".
///
/// That can be put in any words, so it is known by its figures: two of them stand together, or this one names no list.
pub fn repeats_caveat(claim: &FigureClaim) -> bool {
    let quantity = &claim.quantity;
    let names_no_list =
        quantity.counts_items() && quantity.events.iter().all(|event| *event == Meaning::AtRisk);
    let stands_beside_another_of = |caveat: &[f64]| {
        let mut figures = claim.sentence().iter().filter_map(Token::figure);
        figures.any(|other| other.value != claim.value() && caveat.contains(&other.value))
    };
    claim.evidence.caveats.iter().any(|caveat| {
        caveat.contains(&claim.value()) && (names_no_list || stands_beside_another_of(caveat))
    })
}

/// Returns whether a text has the figure, for what may be the same thing.
pub fn is_quoted(claim: &FigureClaim, request: &TextContents) -> bool {
    let claimed = &claim.quantity;
    if has_figure(&claim.evidence.notes, claimed, says_the_same) {
        return true;
    }
    // The size of a list comes from the tracker's counts, unless the sentence cites an item that says just that.
    if claimed.names_list() && claimed.counts_items() {
        let mut cited = claim.items_in_sentence.iter();
        return cited.any(|item| has_figure(&item.texts, claimed, counts_the_same_list));
    }
    let nearby = claim.possible_items();
    if nearby.iter().any(|item| has_figure(&item.texts, claimed, could_be_translation)) {
        return true;
    }

    // Only a noun of its own, as in "27 files", can tie a figure to a text that isn't nearby.
    if claimed.counts_items() {
        return false;
    }
    if has_figure(request, claimed, has_the_same_noun) {
        return true;
    }
    claim.items_in_sentence.is_empty()
        && claim.evidence.items().any(|item| has_figure(&item.texts, claimed, has_the_same_noun))
}

/// Returns whether `texts` have the value of `claimed`, in a phrase that `is_alike` accepts.
fn has_figure(
    texts: &TextContents,
    claimed: &Quantity,
    is_alike: fn(claimed: &Quantity, quoted: &Quantity) -> bool,
) -> bool {
    let mut quoted = texts.quantities.iter();
    quoted.any(|quoted| quoted.figure.value == claimed.figure.value && is_alike(claimed, quoted))
}

fn has_the_same_noun(claimed: &Quantity, quoted: &Quantity) -> bool {
    quoted.unit == claimed.unit && quoted.unknown_noun == claimed.unknown_noun
}

fn counts_the_same_list(claimed: &Quantity, quoted: &Quantity) -> bool {
    quoted.unit == claimed.unit && quoted.events == claimed.events
}

/// Returns whether both have the same noun and the same list, and the claim doesn't narrow that list down.
fn says_the_same(claimed: &Quantity, quoted: &Quantity) -> bool {
    let is_narrower = claimed.is_partial && !quoted.is_partial;
    let needs_no_list = !claimed.names_list() && !claimed.counts_items();
    has_the_same_noun(claimed, quoted)
        && !is_narrower
        && (needs_no_list || quoted.events == claimed.events)
}

/// An answer may put an English text's "files" into Spanish, so a vague or unknown noun fits any but "per cent".
fn could_be_translation(claimed: &Quantity, quoted: &Quantity) -> bool {
    match claimed.unit {
        None | Some(Meaning::Items) => {
            quoted.unit != Some(Meaning::Percent) || claimed.has_no_noun()
        }
        Some(_) => quoted.unit == claimed.unit,
    }
}
