//! JSON that is safe to show on a terminal.

use std::io::{self, Write};

use postern_text::replace_controls;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Writes one line of JSON, in which the controls and invisible characters that JSON would leave bare are escaped too.
pub fn write_line(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, EscapingFormatter))?;
    writeln!(output)
}

struct EscapingFormatter;

impl Formatter for EscapingFormatter {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        output: &mut W,
        text: &str,
    ) -> io::Result<()> {
        output.write_all(replace_controls(text, escape_character).as_bytes())
    }
}

fn escape_character(character: char) -> String {
    let mut buffer = [0; 2];
    let units = character.encode_utf16(&mut buffer);
    units.iter().map(|unit| format!("\\u{unit:04x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invisible_characters_are_escaped_and_mean_the_same() {
        let text = "a\u{e0041}\u{202e}";
        let mut line = Vec::new();
        write_line(&mut line, &text).unwrap();
        assert_eq!(line, b"\"a\\udb40\\udc41\\u202e\"\n");
        assert_eq!(serde_json::from_slice::<String>(&line).unwrap(), text);
    }
}
