//! One file's diff: its extended header, and applying it to exactly the content that it was made from.

use bstr::{BStr, BString, ByteSlice};
use diffy::Line;
use gix_object::tree::EntryKind;

use super::binary;
use crate::entry::Entry;
use crate::names::Id;
use crate::pack::PackFault;

/// A file before or after. A pure rename says nothing of its mode or content.
#[derive(Clone)]
pub struct Side {
    pub path: BString,
    pub kind: Option<EntryKind>,
    /// The start of its id, in hex.
    pub hash: Option<String>,
}

impl Side {
    pub fn admits_id(&self, id: Id) -> bool {
        self.hash.as_ref().is_none_or(|hash| id.to_string().starts_with(hash))
    }

    pub fn admits(&self, entry: Entry) -> bool {
        self.kind.is_none_or(|kind| kind == entry.kind) && self.admits_id(entry.id)
    }
}

pub struct FileDiff<'a> {
    pub old: Option<Side>,
    pub new: Option<Side>,
    /// The old path stays.
    pub is_copy: bool,
    content: Content<'a>,
}

enum Content<'a> {
    Unchanged,
    Text(diffy::Patch<'a, [u8]>),
    Binary(&'a [u8]),
}

/// `text` starts with `diff --git`. Every line of content has a prefix, so no other line can.
pub fn parse(text: &[u8]) -> Result<Vec<FileDiff<'_>>, String> {
    let starts: Vec<usize> =
        [0].into_iter().chain(text.find_iter("\ndiff --git ").map(|newline| newline + 1)).collect();
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    let file = |(&start, end)| {
        let section: &[u8] = &text[start..end];
        let title = section.lines().next().unwrap_or_default().to_str_lossy();
        FileDiff::parse(section).map_err(|fault| format!("{fault}, at `{title:.200}`"))
    };
    starts.iter().zip(ends).map(file).collect()
}

/// The lines of an extended header, in the order in which Git writes them.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, name: &str) -> Option<&'a [u8]> {
        let (value, rest) = self.0.strip_prefix(name.as_bytes())?.split_once_str("\n")?;
        self.0 = rest;
        Some(value)
    }

    fn mode(&mut self, name: &str) -> Result<Option<EntryKind>, &'static str> {
        self.take(name).map(kind_of).transpose()
    }
}

fn kind_of(mode: &[u8]) -> Result<EntryKind, &'static str> {
    let kinds = [EntryKind::Blob, EntryKind::BlobExecutable, EntryKind::Link, EntryKind::Commit];
    kinds
        .into_iter()
        .find(|kind| kind.as_octal_str() == mode)
        .ok_or("a file mode is not one of Git's")
}

