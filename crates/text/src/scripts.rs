//! Telling writing systems apart.

/// Returns whether `character` is kana or Chinese, which are written with no space between words. Punctuation is not.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '々' | '〇' | 'ぁ'..='ヺ' | 'ー' | '\u{3400}'..='\u{9fff}')
}
