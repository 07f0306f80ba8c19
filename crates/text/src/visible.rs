//! Other people's text, without the characters that a model or a terminal would act on and a reader can't see.

use crate::escaping::is_invisible;

/// Returns `text` as a person sees it. Everything visible, and every line break and tab, is unchanged.
pub fn visible(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for character in text.chars() {
        let keep = match character {
            '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => true,
            // Emoji and several scripts need these, but only right after a character to shape.
            '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' => {
                kept.chars().next_back().is_some_and(|last| can_shape(character, last))
            }
            _ => !character.is_control() && !is_invisible(character),
        };
        if keep {
            kept.push(character);
        }
    }
    kept
}

/// Returns whether `shaper` can change how `last` looks. A longer run of them could only carry a hidden message.
fn can_shape(shaper: char, last: char) -> bool {
    match last {
        '\u{fe0f}' => shaper == '\u{200d}',
        '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0e}' => false,
        _ => !last.is_ascii(),
    }
}

/// Returns the visible part of `text` on one line, cut with an ellipsis after `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut line = visible(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(limit) {
        line.truncate(line[..end].trim_end().len());
        line.push('…');
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_emoji_and_joined_scripts_are_unchanged() {
        for text in [
            "line\u{2028}paragraph\u{2029}",
            "Promise<string> if a<b &amp;\r\n\tc",
            "👩\u{200d}💻 🏳\u{fe0f}\u{200d}🌈",
            "می\u{200c}روم",
        ] {
            assert_eq!(visible(text), text);
        }
    }

    #[test]
    fn hidden_characters_are_removed() {
        let tags = '\u{e0020}'..='\u{e007f}';
        let directions = ('\u{202a}'..='\u{202e}').chain('\u{2066}'..='\u{2069}');
        for hidden in tags.chain(directions).chain("\u{200b}\u{200d}\u{feff}\x1b\u{9b}".chars()) {
            assert_eq!(visible(&format!("a{hidden}b")), "ab", "{hidden:?}");
        }
    }

    #[test]
    fn a_run_of_shapers_cannot_carry_a_message() {
        assert_eq!(visible("é\u{fe01}\u{fe02}\u{200c}\u{200d}"), "é\u{fe01}");
    }

    #[test]
    fn an_excerpt_is_one_line_cut_between_characters() {
        assert_eq!(excerpt(" один\r\n два три", 9), "один два…");
        assert_eq!(excerpt("whole", 5), "whole");
    }
}
