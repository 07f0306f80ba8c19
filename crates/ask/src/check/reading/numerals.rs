//! Tells a figure from the other uses of a number: an item with no `#`, a day, a year, a name, a list's numbering.
//!
//! Only figures are checked as figures. So a count that is mistaken for a date goes unchecked, and a date that is
//! mistaken for a count gets a true answer refused. Each rule here asks for a plain sign in the number's neighbours.

use std::ops::RangeInclusive;

use super::neighbours::Neighbours;
use super::token::{Figure, FigureForm, ItemNumber, Token, TokenKind};
use super::unit::{self, Unit};
use super::vocabulary::Meaning;

const MAX_DAY_OF_MONTH: f64 = 31.0;
const YEARS: RangeInclusive<f64> = 1970.0..=2100.0;

/// Gives each number the kind that its neighbours show it to have.
pub fn classify(line: &str, tokens: &mut [Token]) {
    let mut next_numbering = 1.0;
    // Whether the latest number named an item, so that the next may go on with a list such as "PRs 12, 13 and 14".
    let mut is_in_item_list = false;
    for index in 0..tokens.len() {
        let token = &tokens[index];
        let Some(figure) = token.figure().or_else(|| figure_without_numeral(tokens, index)) else {
            if !token.is_list_separator() && !token.is_item() {
                is_in_item_list = false;
            }
            continue;
        };
        let unit = unit::after_figure(tokens, index);
        is_in_item_list = could_name_item(tokens, index, figure, unit)
            && names_item(tokens, index, is_in_item_list);

        tokens[index].kind = if is_in_item_list {
            TokenKind::ItemNumber(ItemNumber { repo: None, number: figure.value as u64 })
        } else if figure.form == FigureForm::Words {
            // "Two reasons" counts nothing that the tracker knows of.
            let is_prose = unit.is_none() && tokens.next_is(index, Token::is_unknown_word);
            if is_prose { TokenKind::UnknownWord } else { TokenKind::Figure(figure) }
        } else if is_numbering(tokens, index, figure.value == next_numbering) {
            next_numbering = figure.value + 1.0;
            TokenKind::Date
        } else if is_date(tokens, index, figure.value, unit) {
            TokenKind::Date
        } else if is_part_of_name(line, tokens, index) {
            TokenKind::Figure(figure.into_technical())
        } else {
            TokenKind::Figure(figure)
        };
    }
}

/// Reads the figure in "no pull requests" or "a dozen".
fn figure_without_numeral(tokens: &[Token], index: usize) -> Option<Figure> {
    let token = &tokens[index];
    let value = if token.means(Meaning::Zero) && tokens.next_is(index, Token::is_item_noun) {
        0.0
    } else if token.means(Meaning::Dozen) {
        12.0
    } else {
        return None;
    };
    Some(Figure { value, form: FigureForm::Words })
}

/// Returns whether the figure is spelt as an item's number could be.
fn could_name_item(tokens: &[Token], index: usize, figure: Figure, unit: Option<Unit>) -> bool {
    if figure.form == FigureForm::Words || figure.value.fract() != 0.0 {
        return false;
    }
    // "PR 15件" is a count, though "PR 15 changes the cart" is not.
    let has_unspaced_unit =
        unit.is_some_and(|unit| unit.index == index + 1 && tokens[unit.index].is_unspaced());
    !has_unspaced_unit
}

/// Returns whether the number is an item's, as in "PR 12", "issue no. 12" and "PRs 12 and 13".
fn names_item(tokens: &[Token], index: usize, is_in_item_list: bool) -> bool {
    if is_in_item_list {
        return tokens.previous_is(index, Token::is_list_separator)
            && !counts_something(tokens, index);
    }
    if tokens.next_is(index, |next| next.means(Meaning::Counter)) {
        return false;
    }

    let is_number_sign = |token: &Token| token.means(Meaning::NumberSign);
    let has_number_sign = tokens[index.saturating_sub(2)..index].iter().any(is_number_sign);
    let noun = tokens.token_before(index, |token| {
        has_number_sign && (is_number_sign(token) || token.is_sign("."))
    });
    let Some(noun) = noun else {
        return false;
    };
    if noun.means_any(&[Meaning::Pull, Meaning::Issue]) {
        return true;
    }
    noun.is_item_noun() && starts_list_of_numbers(tokens, index)
}

/// Returns whether a comma or "and" follows the number, and then another number that counts nothing.
fn starts_list_of_numbers(tokens: &[Token], index: usize) -> bool {
    let Some(next) = tokens.index_after(index, Token::is_list_separator) else {
        return false;
    };
    next > index + 1 && tokens[next].is_figure() && !counts_something(tokens, next)
}

/// Returns whether the words after a number make it a count, as in "5 merged" and "5 issues".
fn counts_something(tokens: &[Token], index: usize) -> bool {
    tokens.next_is(index, |next| next.is_event() || next.means(Meaning::Counter))
        || unit::after_figure(tokens, index).is_some()
}

