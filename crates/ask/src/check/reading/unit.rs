//! Finds a figure's unit: the noun that says what it counts or measures, such as pull requests, comments or days.

use super::neighbours::Neighbours;
use super::token::Token;
use super::vocabulary::Meaning;

const UNITS: [Meaning; 13] = [
    Meaning::Pulls,
    Meaning::Issues,
    Meaning::Comments,
    Meaning::Reviews,
    Meaning::Approvals,
    Meaning::Checks,
    Meaning::People,
    Meaning::Days,
    Meaning::Weeks,
    Meaning::Months,
    Meaning::Years,
    Meaning::Percent,
    Meaning::Items,
];

/// How many tokens after a figure its unit may be.
const MAX_TOKENS_TO_UNIT: usize = 8;
/// How many Chinese or Japanese characters are taken for one word. Each is a token of its own.
const CHARACTERS_IN_WORD: usize = 4;

#[derive(Clone, Copy)]
pub struct Unit {
    pub meaning: Meaning,
    /// The index of the unit's token.
    pub index: usize,
    /// Whether an unknown word stands before the unit, as in "3 documentation PRs".
    pub is_qualified: bool,
}

/// Finds the unit that follows a figure. Adjectives such as "merged", and one unknown word, may stand between them.
pub fn after_figure(tokens: &[Token], figure_index: usize) -> Option<Unit> {
    // Chinese puts "per cent" first.
    if tokens.previous_is(figure_index, |word| word.means(Meaning::Percent) && word.is_unspaced()) {
        return Some(Unit { meaning: Meaning::Percent, index: figure_index, is_qualified: false });
    }

    let mut general_unit = None;
    let mut unknown_characters = 0;
    for (index, token) in tokens.iter().enumerate().skip(figure_index + 1).take(MAX_TOKENS_TO_UNIT)
    {
        if let Some(meaning) = named_by(token) {
            let unit = Unit { meaning, index, is_qualified: unknown_characters > 0 };
            if meaning != Meaning::Items {
                return Some(unit);
            }
            // "3 bug PRs" and "3件のコメント" go on to say what they count.
            general_unit.get_or_insert(unit);
        } else if token.is_unknown_word() {
            unknown_characters += if token.is_unspaced() { 1 } else { CHARACTERS_IN_WORD };
            if unknown_characters > CHARACTERS_IN_WORD {
                break;
            }
        } else {
            let is_adjective = token.is_event() && unknown_characters == 0;
            let is_hyphen = token.is_sign("-") && token.span.start == tokens[figure_index].span.end;
            let is_particle = token.means_any(&[Meaning::Counter, Meaning::Possessive]);
            if !is_adjective && !is_hyphen && !is_particle {
                break;
            }
        }
    }
    general_unit
}

/// Returns the last unit that a label or a heading names. In "this week: 15", the week says when and not what.
pub fn in_label(label: &[Token]) -> Option<Meaning> {
    use Meaning::{Items, Months, Weeks, Years};
    let mut units = label.iter().filter_map(named_by);
    units.rfind(|unit| !matches!(unit, Items | Weeks | Months | Years))
}

/// Returns the unit that `token` names. Singular and plural are the same unit.
fn named_by(token: &Token) -> Option<Meaning> {
    if token.is_sign("%") {
        return Some(Meaning::Percent);
    }
    let mut plurals = token.meanings().iter().map(|meaning| match meaning {
        Meaning::Pull => Meaning::Pulls,
        Meaning::Issue => Meaning::Issues,
        other => *other,
    });
    plurals.find(|meaning| UNITS.contains(meaning))
}
