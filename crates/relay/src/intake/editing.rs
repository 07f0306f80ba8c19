//! One change to a file's bytes, from text that a model typed.
//!
//! A model retypes no CR and no byte order mark, so the file's own are kept. No encoding is guessed: in a file that isn't
//! UTF-8, an edit is made only if every other byte keeps its meaning.

use bstr::ByteSlice;
use postern_git::lfs::Pointer;
use serde::Serialize;

const BOM: &str = "\u{feff}";
const REPLACE_IT: &str = "to replace it with a UTF-8 file, delete it first in the same call";

#[derive(Serialize)]
pub enum Edit {
    Write(String),
    Replace {
        old: String,
        new: String,
    },
    Delete,
    /// Only its mode or its line ends change.
    Keep,
}

#[derive(Clone, Copy, Serialize)]
pub enum LineEnds {
    Lf,
    Crlf,
}

/// How the line ends in a change's text are taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// They become the file's.
    AsModelsType,
    Literal,
}

/// Why an edit can't be made, and what to do.
type Refusal = (&'static str, &'static str);

pub fn apply(
    edit: &Edit,
    content: Vec<u8>,
    line_ends: Option<LineEnds>,
    reading: Reading,
) -> Result<Vec<u8>, Refusal> {
    let is_wide = [&b"\xff\xfe"[..], b"\xfe\xff", b"\0\0\xfe\xff"]
        .iter()
        .any(|mark| content.starts_with(mark));
    let edited = match edit {
        Edit::Keep | Edit::Delete if line_ends.is_none() => content,
        _ if is_wide => {
            return Err(("it is UTF-16 or UTF-32, which an edit would garble", REPLACE_IT));
        }
        Edit::Write(text) => write(&content, text, reading)?,
        _ if Pointer::parse(&content).is_some() => {
            return Err((
                "it is in Git LFS, so what was read is only its pointer",
                "write the whole file, or change it in a clone",
            ));
        }
        Edit::Replace { old, new } => replace(&content, old, new, reading)?,
        Edit::Keep | Edit::Delete => content,
    };
    match line_ends {
        None => Ok(edited),
        Some(_) if edited.contains(&0) => {
            Err(("it is binary, so it has no line ends to change", "leave them out"))
        }
        Some(line_ends) => Ok(with(line_ends, &edited)),
    }
}

fn with(line_ends: LineEnds, text: &[u8]) -> Vec<u8> {
    let plain = text.replace("\r\n", "\n");
    match line_ends {
        LineEnds::Lf => plain,
        LineEnds::Crlf => plain.replace("\n", "\r\n"),
    }
}

/// Where most of the lines of `around` end in CRLF, so do those of the result.
fn with_line_ends_of(around: &[u8], text: &str, reading: Reading) -> Vec<u8> {
    let is_crlf = around.find_iter("\r\n").count() * 2 > around.find_iter("\n").count();
    if is_crlf && reading == Reading::AsModelsType {
        with(LineEnds::Crlf, text.as_bytes())
    } else {
        text.into()
    }
}

fn write(content: &[u8], text: &str, reading: Reading) -> Result<Vec<u8>, Refusal> {
    if !content.is_utf8() && !text.is_ascii() {
        return Err((
            "it is not UTF-8, so writing it whole would change its encoding or lose what was read as U+FFFD",
            "replace pieces of it that are ASCII; or, to make it a UTF-8 file, delete it first in the same call",
        ));
    }
    let loses_mark =
        content.starts_with(BOM.as_bytes()) && !text.starts_with(BOM) && !text.is_empty();
    Ok([if loses_mark { BOM.as_bytes() } else { b"" }, &with_line_ends_of(content, text, reading)]
        .concat())
}

fn replace(content: &[u8], old: &str, new: &str, reading: Reading) -> Result<Vec<u8>, Refusal> {
    let is_utf8 = content.is_utf8();
    let is_all_ascii = old.is_ascii() && new.is_ascii();
    if !is_utf8 && !is_all_ascii {
        return Err((
            "it is not UTF-8, and its encoding isn't known, so only ASCII can be replaced or put in",
            "choose old and new text with no other character, U+FFFD included, or make this change in a clone",
        ));
    }
    // The mark goes only if that is all that the change does.
    let old = old
        .strip_prefix(BOM)
        .filter(|rest| *rest != new && !new.starts_with(BOM) && !rest.is_empty())
        .unwrap_or(old);
    let adapted = with_line_ends_of(content, old, Reading::AsModelsType);
    let crlf = with(LineEnds::Crlf, old.as_bytes());
    let spellings = [&adapted, old.as_bytes(), &crlf];
    let found = if old.is_empty() {
        None
    } else {
        spellings.into_iter().find_map(|old| Some((content.find(old)?, old)))
    };
    let Some((at, found)) = found else {
        return Err((
            "the old text is not in the file",
            "copy it exactly as it was read, white space included",
        ));
    };
    let before = &content[..at];
    let after = &content[at + found.len()..];
    if content[at + 1..].contains_str(found) {
        return Err((
            "the old text is in the file more than once",
            "add lines around it until it is unique",
        ));
    }
    // In Shift JIS, GBK and Big5 the second byte of a character can look like ASCII, and in UTF-16 either can.
    let may_be_second_byte =
        !is_utf8 && before.last().is_some_and(|byte| !byte.is_ascii()) && found[0] >= b'0';
    if may_be_second_byte
        || (found.len() == 1 && (before.ends_with(b"\0") || after.starts_with(b"\0")))
    {
        return Err((
            "the old text may begin inside a character of the file's encoding",
            "begin it a character later, or make this change in a clone",
        ));
    }
    // Old text that was typed with no CR asks for no change of line ends.
    let reading = if old.contains('\r') { reading } else { Reading::AsModelsType };
    let around = if found.contains(&b'\n') { found } else { content };
    Ok([before, &with_line_ends_of(around, new, reading), after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(content: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Refusal> {
        super::replace(content, old, new, Reading::AsModelsType)
    }

    #[test]
    fn replacement_takes_the_line_ends_around_it() {
        assert_eq!(
            replace(b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz").unwrap(),
            b"x\r\ny\r\nz\r\nc\r\n"
        );
        assert_eq!(replace(b"a\r\nb\r\n", "a", "x\ny").unwrap(), b"x\r\ny\r\nb\r\n");
        assert_eq!(replace(b"a\nb\nc\r\nd\n", "c\nd", "x\ny").unwrap(), b"a\nb\nx\r\ny\n");
    }

    #[test]
    fn overlapping_absent_and_empty_matches_are_errors() {
        for old in ["aa", "b", ""] {
            assert!(replace(b"aaa", old, "x").is_err(), "{old:?}");
        }
    }

    #[test]
    fn byte_order_mark_goes_only_when_that_is_the_change() {
        let marked = "\u{feff}a b".as_bytes();
        assert_eq!(replace(marked, "\u{feff}a", "x").unwrap(), "\u{feff}x b".as_bytes());
        assert_eq!(replace(marked, "\u{feff}a", "\u{feff}x").unwrap(), "\u{feff}x b".as_bytes());
        assert_eq!(replace(marked, "\u{feff}a", "a").unwrap(), b"a b");
    }

    #[test]
    fn second_byte_of_a_character_is_never_taken_for_ascii() {
        let shift_jis = b"\x95\\n = 1";
        assert!(replace(shift_jis, "\\n", "x").is_err());
        assert_eq!(replace(shift_jis, " = 1", " = 2").unwrap(), b"\x95\\n = 2");
        assert!(replace(b"a\0b\0", "b", "cd").is_err());
    }
}