/// Returns whether the number only numbers the text that follows it.
///
/// "1." and "1)" do at the start of a line. A row's first cell, and a "(1)" within a line, must be next in the count.
fn is_numbering(tokens: &[Token], index: usize, is_next_in_count: bool) -> bool {
    let has_text = tokens.next_is(index + 1, |text| !matches!(text.kind, TokenKind::Sign(_)));
    if !has_text {
        return false;
    }
    let closing = &tokens[index + 1];
    let starts_line = index == 0;
    if starts_line && closing.is_sign(".)&") {
        return true;
    }
    is_next_in_count && (closing.is_sign(")") || (starts_line && closing.is_sign("|")))
}

/// Returns whether the number is a day or a year, or is a name as in "version 2".
fn is_date(tokens: &[Token], index: usize, value: f64, unit: Option<Unit>) -> bool {
    let could_be_day = value <= MAX_DAY_OF_MONTH;
    // Japanese has one word for a day of the month and for a number of days. "Ago" or the like shows the second.
    if could_be_day && tokens.next_is(index, |next| matches!(next.text, "日" | "号")) {
        return !tokens.next_is(index + 1, |next| matches!(next.text, "前" | "以" | "経"));
    }
    // "In July 25 pull requests were merged" has no day in it.
    if unit.is_some_and(|unit| !unit.is_qualified) {
        return false;
    }
    if tokens.previous_is(index, |previous| previous.means(Meaning::Numbered)) {
        return true;
    }
    if YEARS.contains(&value) && tokens[index].text.chars().count() == 4 {
        let has_label =
            tokens.previous_is(index, |previous| previous.is_sign(":|(") || previous.is_event());
        return !has_label;
    }
    could_be_day
        && (follows_month(tokens, index)
            || ends_range_of_days(tokens, index)
            || precedes_month(tokens, index)
            || precedes_month_in_digits(tokens, index))
}

/// Recognises "July 16" and "Jul. 16".
fn follows_month(tokens: &[Token], index: usize) -> bool {
    if tokens.previous_is(index, |previous| previous.is_sign(".")) {
        return tokens.previous_is(index - 1, |word| is_month(word) && word.text.len() == 3);
    }
    tokens.previous_is(index, is_month)
}

/// Recognises the 22 of "July 16-22" and "July 16 to 22", but not that of "July 16 and 22 merged".
fn ends_range_of_days(tokens: &[Token], index: usize) -> bool {
    let joins_range = |token: &Token| {
        joins_parts_of_date(token) && !token.means_any(&[Meaning::And, Meaning::Of])
    };
    tokens.previous_is(index, joins_range)
        && tokens.previous_is(index - 1, |start| matches!(start.kind, TokenKind::Date))
        && !tokens.next_is(index, Token::is_event)
}

/// Recognises "16 July", "16 de julio" and "del 16 al 22 de julio", but not "12 in June".
fn precedes_month(tokens: &[Token], index: usize) -> bool {
    let Some(month) = tokens.index_after(index, |token| {
        joins_parts_of_date(token) || is_day_sized(token) || token.is_padding()
    }) else {
        return false;
    };
    is_month(&tokens[month])
        && tokens
            .previous_is(month, |previous| is_day_sized(previous) || previous.means(Meaning::Of))
}

/// Recognises "16/7", but not "16/20 issues".
fn precedes_month_in_digits(tokens: &[Token], index: usize) -> bool {
    tokens.next_is(index, |next| next.is_sign("/"))
        && tokens.next_is(index + 1, is_day_sized)
        && unit::after_figure(tokens, index + 2).is_none()
}

fn joins_parts_of_date(token: &Token) -> bool {
    token.is_sign("-/") || token.means_any(&[Meaning::Preposition, Meaning::And])
}

fn is_day_sized(token: &Token) -> bool {
    token.figure().is_some_and(|figure| figure.value <= MAX_DAY_OF_MONTH)
}

fn is_month(token: &Token) -> bool {
    token.means(Meaning::Month)
}

/// Recognises the number of "64-bit", "HTTP 500" or "Python 3".
fn is_part_of_name(line: &str, tokens: &[Token], index: usize) -> bool {
    if let Some(after_hyphen) = line[tokens[index].span.end..].strip_prefix('-')
        && after_hyphen.starts_with(char::is_alphabetic)
    {
        return true;
    }
    if !tokens.previous_is(index, Token::is_unknown_word) {
        return false;
    }
    let word_index = index - 1;
    let mut letters = tokens[word_index].text.chars();
    // A capital that starts a sentence shows nothing.
    if word_index == 0 || tokens.previous_is(word_index, |previous| previous.is_sign(".:|")) {
        letters.next();
    }
    letters.any(char::is_uppercase)
}
