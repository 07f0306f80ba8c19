//! One mail's body: where its message ends and its diff starts, and whether it is whole.

use std::collections::HashSet;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use regex::bytes::{Captures, Regex};

use super::diff::{self, FileDiff};
use super::header::{self, Header};
use super::pattern::{SEPARATOR, regex};

pub struct Patch<'a> {
    pub header: Header,
    /// The message after its subject.
    body: &'a [u8],
    pub files: Vec<FileDiff<'a>>,
    /// The message if this is really an empty commit that quotes a diff.
    body_with_diff: &'a [u8],
    /// Why this reading can't be trusted unless it rebuilds the commit's id.
    pub doubt: Option<&'static str>,
}

/// One way to fill in what a mail leaves unsaid about its commit.
pub struct Reading {
    pub author: BString,
    pub committer: BString,
    pub message: BString,
    /// Worth a search for its time.
    pub is_likely: bool,
}

/// The end of a diffstat, and the start of the diff that follows it.
static DIFFSTAT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?m)^ ([0-9]+) files? changed(?:, ([0-9]+) insertions?\(\+\))?(?:, ([0-9]+) deletions?\(-\))?\n(?: .*\n)*\ndiff --git ",
    )
});
static TRACE_OF_DIFF: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^(?:diff --git |@@ -| [0-9]+ files? changed)"));
const DIFF: &str = "diff --git ";

impl<'a> Patch<'a> {
    pub fn parse(header: Header, body: &'a [u8]) -> Result<Self, String> {
        let (text, is_signed) = without_trailers(body);
        let mut patch =
            Self { header, body: text, files: Vec::new(), body_with_diff: text, doubt: None };
        let diffstats: Vec<Captures> = DIFFSTAT.captures_iter(text).collect();
        let last = diffstats
            .last()
            .and_then(|stat| Some((stat, last_dashes(&text[..stat.get_match().start()])?)));
        if let Some((stat, dashes)) = last {
            patch.body = &text[..dashes];
            patch.files = diff::parse(&text[stat.get_match().end() - DIFF.len()..])?;
            patch.doubt = if diffstats.len() > 1 {
                Some("it holds two diffstats, so it may be two patches run together")
            } else {
                disagreement(stat, &text[dashes..stat.get_match().start()], &patch.files, is_signed)
            };
        } else if TRACE_OF_DIFF.is_match(text) {
            patch.doubt =
                Some("it has no diffstat to show where its message ends and its diff starts");
            if let Some((start, Ok(files))) =
                bare_diff_start(text).map(|start| (start, diff::parse(&text[start..])))
            {
                (patch.body, patch.files) = (&text[..start], files);
            }
        } else if !is_signed {
            patch.doubt = Some("it ends before any diff or signature, so it may have been cut");
        }
        if SEPARATOR.is_match(text) {
            patch.doubt =
                Some("it holds the start of another mail, so it may be two patches run together");
        }
        Ok(patch)
    }

    /// The likeliest reading first.
    pub fn readings(&self) -> Vec<Reading> {
        self.readings_of(self.body)
    }

    pub fn readings_as_empty_commit(&self) -> Vec<Reading> {
        self.readings_of(self.body_with_diff)
    }

    fn readings_of(&self, body: &[u8]) -> Vec<Reading> {
        let Header { person, subject, other_subject, .. } = &self.header;
        let mut people = vec![(person.clone(), person.clone(), body)];
        // `--from` moves the author into the body, and puts the sender, usually the committer, in the header.
        if let Some((line, rest)) =
            body.strip_prefix(b"From: ").and_then(|body| body.split_once_str("\n"))
            && let Some(author) = header::person(line)
        {
            let rest = rest.strip_prefix(b"\n").unwrap_or(rest);
            people.extend([(author.clone(), person.clone(), rest), (author.clone(), author, rest)]);
        }
        let mut readings = Vec::new();
        for (author, committer, body) in people {
            for subject in [Some(subject), other_subject.as_ref()].into_iter().flatten() {
                let bare = match body.trim_end_with(|c| c == '\n') {
                    b"" => subject.to_vec(),
                    body => bstr::join("\n\n", [subject.as_slice(), body]),
                };
                let ended = if bare.is_empty() { Vec::new() } else { [&bare, &b"\n"[..]].concat() };
                let is_usual = *subject == self.header.subject;
                let reading = |(message, is_likely): (Vec<u8>, bool)| Reading {
                    author: author.clone(),
                    committer: committer.clone(),
                    message: message.into(),
                    is_likely,
                };
                readings.extend([(ended, is_usual), (bare, false)].map(reading));
            }
        }
        readings
    }
}

/// Cuts off the signature and `--base`'s lines, and says whether there was a signature.
pub fn without_trailers(body: &[u8]) -> (&[u8], bool) {
    // In a diff, `-- ` would be followed by another line of the diff. In a message, Git trims its trailing space.
    static SIGNATURE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^(?:-- \n[^ +\-@\\\n]|--\n[0-9]+\.[0-9]+\.[0-9]+.*\n+\z)"));
    static BASE: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"(?m)^\nbase-commit: [0-9a-f]+\n(?:prerequisite-patch-id: [0-9a-f]+\n)*\n*\z")
    });
    let signature = SIGNATURE
        .find_iter(body)
        .last()
        .filter(|found| !body[found.start()..].contains_str("\ndiff --git "));
    let text = &body[..signature.map_or(body.len(), |found| found.start())];
    (&text[..BASE.find(text).map_or(text.len(), |found| found.start())], signature.is_some())
}

fn last_dashes(text: &[u8]) -> Option<usize> {
    text.rfind("\n---\n").map(|newline| newline + 1).or(text.starts_with(b"---\n").then_some(0))
}

/// With `--no-stat` the diff follows a blank line. Within a diff, only a binary file's data ends in one.
fn bare_diff_start(text: &[u8]) -> Option<usize> {
    let starts: Vec<usize> = text
        .find_iter(DIFF)
        .filter(|&at| at == 0 || text[..at].ends_with(b"\n\n") || &text[..at] == b"\n")
        .collect();
    let follows_binary = |at: usize| {
        text[..at]
            .rsplit_once_str(DIFF)
            .is_some_and(|(_, file)| file.contains_str("\nGIT binary patch\n"))
    };
    starts.into_iter().rfind(|&at| !follows_binary(at))
}

/// The diffstat says what the diff should hold. With no signature to mark the end, its line counts must agree too.
fn disagreement(
    stat: &Captures,
    listing: &[u8],
    files: &[FileDiff],
    is_signed: bool,
) -> Option<&'static str> {
    let number = |group| {
        stat.get(group)
            .and_then(|digits| digits.as_bytes().to_str().ok()?.parse().ok())
            .unwrap_or(0)
    };
    // A file that becomes a link is one line of the diffstat, and two diffs.
    let paths: HashSet<_> = files.iter().map(FileDiff::path).collect();
    if paths.len() != number(1) {
        return Some("its diffstat and its diff name different numbers of files");
    }
    let (added, removed) = files
        .iter()
        .map(FileDiff::line_counts)
        .fold((0, 0), |(added, removed), (more_added, more_removed)| {
            (added + more_added, removed + more_removed)
        });
    let binaries = listing.lines().filter(|line| line.ends_with(b" bytes")).count();
    let agrees = (added, removed, files.iter().filter(|file| file.is_binary()).count())
        == (number(2), number(3), binaries);
    (!is_signed && !agrees).then_some("its diff is shorter than its diffstat says")
}
