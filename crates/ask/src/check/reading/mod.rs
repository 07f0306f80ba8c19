//! Reads one line of text as tokens: the items that it names, its figures, and the words that the check knows.
//!
//! There is no grammar here, only word lists and rules about neighbouring words. That misses unusual wordings, but it
//! is quick, it works on mixed languages, and it always gives the same result. This module knows nothing of what the
//! tools returned, so it reads an answer and an issue's text alike.

pub mod address;
pub mod events;
pub mod markers;
pub mod neighbours;
mod number_words;
mod numerals;
pub mod quantity;
mod split;
pub mod token;
pub mod unit;
pub mod vocabulary;

use postern_report::Language;

use token::{ItemNumber, Token, TokenKind, TokenRun, join_runs};

/// Reads `line` as tokens.
///
/// `language` says which words are numbers, beside the English ones: "once" is 11 only in Spanish.
pub fn tokenize(line: &str, language: Language) -> Vec<Token<'_>> {
    let tokens = split::split(line);
    let tokens = number_words::join(line, &tokens, language);
    let tokens = number_words::join(line, &tokens, Language::default());
    let mut tokens = join_terms(line, &tokens);
    numerals::classify(line, &mut tokens);
    tokens
}

/// Returns the items that `text` names by number, in order.
pub fn item_numbers(text: &str) -> Vec<ItemNumber<'_>> {
    tokenize(text, Language::default()).iter().filter_map(Token::item_number).collect()
}

/// Returns whether `text` names an item of this number, in any repository.
pub fn mentions_number(text: &str, number: u64) -> bool {
    item_numbers(text).iter().any(|mentioned| mentioned.number == number)
}

/// Puts `text` on one line, and removes its control characters, so that it can hold none of the [`markers`].
pub fn plain_line(text: &str) -> String {
    postern_text::visible(text).replace(['\n', '\r', '\t'], " ")
}

/// Makes one token of each phrase of the vocabulary.
fn join_terms<'a>(line: &'a str, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut runs = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        match longest_term(tokens, start) {
            Some(run) => {
                start = run.indices.end;
                runs.push(run);
            }
            None => start += 1,
        }
    }
    join_runs(line, tokens, runs)
}

/// Finds the longest phrase of the vocabulary that begins at `start`.
fn longest_term(tokens: &[Token], start: usize) -> Option<TokenRun<'static>> {
    let mut key = String::new();
    let mut longest = None;
    for (index, token) in tokens.iter().enumerate().skip(start) {
        if !token.is_unknown_word() && !token.is_unspaced() {
            break;
        }
        key += &vocabulary::key(token.text);
        let Some(term) = vocabulary::term(&key) else {
            break;
        };
        if !term.meanings.is_empty() {
            longest = Some(TokenRun { indices: start..index + 1, kind: TokenKind::Term(term) });
        }
        key.push(' ');
    }
    longest
}
