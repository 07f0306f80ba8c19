//! Cuts a period into numbers and words, so that case, accents, spaces and separators don't matter.

use super::words::{self, Meaning, Token, Unit};

/// Returns the tokens of `text`, which must be folded.
pub fn tokenize(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut expects_ordinal = false;
    for run in split_into_runs(text) {
        for word in meanings(run) {
            add_word(&mut tokens, word, expects_ordinal);
            expects_ordinal = word.makes_next_ordinal;
        }
    }
    tokens
}

/// Adds what `word` means after `tokens`. It may change the last of them instead, or add nothing.
fn add_word(tokens: &mut Vec<Token>, word: Meaning, expects_ordinal: bool) {
    if word.is_and && tokens.contains(&Token::Between) {
        tokens.push(Token::Until);
        return;
    }
    if word.follows_range && tokens.contains(&Token::Until) {
        return;
    }
    if is_out_of_place(word, tokens) {
        tokens.push(Token::Unknown);
        return;
    }

    // In "last 3 months" the number is a length, whatever follows it.
    let follows_length = matches!(tokens[..], [.., Token::Last, _]);
    if let Some(convert) = word.after_number
        && let Some(last) = tokens.last_mut()
        && let Token::Number(number) = *last
        && !follows_length
    {
        *last = convert(number);
        return;
    }
    if word.follows_year && matches!(tokens.last(), Some(Token::Year(_))) {
        return;
    }

    match word.token {
        Some(Token::Number(number)) if expects_ordinal => tokens.push(Token::Ordinal(number)),
        Some(token) => tokens.push(token),
        None => {}
    }
}

/// Whether `word`, which has no range to join or close, can mean nothing after `tokens`.
fn is_out_of_place(word: Meaning, tokens: &[Token]) -> bool {
    let needs_range = word.follows_range || (word.is_and && word.token.is_none());
    // A number in words never names a week: "周五", which is "week five", is Friday.
    let is_weekday = word.is_spelt_out_number && tokens.last() == Some(&Token::Unit(Unit::Week));
    needs_range || is_weekday
}

/// Returns the runs of digits and the runs of letters in `text`.
fn split_into_runs(text: &str) -> Vec<&str> {
    let mut runs = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let is_number = starts_with_digit(rest);
        let ends_run = |character: char| {
            !character.is_alphanumeric() || character.is_ascii_digit() != is_number
        };
        let end = rest.find(ends_run).unwrap_or(rest.len());
        runs.push(&rest[..end]);
        rest = &rest[end..];
    }
    runs
}

fn meanings(run: &str) -> Vec<Meaning> {
    if !starts_with_digit(run) {
        return words::look_up(run);
    }
    // As in 20260715 and 202607.
    let numbers = match run.len() {
        8 => vec![&run[..4], &run[4..6], &run[6..]],
        6 => vec![&run[..4], &run[4..]],
        _ => vec![run],
    };
    numbers.into_iter().map(number_token).map(Meaning::from).collect()
}

fn number_token(digits: &str) -> Token {
    match digits.parse() {
        Ok(year) if digits.len() == 4 => Token::Year(year),
        Ok(number) => Token::Number(number),
        Err(_) => Token::Unknown,
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit())
}
