//! Telling writing systems apart.

/// Whether it is kana or a Chinese character, which are written with no space between words. Punctuation doesn't count.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '々' | '〇' | 'ぁ'..='ヺ' | 'ー' | '\u{3400}'..='\u{9fff}')
}
