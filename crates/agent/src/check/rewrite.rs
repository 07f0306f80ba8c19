//! Writes a checked line out again: each item as a link, with its state said once, in the answer's language.

use postern_report::Language;
use postern_tracker::State;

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
    let own = at + 1..tokens.stretch(at, |it| it.is_sign(".") || it.is_item()).end;
    let has_date = tokens[own.clone()].iter().any(Token::is_date);
    let day = passage.evidence.ended_outside(item).filter(|_| !has_date);
    let says_it =
        |it: &Token| states::state(it) == Some(item.citation.state) && !it.is(Meaning::Unmerged);
    let is_said = match stated.get(&at) {
        Some(word) => day.is_none() || is_bare(tokens, *word) && *word > at,
        None => day.is_none() && tokens[own].iter().any(says_it),
    };
    if is_said {
        return 0;
    }
    let state = dated(language.state(item.citation.state), day);
    // One parenthesis reads better than two in a row.
    let rest = &passage.line.text[tokens[at].span.end..];
    let opening = [" (", "（"].into_iter().find(|it| rest.starts_with(it));
    match opening.filter(|_| tokens.has(Some(at + 1), |it| it.is_sign("("))) {
        Some(opening) => answer.push_text(&format!("{opening}{state}; ")),
        None => answer.push_text(&format!(" ({state})")),
    }
    opening.filter(|_| tokens.has(Some(at + 1), |it| it.is_sign("("))).map_or(0, str::len)
}

/// A state that the model gave, if it has to be translated or dated.
fn reworded(passage: &Passage, at: usize, stated: &Stated, language: Language) -> Option<String> {
    let (tokens, word) = (&passage.tokens[..], &passage.tokens[at]);
    let (Kind::Term(term), state): (_, State) = (word.kind, states::state(word)?) else {
        return None;
    };
    let item = passage.item_before(at).filter(|it| stated.get(it) == Some(&at));
    let item = item
        .and_then(|it| passage.subjects.get(&it)?.item())
        .filter(|it| it.citation.state == state);
    if !is_bare(tokens, at) && !(item.is_some() && states::is_mark(tokens, at))
        || word.is(Meaning::Unmerged)
    {
        return None;
    }
    let is_foreign = !term.languages.contains(&language.tag());
    let has_date = tokens[at..tokens.stretch(at, |it| it.is_sign(".") || it.is_item()).end]
        .iter()
        .any(Token::is_date);
    let day = item
        .and_then(|it| passage.evidence.ended_outside(it))
        .filter(|_| is_bare(tokens, at) && !has_date);
    Some(dated(if is_foreign { language.state(state) } else { word.text.to_owned() }, day))
}

/// Whether the word stands alone between signs, as in "(merged)" or a table's cell.
fn is_bare(tokens: &[Token], at: usize) -> bool {
    tokens.has(at.checked_sub(1), |it| it.is_sign("(,-:|"))
        && tokens.get(at + 1).is_none_or(|it| it.is_sign("),;-|."))
}

/// An item that ended outside the period has its day beside it, so that it can't pass for the period's work.
fn dated(state: String, day: Option<jiff::civil::Date>) -> String {
    day.map_or_else(|| state.clone(), |day| format!("{state} {day}"))
}
