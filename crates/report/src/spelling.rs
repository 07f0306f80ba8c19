//! Comparing words as people type them.

use unicode_normalization::UnicodeNormalization;

/// `text` in lower case, without accents, and with full-width letters and digits as plain ones.
pub fn folded(text: &str) -> String {
    let is_accent = |it: &char| ('\u{300}'..='\u{36f}').contains(it);
    text.nfkd().filter(|it| !is_accent(it)).nfc().collect::<String>().to_lowercase()
}
