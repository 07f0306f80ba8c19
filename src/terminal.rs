//! All printing. Results go to stdout and everything else to stderr; colour is dropped where it isn't wanted.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice, StripStream};
use anstyle::{AnsiColor, Style};
use postern_app::error::{Context, Error, Origin, Result};
use postern_text::{escape_indented, escape_lines};
use serde::Serialize;

use crate::{hints, mcp_hints};

pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();
pub const BOLD: Style = Style::new().bold();

/// Prints a result and a newline. A reader that has gone away is not an error.
pub fn print(text: impl Display) -> Result<()> {
    to_stdout(|stdout| writeln!(stdout, "{text}"))
}

/// Prints somebody else's text as lines, with control characters spelt out.
pub fn print_text(text: &str) -> Result<()> {
    print(escape_lines(text.replace("\r\n", "\n").trim_end_matches('\n')))
}

fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(lock_stdout());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

fn lock_stdout() -> Box<dyn Write> {
    if AutoStream::choice(&io::stdout()) != ColorChoice::Never {
        return Box::new(anstream::stdout().lock());
    }
    // Dropping colour cuts the text into pieces. Without a buffer behind that, each line would cost a system call.
    let buffered: Box<dyn Write> = Box::new(BufWriter::new(io::stdout().lock()));
    Box::new(StripStream::new(buffered))
}

/// Prints one JSON value on one line. It is written as it is encoded, since a report can run to tens of megabytes.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    to_stdout(|stdout| postern_app::json::write_line(stdout, value))
}

/// Prints a line on stderr, which leaves nowhere to report a failure.
pub fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

/// As [`note`], with no newline added.
pub fn note_part(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

/// Whether the owner is there to be asked.
pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question to which any answer but yes means no.
pub fn confirm(question: &str) -> bool {
    note_part(&format!("{question} [y/N] "));
    let answer = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

pub fn warn(text: impl Display) {
    note(format_args!("{WARNING}warning:{WARNING:#} {}", escape_lines(&text.to_string())));
}

/// Prints the error that ended a command.
pub fn report(error: &Error) {
    note_error(format_args!("{ERROR}error:{ERROR:#}"), error);
}

/// Prints an error that the command goes on in spite of.
pub fn report_as_warning(error: &Error) {
    note_error(format_args!("{WARNING}warning:{WARNING:#}"), error);
}

/// Any part of an error may quote other people's text, so control characters are escaped.
fn note_error(label: impl Display, error: &Error) {
    note(format_args!("{label} {}", escape_indented(&error.message)));
    for cause in &error.causes {
        note(format_args!("  {}", escape_indented(cause)));
    }
    if let Some(hint) = hint_for(error) {
        note(format_args!("{HINT}hint:{HINT:#} {}", escape_indented(&hint)));
    }
}

pub fn hint_for(error: &Error) -> Option<String> {
    if error.hint.is_some() {
        return error.hint.clone();
    }
    match error.origin.as_deref()? {
        Origin::Relay(origin) => origin.next_step(hints::word),
        Origin::Probe(origin) => Some(mcp_hints::hint(origin)),
    }
}
