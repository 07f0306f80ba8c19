//! Reads one line of text as tokens: the items that it names, its figures, and the words that the check knows.
//!
//! This knows nothing of what the tools returned. It reads an answer and an issue's text alike.

pub mod address;
mod numerals;
pub mod quantity;
mod split;
pub mod token;
mod unit;
pub mod vocabulary;

use postern_report::Language;

use token::{Kind, Reference, Token, join};

/// `language` says which words are numbers, beside the English ones: "once" is 11 only in Spanish.
pub fn tokens(line: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens = split::split(line);
    for language in [language, Language::default()] {
        tokens = numerals::join_words(line, &tokens, language);
    }
    let mut tokens = join_terms(line, &tokens);
    numerals::settle(line, &mut tokens);
    tokens
}

/// The items that `text` names by number, each with any repository that it gives.
pub fn references(text: &str) -> impl Iterator<Item = (Option<&str>, u64)> {
    tokens(text, Language::default()).into_iter().filter_map(|token| match token.kind {
        Kind::Item(Reference::Number { repo, number }) => Some((repo, number)),
        _ => None,
    })
}

/// On one line, with no control characters.
pub fn plain(text: &str) -> String {
    postern_text::visible(text).replace(['\n', '\r', '\t'], " ")
}

/// Makes a token of each phrase of the vocabulary, taking the longest.
fn join_terms<'a>(line: &'a str, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < tokens.len() {
        let (mut key, mut longest) = (String::new(), None);
        for (at, token) in tokens.iter().enumerate().skip(start) {
            if !token.is_word() && !token.is_unspaced() {
                break;
            }
            key += &vocabulary::key(token.text);
            let Some(term) = vocabulary::term(&key) else { break };
            if !term.meanings.is_empty() {
                longest = Some((start..at + 1, Kind::Term(term)));
            }
            key.push(' ');
        }
        start = longest.as_ref().map_or(start + 1, |(run, _)| run.end);
        runs.extend(longest);
    }
    join(line, tokens, runs)
}
