//! Spelling out the characters that could control a terminal, or hide words from a reader.

/// Makes other people's text safe to show on one line of a terminal.
pub fn escape(text: &str) -> String {
    replace_controls(text, |control| control.escape_default().to_string())
}

/// As [`escape`], but line breaks and tabs stay.
pub fn escape_lines(text: &str) -> String {
    replace_controls(text, |control| match control {
        '\n' | '\t' => control.to_string(),
        _ => control.escape_default().to_string(),
    })
}

/// As [`escape_lines`], with each line after the first indented so that it can't pass for a line of Postern's.
pub fn escape_indented(text: &str) -> String {
    escape_lines(text.trim_end()).replace('\n', "\n  ")
}

/// Anyone's words, with a mark before each line so that none can pass for a line of Postern's.
pub fn set_apart(mark: char, text: &str) -> String {
    escape_lines(text)
        .split('\n')
        .map(|line| format!("  {mark} {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Puts `spell` of each control or invisible character in its place.
pub fn replace_controls(text: &str, spell: impl Fn(char) -> String) -> String {
    let (mut safe, mut previous) = (String::with_capacity(text.len()), ' ');
    for character in text.chars() {
        let is_hidden = is_invisible(character) && !shapes(character, previous);
        if character.is_control() || is_hidden {
            safe.push_str(&spell(character));
            previous = ' ';
        } else {
            safe.push(character);
            previous = character;
        }
    }
    safe
}

/// Unicode's default-ignorable code points, with its line separators and annotation marks. They can make a line read as
/// something that it isn't, or carry words that a model sees and a person doesn't.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
        | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}'
    )
}

/// Whether an invisible character only shapes the emoji or the letter before it, as Persian and Indic scripts need.
fn shapes(character: char, previous: char) -> bool {
    let is_visible = !previous.is_ascii() && !is_invisible(previous);
    match character {
        '\u{fe0e}' | '\u{fe0f}' | '\u{200c}' => is_visible,
        '\u{200d}' => is_visible || previous == '\u{fe0f}',
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_direction_overrides_are_spelt_out() {
        assert_eq!(escape("é\x1b[2J\r\n\u{9b}\u{202e}"), r"é\u{1b}[2J\r\n\u{9b}\u{202e}");
        assert_eq!(escape_lines("a\tb\n\x07"), "a\tb\n\\u{7}");
    }

    #[test]
    fn invisible_characters_are_spelt_out_unless_they_shape_what_is_seen() {
        assert_eq!(
            escape("a\u{e0041}\u{200b}b\u{200d}\u{fe0f}"),
            r"a\u{e0041}\u{200b}b\u{200d}\u{fe0f}"
        );
        assert_eq!(escape("⚠\u{fe0f}\u{fe0f}"), "⚠\u{fe0f}\\u{fe0f}");
        for text in ["❤\u{fe0f}\u{200d}🔥", "می\u{200c}شود"] {
            assert_eq!(escape(text), text);
        }
    }
}
