//! Finding the lines of a file that match a query, in bounded time and memory.
//!
//! One call of the regex engine can't be interrupted, and at worst takes a step for each byte of its input and each
//! position in its pattern. So the pattern's positions are counted, and they limit the size of each input.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use super::posix;
use crate::error::{Code, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_POSITIONS: u64 = 5000;
/// A class such as `\w` covers every script, and takes about 50 KB each time that it is written out.
const MAX_COMPILED_SIZE: usize = 32 << 20;
/// A pattern that compiles to more than this is large. Compiling takes about three times the memory of its result.
const MAX_USUAL_COMPILED_SIZE: usize = 1 << 20;
/// For one call of the engine. It is a few seconds' work.
const MAX_STEPS: u64 = 500_000_000;
const MAX_LINE_LENGTH: u64 = 128 << 20;
/// A file is searched in pieces of this size, each extended to the end of a line.
const PIECE: u64 = 64 << 10;

/// Large patterns are searched for one at a time, so that their memory doesn't add up.
static LARGE_SEARCH: Mutex<()> = Mutex::new(());

pub struct Query {
    pub text: String,
    pub is_regex: bool,
    pub ignore_case: bool,
}

/// One search.
pub struct Matcher {
    regex: Regex,
    longest_line: u64,
    deadline: Instant,
    _large_search: Option<MutexGuard<'static, ()>>,
}

pub struct Line<'a> {
    /// It counts from 1.
    pub number: u64,
    pub text: &'a [u8],
    /// Where in `text` the first match starts.
    pub match_start: usize,
}

impl Matcher {
    pub fn new(query: &Query) -> Result<Self> {
        if !(1..=1000).contains(&query.text.len()) || query.text.contains(['\0', '\n']) {
            return Err(Code::InvalidInput
                .error("the query must be one line of up to 1,000 bytes", "search for less"));
        }
        let (pattern, positions) = match query.is_regex {
            true => read_pattern(&query.text)?,
            false => (regex::escape(&query.text), 1),
        };
        let mut builder = RegexBuilder::new(&pattern);
        let deadline = Instant::now() + TIMEOUT;
        builder.case_insensitive(query.ignore_case).multi_line(true);
        let (regex, _large_search) = match builder.size_limit(MAX_USUAL_COMPILED_SIZE).build() {
            Ok(regex) => (regex, None),
            Err(_) => {
                let alone = LARGE_SEARCH.lock().unwrap_or_else(PoisonError::into_inner);
                builder.size_limit(MAX_COMPILED_SIZE);
                // glibc keeps what a thread has freed for that thread, or for a new one once it has ended.
                let compiled = thread::scope(|scope| scope.spawn(|| builder.build()).join());
                let regex = compiled.unwrap_or_else(|cause| panic::resume_unwind(cause));
                (regex.map_err(|_| too_costly())?, Some(alone))
            }
        };
        let longest_line = MAX_LINE_LENGTH.min(MAX_STEPS / positions.max(1));
        Ok(Self { regex, longest_line, deadline, _large_search })
    }

    /// Threads that used the same matcher would contend for the engine's scratch space.
    pub fn for_another_thread(&self) -> Self {
        Self { regex: self.regex.clone(), _large_search: None, ..*self }
    }

    /// Gives `visit` each line that matches, until it breaks. As for Git, a file with a NUL near its start has none.
    pub fn search(
        &self,
        path: &[u8],
        file: &mut dyn BufRead,
        mut visit: impl FnMut(Line) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut piece = Vec::new();
        let mut lines_before = 0;
        while file.take(PIECE).read_to_end(&mut piece)? > 0 {
            self.check_time()?;
            if lines_before == 0 && piece[..piece.len().min(8000)].contains(&0) {
                break;
            }
            if file.take(self.longest_line).read_until(b'\n', &mut piece)? as u64
                == self.longest_line
            {
                let message = format!(
                    "{:.200} has a line that is too long for this query",
                    path.to_str_lossy()
                );
                return Err(Code::TooLarge
                    .error(message, "search under a path without it, or for plain text"));
            }
            // A match in the whole piece may run over the end of a line, so each line is then tried by itself.
            let lines = if self.regex.is_match(&piece) { &piece[..] } else { &[] };
            for (number, text) in (lines_before + 1..).zip(lines.lines_with_terminator()) {
                self.check_time()?;
                let text = text.strip_suffix(b"\n").unwrap_or(text);
                if let Some(found) = self.regex.find(text)
                    && visit(Line { number, text, match_start: found.start() }).is_break()
                {
                    return Ok(());
                }
            }
            if file.fill_buf()?.is_empty() {
                break;
            }
            lines_before += piece.find_iter("\n").count() as u64;
            piece.clear();
        }
        Ok(())
    }

    fn check_time(&self) -> Result<()> {
        if Instant::now() < self.deadline {
            return Ok(());
        }
        let message = format!("the search was stopped after {} seconds", TIMEOUT.as_secs());
        Err(Code::TooLarge.error(message, "search under one path, or use a simpler pattern"))
    }
}

