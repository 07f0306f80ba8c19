//! All printing. Results go to stdout and everything else to stderr; colour is dropped where it isn't wanted.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::error::{Context, Result};

pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default().bold();
pub const BOLD: Style = Style::new().bold();

/// Prints a result and a newline. A reader that has gone away is not an error.
pub fn print(text: impl Display) -> Result<()> {
    to_stdout(|stdout| writeln!(stdout, "{text}"))
}

fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(anstream::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Prints one JSON value on one line. Controls that JSON would leave bare are spelt out too.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    struct Spelt;
    impl serde_json::ser::Formatter for Spelt {
        fn write_string_fragment<W: Write + ?Sized>(
            &mut self,
            out: &mut W,
            text: &str,
        ) -> io::Result<()> {
            out.write_all(
                replace_controls(text, |it| format!("\\u{:04x}", u32::from(it))).as_bytes(),
            )
        }
    }
    // Written as it is encoded, since a report can run to tens of megabytes.
    to_stdout(|stdout| {
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut *stdout, Spelt))?;
        writeln!(stdout)
    })
}

/// Prints a line on stderr, which leaves nowhere to report a failure.
pub fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

pub fn warn(text: impl Display) {
    note(format_args!("{WARNING}warning:{WARNING:#} {}", escape_lines(&text.to_string())));
}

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

fn replace_controls(text: &str, spell: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        // Direction overrides can make a line read as something that it isn't.
        if character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            safe.push_str(&spell(character));
        } else {
            safe.push(character);
        }
    }
    safe
}

/// A command line of the owner's own, such as their pager, to be run by the shell.
#[expect(
    clippy::disallowed_methods,
    reason = "this is not Git, and holds nothing that an agent wrote"
)]
pub fn shell(line: &str) -> std::process::Command {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
    let mut command = std::process::Command::new(shell);
    command.args([flag, line]);
    command
}

/// A word as it must be typed into a shell.
pub fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+@:,=%".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", escape(word).replace('\'', r"'\''")) }
}

/// The candidate that `typed` most resembles, if any is close enough to suggest.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = candidates
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    scored
        .filter(|(score, _)| *score > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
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
    fn only_a_close_name_is_suggested() {
        assert_eq!(nearest("substract", ["add", "subtract"]), Some("subtract"));
        assert_eq!(nearest("xyz", ["add", "subtract"]), None);
    }
}
