//! Which parts of a text are shown as code.

use std::ops::Range;

/// A stretch of text that is all code or all prose.
pub struct Run {
    pub text: String,
    pub is_code: bool,
}

/// Splits `text` at its backticks, as both trackers do with a title. If those don't pair up, all of it is prose.
pub fn split_at_backticks(text: &str) -> Vec<Run> {
    let has_unpaired_backtick = text.matches('`').count() % 2 == 1;
    let mut runs = Vec::new();
    for (index, piece) in text.split('`').enumerate() {
        let is_code = index % 2 == 1;
        let is_malformed_code = is_code && (piece.is_empty() || piece.trim() != piece);
        if has_unpaired_backtick || is_malformed_code {
            return vec![Run { text: text.to_owned(), is_code: false }];
        }
        runs.push(Run { text: piece.to_owned(), is_code });
    }
    runs
}

/// Splits `text` into prose and code. The code is what was between backticks, and each word that `needs_code`.
///
/// Runs of code never touch, since two backticks in a row would mean something else, and they hold no backtick.
pub fn split_code(text: &str, needs_code: impl Fn(&str) -> bool) -> Vec<Run> {
    let mut runs = Vec::new();
    for part in split_at_backticks(text) {
        for word in part.text.split_inclusive(ends_word) {
            let core = without_punctuation(word);
            let is_core_code = needs_code(&word[core.clone()]);
            for (index, character) in word.char_indices() {
                let is_code = part.is_code || (is_core_code && core.contains(&index));
                push_character(&mut runs, character, is_code && character != '`');
            }
        }
    }
    runs
}

fn push_character(runs: &mut Vec<Run>, character: char, is_code: bool) {
    match runs.last_mut() {
        Some(run) if run.is_code == is_code => run.text.push(character),
        _ => runs.push(Run { text: character.to_string(), is_code }),
    }
}

/// Finds the bytes of `word` that are inside its brackets, quotes and closing punctuation.
fn without_punctuation(word: &str) -> Range<usize> {
    let rest = word.trim_start_matches(['(', '"', '“']);
    let start = word.len() - rest.len();
    let core = rest.trim_end_matches(ends_word).trim_end_matches([')', '"', '”', ',', '.', ';']);
    start..start + core.len()
}

/// Whether a character between `before` and `after` is inside a word, as in `snake_case`. There it starts no emphasis.
pub fn is_inside_word(before: &str, after: &str) -> bool {
    before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
}

/// Chinese and Japanese put no space around a name or a number. Their punctuation and symbols end one too, so this is wider
/// than [`postern_text::is_unspaced`].
fn ends_word(character: char) -> bool {
    matches!(character, ' ' | '\u{3001}'..='\u{9fff}' | '\u{ff01}'..='\u{ff1f}')
}
