//! Tells a figure from the other uses of a number: an item with no `#`, a day, a year, a name, a list's numbering.

use std::borrow::Cow;

use postern_report::Language;

use super::token::{Around, Figure, Form, Kind, Reference, Token, join};
use super::unit::{self, Unit};
use super::vocabulary::{self, Meaning};

impl text2num::Token for &Token<'_> {
    fn text(&self) -> Cow<'_, str> {
        // The crate passes over a hyphen, which here is a dash between clauses.
        if self.is_word() { self.text } else { "." }.into()
    }

    fn text_lowercase(&self) -> Cow<'_, str> {
        text2num::Token::text(self).to_lowercase().into()
    }
}

/// Makes a figure of each number that is spelt out in `language`.
pub fn join_words<'a>(line: &'a str, tokens: &[Token<'a>], language: Language) -> Vec<Token<'a>> {
    let Some(reader) = text2num::get_interpreter_for(language.tag()) else {
        return tokens.to_vec();
    };
    // The Spanish for "a" and "or" can be read as 1 and 0.
    let is_grammar = |token: &Token| {
        let term = vocabulary::term(&vocabulary::key(token.text));
        term.is_some_and(|it| {
            it.meanings.iter().any(|it| matches!(it, Meaning::Filler | Meaning::And))
        })
    };
    let runs = text2num::find_numbers(tokens.iter(), &reader, 0.0)
        .into_iter()
        .filter(|it| !it.is_ordinal && (it.end - it.start > 1 || !is_grammar(&tokens[it.start])))
        .map(|it| (it.start..it.end, Kind::Figure(Figure { value: it.value, form: Form::Words })));
    join(line, tokens, runs)
}

/// Gives each number the kind that its neighbours show it to have.
pub fn settle(line: &str, tokens: &mut [Token]) {
    let (mut numbering, mut is_listing) = (1.0, false);
    for at in 0..tokens.len() {
        let Some(figure) = tokens[at].figure().or_else(|| without_numeral(tokens, at)) else {
            is_listing &= tokens[at].is_joint() || tokens[at].is_item();
            continue;
        };
        let unit = unit::after(tokens, at);
        // "PR 15件" is a count, though "PR 15 changes the cart" is not.
        let is_counting = unit.is_some_and(|it| it.at == at + 1 && tokens[it.at].is_unspaced());
        let is_whole = figure.form != Form::Words && figure.value.fract() == 0.0;
        is_listing = is_whole && !is_counting && names_item(tokens, at, is_listing);
        tokens[at].kind = if is_listing {
            Kind::Item(Reference::Number { repo: None, number: figure.value as u64 })
        } else if figure.form == Form::Words {
            let is_prose = unit.is_none() && tokens.has(Some(at + 1), Token::is_word);
            if is_prose { Kind::Word } else { Kind::Figure(figure) }
        } else if is_numbering(tokens, at, figure.value == numbering) {
            numbering = figure.value + 1.0;
            Kind::Date
        } else if is_date(tokens, at, figure.value, unit) {
            Kind::Date
        } else if is_name(line, tokens, at) {
            Kind::Figure(Figure { form: Form::Technical, ..figure })
        } else {
            Kind::Figure(figure)
        };
    }
}

/// "No pull requests", or "a dozen".
fn without_numeral(tokens: &[Token], at: usize) -> Option<Figure> {
    let is_zero = tokens[at].is(Meaning::Zero) && tokens.has(Some(at + 1), Token::is_noun);
    let value = is_zero.then_some(0.0).or(tokens[at].is(Meaning::Dozen).then_some(12.0))?;
    Some(Figure { value, form: Form::Words })
}

/// "PR 12", "issue no. 12", and each number of "PRs 12 and 13". `is_listing` says that the number before was one.
fn names_item(tokens: &[Token], at: usize, is_listing: bool) -> bool {
    let counts = |at: usize| {
        let is_event = |it: &Token| it.is_any(&unit::EVENTS) || it.is(Meaning::Counter);
        tokens.has(Some(at + 1), is_event) || unit::after(tokens, at).is_some()
    };
    if is_listing {
        return tokens.has(at.checked_sub(1), Token::is_joint) && !counts(at);
    }
    let has_sign =
        (1..=2).any(|back| tokens.has(at.checked_sub(back), |it| it.is(Meaning::NumberSign)));
    let noun = tokens.before(at, |it| has_sign && (it.is(Meaning::NumberSign) || it.is_sign(".")));
    let next = tokens.after(at, Token::is_joint).filter(|next| *next > at + 1);
    let starts_list = tokens.has(next, |it| it.figure().is_some()) && !next.is_some_and(counts);
    let is_singular = tokens.has(noun, |it| it.is_any(&[Meaning::Pull, Meaning::Issue]));
    !tokens.has(Some(at + 1), |it| it.is(Meaning::Counter))
        && (is_singular || starts_list && tokens.has(noun, Token::is_noun))
}

/// "1." or "1)" at the start of a line, and "(1)" within one if it `is_next` in the count.
fn is_numbering(tokens: &[Token], at: usize, is_next: bool) -> bool {
    let is_closed_by = |signs| tokens.has(Some(at + 1), |it| it.is_sign(signs));
    let has_text = tokens.has(Some(at + 2), |it| !matches!(it.kind, Kind::Sign(_)));
    let is_row = at == 0 && is_next && is_closed_by("|");
    has_text && (is_row || at == 0 && is_closed_by(".)&") || is_next && is_closed_by(")"))
}

fn is_date(tokens: &[Token], at: usize, value: f64, unit: Option<Unit>) -> bool {
    let previous = at.checked_sub(1);
    // Japanese has one word for a day of the month and for a number of days.
    if value <= 31.0 && tokens.has(Some(at + 1), |it| matches!(it.text, "日" | "号")) {
        return !tokens.has(Some(at + 2), |it| matches!(it.text, "前" | "以" | "経"));
    }
    // "In July 25 pull requests were merged" has no day in it.
    if unit.is_some_and(|it| !it.is_qualified) {
        return false;
    }
    let is_within_date =
        |it: &Token| it.is_sign("-/") || it.is_any(&[Meaning::Preposition, Meaning::And]);
    let is_day = |it: &Token| it.figure().is_some_and(|it| it.value <= 31.0);
    let is_month = |it: &Token| it.is(Meaning::Month);
    if tokens.has(previous, |it| it.is(Meaning::Numbered)) {
        return true;
    }
    if (1970.0..=2100.0).contains(&value) && tokens[at].text.chars().count() == 4 {
        let is_label = tokens.has(previous, |it| it.is_sign(":|(") || it.is_any(&unit::EVENTS));
        return !is_label;
    }
    let follows_month = tokens.has(previous, is_month)
        || tokens.has(previous, |it| it.is_sign("."))
            && tokens.has(at.checked_sub(2), |it| is_month(it) && it.text.len() == 3);
    let ends_range = tokens
        .has(previous, |it| is_within_date(it) && !it.is(Meaning::And) && !it.is(Meaning::Of))
        && tokens.has(at.checked_sub(2), |it| matches!(it.kind, Kind::Date))
        && !tokens.has(Some(at + 1), |it| it.is_any(&unit::EVENTS));
    // "16 July", "16 de julio" and "del 16 al 22 de julio", but not "12 in June".
    let month = tokens.after(at, |it| is_within_date(it) || is_day(it) || it.is_filler());
    let precedes_month = tokens.has(month, is_month)
        && tokens.has(month.map(|it| it - 1), |it| is_day(it) || it.is(Meaning::Of));
    let is_day_and_month = tokens.has(Some(at + 1), |it| it.is_sign("/"))
        && tokens.has(Some(at + 2), is_day)
        && unit::after(tokens, at + 2).is_none();
    value <= 31.0 && (follows_month || ends_range || precedes_month || is_day_and_month)
}

/// "64-bit", or the number of "HTTP 500" or "Python 3". A capital that starts a sentence shows nothing.
fn is_name(line: &str, tokens: &[Token], at: usize) -> bool {
    let rest = line[tokens[at].span.end..].strip_prefix('-');
    let is_compound = rest.is_some_and(|it| it.starts_with(char::is_alphabetic));
    let Some(word) = at.checked_sub(1).map(|it| &tokens[it]).filter(|it| it.is_word()) else {
        return is_compound;
    };
    let starts_sentence = at == 1 || tokens[at - 2].is_sign(".:|");
    is_compound || word.text.chars().skip(starts_sentence.into()).any(char::is_uppercase)
}
