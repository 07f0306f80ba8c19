//! Comparing words as people type them.

use unicode_normalization::UnicodeNormalization;

/// `text` in lower case, without accents, and with full-width letters and digits as plain ones.
pub fn folded(text: &str) -> String {
    let is_accent = |it: &char| ('\u{300}'..='\u{36f}').contains(it);
    text.nfkd().filter(|it| !is_accent(it)).nfc().collect::<String>().to_lowercase()
}

/// The folded words of `text`.
pub fn words(text: &str) -> Vec<String> {
    let text = folded(text);
    text.split(|it: char| !it.is_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(From::from)
        .collect()
}
