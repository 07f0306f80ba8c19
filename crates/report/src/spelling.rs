//! Comparing words as people type them.

use unicode_normalization::UnicodeNormalization;

/// Whether two names differ only in case, or in how an accent is encoded.
pub fn same_name(one: &str, other: &str) -> bool {
    one.nfc().flat_map(char::to_lowercase).eq(other.nfc().flat_map(char::to_lowercase))
}

/// Returns `text` in lower case, without accents, and with full-width letters and digits as plain ones.
pub fn folded(text: &str) -> String {
    let unaccented: String = text.nfkd().filter(|&character| !is_accent(character)).nfc().collect();
    unaccented.to_lowercase()
}

fn is_accent(character: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&character)
}
