//! Writes a checked line out again: each item as a link, with its state said once, in the answer's language.

use jiff::civil::Date;
use postern_report::Language;

use super::answer::{Answer, Piece};
use super::claims::states::{self, Stated};
use super::evidence::Item;
use super::layout::Role;
use super::passage::{Passage, Subject};
use super::reading::token::{Around, CELL, EMPHASIS, Kind, STRONG, Token};
use super::reading::vocabulary::Meaning;

pub fn write(passage: &Passage, stated: &Stated, language: Language, answer: &mut Answer) {
    let (tokens, line) = (&passage.tokens[..], &passage.line.text);
    if passage.line.role == Role::Code {
        return answer.pieces.push(Piece::Code(line.clone()));
    }
    let mut done = 0;
    for (at, token) in tokens.iter().enumerate() {
        let before = line.get(done..token.span.start).unwrap_or_default();
        match passage.subjects.get(&at) {
            Some(subject) => {
                answer.push_text(before);
                // Emphasis that opens within a number still has to open.
                answer.push_text(&token.text.replace(|it| it != STRONG && it != EMPHASIS, ""));
                done = token.span.end;
                match subject {
                    Subject::HeardOf(name) => answer.push_text(name),
                    Subject::Returned(item, url) => {
                        link(passage, item, url, answer);
                        done += add_state(passage, at, item, stated, language, answer);
                    }
                }
            }
            None => {
                let Some(word) = reworded(passage, at, stated, language) else { continue };
                answer.push_text(&format!("{before}{word}"));
                done = token.span.end;
            }
        }
    }
    // A row's last bar has no space after it.
    answer.push_text(line[done..].strip_suffix(CELL).unwrap_or(&line[done..]));
    if line.ends_with(CELL) {
        answer.pieces.push(Piece::Markup(" |".to_owned()));
    }
}

fn link(passage: &Passage, item: &Item, url: &str, answer: &mut Answer) {
    if !answer.citations.contains(&item.citation) {
        answer.citations.push(item.citation.clone());
    }
    answer.pieces.push(Piece::Link { name: passage.evidence.name(item), url: url.to_owned() });
}

/// Puts the state after an item that the line gives none. Returns how many bytes of the line that replaces.
fn add_state(
    passage: &Passage,
    at: usize,
    item: &Item,
    stated: &Stated,
    language: Language,
    answer: &mut Answer,
) -> usize {
    let tokens = &passage.tokens[..];
    let day = missing_day(passage, at, item);
    let says_it =
        |it: &Token| states::state(it) == Some(item.citation.state) && !it.is(Meaning::Unmerged);
    let is_said = match stated.get(&at) {
        Some(word) => day.is_none() || is_bare(tokens, *word) && *word > at,
        None => day.is_none() && words_about(tokens, at).iter().any(says_it),
    };
    if is_said {
        return 0;
    }
    let state = dated(language.state(item.citation.state), day);
    // One parenthesis reads better than two in a row.
    let rest = &passage.line.text[tokens[at].span.end..];
    let opening = [" (", "（"].into_iter().find(|it| rest.starts_with(it));
    let opening = opening.filter(|_| tokens.has(Some(at + 1), |it| it.is_sign("(")));
    answer.push_text(&opening.map_or_else(|| format!(" ({state})"), |it| format!("{it}{state}; ")));
    opening.map_or(0, str::len)
}

/// A state that the model gave, translated and dated as far as it has to be.
fn reworded(passage: &Passage, at: usize, stated: &Stated, language: Language) -> Option<String> {
    let (tokens, word) = (&passage.tokens[..], &passage.tokens[at]);
    let state = states::state(word).filter(|_| !word.is(Meaning::Unmerged))?;
    let place = passage.item_before(at).filter(|it| stated.get(it) == Some(&at));
    let is_bare = is_bare(tokens, at);
    let is_mark = is_bare || place.is_some() && states::is_mark(tokens, at);
    let is_foreign =
        matches!(word.kind, Kind::Term(term) if !term.languages.contains(&language.tag()));
    let day = place
        .filter(|_| is_bare)
        .and_then(|it| missing_day(passage, it, passage.subjects.get(&it)?.item()?));
    is_mark
        .then(|| dated(if is_foreign { language.state(state) } else { word.text.to_owned() }, day))
}

/// The day on which an item ended, if that was outside the period and the model hasn't given it. Without it, the item
/// could pass for the period's work.
fn missing_day(passage: &Passage, at: usize, item: &Item) -> Option<Date> {
    let day = passage.evidence.ended_outside(item)?;
    let dates = words_about(&passage.tokens, at).iter().filter(|it| it.is_date());
    let mut numbers = dates.flat_map(|it| it.text.split(|it: char| !it.is_ascii_digit()));
    (!numbers.any(|it| it.parse() == Ok(day.day()))).then_some(day)
}

/// What follows an item, up to the next one or the end of the sentence.
fn words_about<'t, 'a>(tokens: &'t [Token<'a>], item: usize) -> &'t [Token<'a>] {
    &tokens[item + 1..tokens.stretch(item, |it| it.is_sign(".") || it.is_item()).end]
}

/// Whether the word stands alone between signs, as in "(merged)" or a table's cell.
fn is_bare(tokens: &[Token], at: usize) -> bool {
    tokens.has(at.checked_sub(1), |it| it.is_sign("(,-:|"))
        && tokens.get(at + 1).is_none_or(|it| it.is_sign("),;-|."))
}

fn dated(state: String, day: Option<Date>) -> String {
    day.map_or_else(|| state.clone(), |day| format!("{state} {day}"))
}
