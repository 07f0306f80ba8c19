//! The noun that goes with a figure.

use super::token::{Around, Token};
use super::vocabulary::Meaning::{self, *};

/// The words that name a list of items.
pub const EVENTS: [Meaning; 11] =
    [Merged, Closed, Open, Unmerged, Opened, New, Done, Dropped, InProgress, Pending, AtRisk];
const UNITS: [Meaning; 13] = [
    Pulls, Issues, Comments, Reviews, Approvals, Checks, People, Days, Weeks, Months, Years,
    Percent, Items,
];

#[derive(Clone, Copy)]
pub struct Unit {
    pub meaning: Meaning,
    pub at: usize,
    /// An unknown word stands before it, as in "3 documentation PRs".
    pub is_qualified: bool,
}

/// What `token` is as a unit. Singular and plural are the same one.
pub fn of(token: &Token) -> Option<Meaning> {
    let plural = |it: &Meaning| match it {
        Pull => Pulls,
        Issue => Issues,
        other => *other,
    };
    let named = token.meanings().iter().map(plural).find(|it| UNITS.contains(it));
    named.or(token.is_sign("%").then_some(Percent))
}

/// The unit that follows the figure at `figure`, perhaps after adjectives.
pub fn after(tokens: &[Token], figure: usize) -> Option<Unit> {
    // Chinese puts "per cent" first.
    if tokens.has(figure.checked_sub(1), |it| it.is(Percent) && it.is_unspaced()) {
        return Some(Unit { meaning: Percent, at: figure, is_qualified: false });
    }
    let (mut general, mut unknown) = (None, 0);
    for (at, token) in tokens.iter().enumerate().skip(figure + 1).take(8) {
        let is_joined = token.is_sign("-") && token.span.start == tokens[figure].span.end;
        let unit = of(token).map(|meaning| Unit { meaning, at, is_qualified: unknown > 0 });
        match unit {
            // "3 bug PRs" and "3件のコメント" go on to say what they count.
            Some(Unit { meaning: Items, .. }) => general = general.or(unit),
            Some(_) => return unit,
            // One word may intervene, which in Chinese or Japanese is up to four characters.
            None if token.is_word() => unknown += if token.is_unspaced() { 1 } else { 4 },
            None if token.is_any(&EVENTS) && unknown == 0 => {}
            None if is_joined || token.is_any(&[Counter, Possessive]) => {}
            None => break,
        }
        if unknown > 4 {
            break;
        }
    }
    general
}
