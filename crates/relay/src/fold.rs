//! Comparing names as a file system may.

use unicode_normalization::UnicodeNormalization;

/// A path as the most forgiving file system sees it: without regard to case, composition, the code points that HFS+
/// ignores, or what Windows drops from a name.
pub fn fold(path: &str) -> String {
    let is_ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = |name: &str| {
        let name = name.split("::$").next().unwrap_or(name).trim_end_matches(['.', ' ']);
        if name.is_ascii() {
            return name.to_ascii_lowercase();
        }
        name.chars()
            .filter(|c| !is_ignored(c))
            .flat_map(char::to_uppercase)
            .flat_map(char::to_lowercase)
            .nfc()
            .collect::<String>()
    };
    path.split(['/', '\\']).map(name).collect::<Vec<_>>().join("/")
}