impl<'a> FileDiff<'a> {
    fn parse(section: &'a [u8]) -> Result<Self, &'static str> {
        const MALFORMED: &str = "a file's header is malformed";
        let mut fields = Fields(section);
        let title = fields.take("diff --git ").ok_or(MALFORMED)?;
        let created = fields.mode("new file mode ")?;
        let deleted = fields.mode("deleted file mode ")?;
        let old_mode = fields.mode("old mode ")?;
        let new_mode = fields.mode("new mode ")?;
        let similarity = fields.take("similarity index ");
        let copied = fields.take("copy from ").zip(fields.take("copy to "));
        let moved = copied.or(fields.take("rename from ").zip(fields.take("rename to ")));
        fields.take("dissimilarity index ");
        let index = fields
            .take("index ")
            .map(|line| parse_index(line).ok_or("an index line is malformed"))
            .transpose()?;
        let (old_path, new_path) = paths(title, moved).ok_or("a file's names disagree")?;

        let kept_mode = index.as_ref().and_then(|index| index.2);
        let mode_sources = [created, deleted, old_mode, kept_mode].iter().flatten().count();
        let is_coherent = match index {
            Some(_) => mode_sources == 1,
            None if moved.is_some() => similarity == Some(b"100%") && created.or(deleted).is_none(),
            None => old_mode.is_some() && mode_sources == 1,
        };
        let content = if fields.take("GIT binary patch").is_some() {
            Content::Binary(fields.0)
        } else if fields.take("Binary files ").is_some() {
            return Err("a binary file's content was left out by --no-binary");
        } else if fields.take("--- ").and(fields.take("+++ ")).is_some() {
            Content::Text(
                diffy::Patch::from_bytes(fields.0)
                    .map_err(|_| "a hunk is malformed or cut short")?,
            )
        } else if fields.0.trim_ascii().is_empty() {
            Content::Unchanged
        } else {
            return Err(MALFORMED);
        };
        if index.is_none() && !matches!(content, Content::Unchanged) {
            return Err("there is no index line to check the result against");
        } else if !is_coherent
            || old_mode.is_some() != new_mode.is_some()
            || similarity.is_some() != moved.is_some()
        {
            return Err(MALFORMED);
        }
        let (old_hash, new_hash) = index.map(|(old, new, _)| (old, new)).unzip();
        Ok(Self {
            old: created.is_none().then(|| Side {
                path: old_path,
                kind: deleted.or(old_mode).or(kept_mode),
                hash: old_hash,
            }),
            new: deleted.is_none().then(|| Side {
                path: new_path,
                kind: created.or(new_mode).or(kept_mode),
                hash: new_hash,
            }),
            is_copy: copied.is_some(),
            content,
        })
    }

    /// Its name afterwards, or before if it is deleted.
    pub fn path(&self) -> &BStr {
        self.new.as_ref().or(self.old.as_ref()).map(|side| side.path.as_ref()).unwrap_or_default()
    }

    pub fn is_binary(&self) -> bool {
        matches!(self.content, Content::Binary(_))
    }

    /// Lines added and removed.
    pub fn line_counts(&self) -> (usize, usize) {
        let Content::Text(patch) = &self.content else { return (0, 0) };
        let lines = || patch.hunks().iter().flat_map(|hunk| hunk.lines());
        (
            lines().filter(|line| matches!(line, Line::Insert(_))).count(),
            lines().filter(|line| matches!(line, Line::Delete(_))).count(),
        )
    }

    /// The new content, if some way of applying the diff gives one that `is_right`. It is at most `limit` bytes.
    pub fn apply(
        &self,
        old: &[u8],
        limit: u64,
        is_right: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<u8>, PackFault> {
        let new = match &self.content {
            Content::Unchanged => Some(old.to_vec()),
            Content::Binary(text) => Some(binary::apply(text, old, limit)?),
            // Text that has been through Windows or a text-mode pipe has lost the CRs of a CRLF file.
            Content::Text(patch) => match apply_hunks(patch, old, false) {
                Some(new) if is_right(&new) => return Ok(new),
                _ => apply_hunks(patch, old, true),
            },
        };
        new.filter(|new| is_right(new)).ok_or(PackFault::Damaged)
    }
}

/// `OLD..NEW`, and the mode if that doesn't change.
fn parse_index(line: &[u8]) -> Option<(String, String, Option<EntryKind>)> {
    let (hashes, mode) = match line.split_once_str(" ") {
        Some((hashes, mode)) => (hashes, Some(kind_of(mode).ok()?)),
        None => (line, None),
    };
    let (old, new) = hashes.to_str().ok()?.split_once("..")?;
    let is_hash = |hash: &str| hash.len() >= 4 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hash(old) && is_hash(new)).then(|| (old.to_owned(), new.to_owned(), mode))
}

/// The old and new paths. Names may hold spaces, so the title is split wherever that makes it agree with itself.
fn paths(title: &[u8], moved: Option<(&[u8], &[u8])>) -> Option<(BString, BString)> {
    fn unquote(text: &[u8]) -> Option<BString> {
        let (name, used) = gix_quote::ansi_c::undo(text.as_bstr()).ok()?;
        (used == text.len()).then(|| name.into_owned())
    }
    let named = match moved {
        Some((old, new)) => Some((unquote(old)?, unquote(new)?)),
        None => None,
    };
    let agrees = |(old, new): &(BString, BString)| {
        named.as_ref().map_or(old == new, |named| (&named.0, &named.1) == (old, new))
    };
    let without_prefix = |name: &BString| Some(BString::from(name.split_once_str("/")?.1));
    title.find_iter(" ").take(512).find_map(|space| {
        let bare = (unquote(&title[..space])?, unquote(&title[space + 1..])?);
        let stripped = without_prefix(&bare.0).zip(without_prefix(&bare.1));
        // `--no-prefix` comes first, or a file in a folder would lose it. Equal prefixes would look the same.
        [Some(bare), stripped].into_iter().flatten().find(agrees)
    })
}

/// Each hunk goes at the line that it names, and nowhere else.
fn apply_hunks(patch: &diffy::Patch<[u8]>, old: &[u8], restore_crs: bool) -> Option<Vec<u8>> {
    let mut new = Vec::with_capacity(old.len());
    let mut lines = old.lines_with_terminator();
    let mut passed = 0;
    for hunk in patch.hunks() {
        let range = hunk.old_range();
        let before = if range.is_empty() { range.start() } else { range.start().checked_sub(1)? };
        for _ in 0..before.checked_sub(passed)? {
            new.extend_from_slice(lines.next()?);
        }
        passed = before + range.len();
        for line in hunk.lines() {
            match *line {
                Line::Context(text) | Line::Delete(text) => {
                    let found = lines
                        .next()
                        .filter(|found| found.trim_ascii_end() == text.trim_ascii_end())?;
                    new.extend_from_slice(if matches!(line, Line::Context(_)) {
                        found
                    } else {
                        b""
                    });
                }
                Line::Insert([text @ .., b'\n']) if restore_crs => {
                    new.extend([text, b"\r\n"].concat())
                }
                Line::Insert(text) => new.extend_from_slice(text),
            }
        }
    }
    lines.for_each(|line| new.extend_from_slice(line));
    Some(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn title_is_split_where_its_halves_agree() {
        let path = |title: &str| paths(title.as_bytes(), None).map(|(old, _)| old.to_string());
        assert_eq!(path("a/x b/y b/x b/y").unwrap(), "x b/y");
        assert_eq!(path("src/x src/x").unwrap(), "src/x");
        assert_eq!(path(r#""a/\303\251 \"q\"" "b/\303\251 \"q\"""#).unwrap(), "é \"q\"");
        assert_eq!(path("a/x b/y"), None);
    }
}
