//! Spells out the characters that could control a terminal, or hide words from a reader.
//!
//! Nothing is dropped, so the reader can see that such a character was there. [`crate::visible()`] removes them instead.

/// Makes other people's text safe to show on one line of a terminal.
pub fn escape(text: &str) -> String {
    replace_controls(text, |control| control.escape_default().to_string())
}

/// Escapes `text` as [`escape`] does, but keeps its line breaks and tabs.
pub fn escape_lines(text: &str) -> String {
    replace_controls(text, |control| match control {
        '\n' | '\t' => control.to_string(),
        _ => control.escape_default().to_string(),
    })
}

/// Escapes `text`, and indents each line after the first so that it can't pass for a line of Postern's.
pub fn escape_indented(text: &str) -> String {
    escape_lines(text.trim_end()).replace('\n', "\n  ")
}

/// Escapes `text`, and puts `mark` before each line so that none can pass for a line of Postern's.
pub fn set_apart(mark: char, text: &str) -> String {
    let escaped = escape_lines(text);
    let lines: Vec<String> = escaped.split('\n').map(|line| format!("  {mark} {line}")).collect();
    lines.join("\n")
}

/// Replaces each control or invisible character by what `spell` makes of it.
pub fn replace_controls(text: &str, spell: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in text.chars() {
        let is_hidden = is_invisible(character) && !only_shapes_previous(character, previous);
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

/// Returns whether `character` is one of Unicode's default-ignorable code points, line separators or annotation marks.
///
/// They can make a line read as something that it isn't, or carry words that a model sees and a person doesn't.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
        | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}'
    )
}

/// Returns whether an invisible character only shapes the emoji or the letter before it, as Persian and Indic scripts need.
fn only_shapes_previous(character: char, previous: char) -> bool {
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
    }

    #[test]
    fn line_breaks_and_tabs_can_be_kept() {
        assert_eq!(escape_lines("a\tb\n\x07"), "a\tb\n\\u{7}");
    }

    #[test]
    fn invisible_characters_are_spelt_out() {
        assert_eq!(
            escape("a\u{e0041}\u{200b}b\u{200d}\u{fe0f}"),
            r"a\u{e0041}\u{200b}b\u{200d}\u{fe0f}"
        );
        assert_eq!(escape("⚠\u{fe0f}\u{fe0f}"), "⚠\u{fe0f}\\u{fe0f}");
    }

    #[test]
    fn characters_that_shape_what_is_seen_are_kept() {
        for text in ["❤\u{fe0f}\u{200d}🔥", "می\u{200c}شود"] {
            assert_eq!(escape(text), text);
        }
    }
}