/// The pattern in the engine's syntax, and its number of positions.
fn read_pattern(text: &str) -> Result<(String, u64)> {
    let invalid = |why: String| {
        let message = format!("the query is not a regular expression: {why}");
        Code::InvalidInput
            .error(message, "use POSIX extended syntax, or search for it as plain text")
    };
    let pattern = posix::translate(text).map_err(|why| invalid(why.to_owned()))?;
    let parsed = regex_syntax::parse(&pattern).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => invalid(error.kind().to_string()),
        regex_syntax::Error::Translate(error) => invalid(error.kind().to_string()),
        other => invalid(other.to_string()),
    })?;
    match positions(&parsed) {
        count @ ..=MAX_POSITIONS => Ok((pattern, count)),
        _ => Err(too_costly()),
    }
}

/// How many characters and anchors the pattern would have, with each counted repetition written out.
fn positions(pattern: &Hir) -> u64 {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.len() as u64,
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min).max(1);
            positions(&repetition.sub).saturating_mul(copies.into())
        }
        kind => kind.subs().iter().map(positions).fold(0, u64::saturating_add).max(1),
    }
}

fn too_costly() -> Error {
    Code::TooLarge.error(
        "the pattern is too large once its repetitions are written out",
        "use smaller counts in {}, or * in their place",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(pattern: &str, text: &str) -> Result<Vec<u64>, Code> {
        let query = Query { text: pattern.to_owned(), is_regex: true, ignore_case: false };
        let mut found = Vec::new();
        let searched = Matcher::new(&query).and_then(|matcher| {
            matcher.search(b"file", &mut text.as_bytes(), |line| {
                found.push(line.number);
                ControlFlow::Continue(())
            })
        });
        match searched {
            Ok(()) => Ok(found),
            Err(Error::Problem(problem)) => Err(problem.code),
            Err(error) => panic!("{error}"),
        }
    }

    #[test]
    fn digits_have_their_usual_escape() {
        for pattern in [r"= \d+$", r"= [\d.]+$", r"^\D+[[:digit:]]{4}"] {
            assert_eq!(search(pattern, "port = 8080\nport = d\n"), Ok(vec![1]), "{pattern}");
        }
    }

    #[test]
    fn a_line_ends_before_its_carriage_return() {
        assert_eq!(search(";$", "a;\r\nb; c\r\nd;"), Ok(vec![1, 3]));
        assert_eq!(search("^$", "a\r\n\r\nb\n"), Ok(vec![2]));
    }

    #[test]
    fn no_match_runs_over_the_end_of_a_line() {
        assert_eq!(search(r"a\s*[^x]b", "a\nb\na b\n"), Ok(vec![3]));
    }

    #[test]
    fn lines_keep_their_numbers_across_pieces() {
        let text = format!("{0}needle\n{0}needle", "some other line\n".repeat(10_000));
        assert_eq!(search("needle", &text), Ok(vec![10_001, 20_002]));
    }

    #[test]
    fn a_costly_pattern_is_refused_before_any_search() {
        for pattern in [".{0,32000}x", "((a{100}){100}){100}", r"\w{2000}"] {
            assert_eq!(search(pattern, ""), Err(Code::TooLarge), "{pattern}");
        }
    }

    #[test]
    fn a_word_of_a_few_hundred_letters_can_be_asked_for() {
        assert_eq!(search(r"^\w{20,500}$", &format!("short\n{}", "é".repeat(300))), Ok(vec![2]));
    }

    #[test]
    fn a_large_pattern_keeps_out_other_large_ones_and_no_usual_one() {
        let query = Query { text: r"\w{100}".to_owned(), is_regex: true, ignore_case: false };
        let _large = Matcher::new(&query).unwrap();
        assert!(LARGE_SEARCH.try_lock().is_err());
        assert_eq!(search(r"\w+ \w{2,8}\(", "fn price()"), Ok(vec![1]));
    }

    #[test]
    fn the_longest_line_depends_on_the_pattern() {
        let line = "a".repeat(1 << 20);
        assert_eq!(search("a{0,4000}x", &line), Err(Code::TooLarge));
        assert_eq!(search("a{0,40}x", &line), Ok(Vec::new()));
    }

    #[test]
    fn what_cannot_be_searched_for_is_an_error_and_never_an_empty_answer() {
        for pattern in ["(", "[a", r"a\", r"(a)\1", "[[:word:]]", "[z-a]", "a(?=b)"] {
            assert_eq!(search(pattern, "a"), Err(Code::InvalidInput), "{pattern}");
        }
    }

    #[test]
    fn a_search_stops_at_its_deadline() {
        let query = Query { text: "a".to_owned(), is_regex: false, ignore_case: false };
        let late = Matcher { deadline: Instant::now(), ..Matcher::new(&query).unwrap() };
        let error =
            late.search(b"file", &mut &b"binary\0"[..], |_| ControlFlow::Break(())).unwrap_err();
        assert_eq!(error.to_string(), "the search was stopped after 20 seconds");
    }
}
