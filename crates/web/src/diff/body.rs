//! What is shown of one file: its lines, its pictures, or the reason why neither is.

use std::time::Instant;

use bstr::ByteSlice;
use bytesize::ByteSize;
use postern_git::{Id, Objects};
use postern_relay::is_mostly_text;
use serde::{Deserialize, Serialize};

use super::blocks::{Blocks, TextVersions};
use super::stretches::{Expansion, Gap, Hunk};
use crate::failure::{Failure, Result};

/// A file with more bytes or lines, on either side, isn't compared.
pub const MAX_FILE_SIZE: ByteSize = ByteSize::mib(8);
const MAX_LINES: usize = 200_000;
/// A change with more lines or bytes starts folded.
const MAX_LINES_UNFOLDED: usize = 600;
const MAX_BYTES_UNFOLDED: usize = 64 << 10;
/// Git takes a file for binary if it has a NUL this near its start.
const BINARY_TEST_SIZE: usize = 8000;
const LOCK_FILES: [&str; 7] =
    [".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", "npm-shrinkwrap.json", "go.sum"];

/// A file's two blobs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Versions {
    pub path: String,
    pub old: Option<Id>,
    pub new: Option<Id>,
    /// The blobs whose line numbers are shown, for a side that was made for the comparison.
    pub old_counted_in: Option<Id>,
    pub new_counted_in: Option<Id>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    Lines {
        added: usize,
        removed: usize,
        is_crlf: bool,
        #[serde(flatten)]
        blocks: Blocks,
    },
    Folded {
        added: usize,
        removed: usize,
        is_lock_file: bool,
    },
    Image {
        sizes: [Option<u64>; 2],
    },
    Binary {
        sizes: [Option<u64>; 2],
    },
    TooLarge {
        sizes: [Option<u64>; 2],
    },
    /// Both sides have the same content, or one is missing and the other empty.
    Unchanged,
}

impl Body {
    /// Roughly how many lines of the screen it takes.
    pub fn height(&self) -> usize {
        const HEADER_HEIGHT: usize = 8;
        match self {
            Self::Lines { added, removed, .. } => HEADER_HEIGHT + added + removed,
            _ => HEADER_HEIGHT,
        }
    }
}

/// Returns the media type of a path that names a kind of picture which can't hold a script.
pub fn image_type(path: &str) -> Option<&'static str> {
    Some(match &*path.rsplit_once('.')?.1.to_ascii_lowercase() {
        "avif" => "image/avif",
        "bmp" => "image/bmp",
        "gif" => "image/gif",
        "ico" => "image/x-icon",
        "jpeg" | "jpg" => "image/jpeg",
        "png" => "image/png",
        "webp" => "image/webp",
        _ => return None,
    })
}

impl Versions {
    /// With `unfolded`, lines are shown however many there are, and even if the file is binary.
    pub fn body(&self, objects: &Objects, unfolded: bool, deadline: Instant) -> Result<Body> {
        if self.old == self.new {
            return Ok(Body::Unchanged);
        }
        let sizes = [size(objects, self.old)?, size(objects, self.new)?];
        let Some([old, new]) = self.read(objects)? else { return Ok(Body::TooLarge { sizes }) };
        // One NUL must not hide a script.
        let is_binary = |content: &[u8]| {
            content.iter().take(BINARY_TEST_SIZE).any(|byte| *byte == 0)
                && !is_mostly_text(content).unwrap_or(true)
        };
        if !unfolded && is_binary(if self.new.is_some() { &new } else { &old }) {
            let is_image = image_type(&self.path).is_some();
            return Ok(if is_image { Body::Image { sizes } } else { Body::Binary { sizes } });
        }
        let text = TextVersions::new(&self.path, &old, &new);
        let hunks = text.hunks();
        let removed = hunks.iter().map(|hunk| hunk.removed.len()).sum();
        let added = hunks.iter().map(|hunk| hunk.added.len()).sum();
        let is_lock_file = LOCK_FILES.iter().any(|ending| self.path.ends_with(ending));
        let is_large =
            added + removed > MAX_LINES_UNFOLDED || text.size_of(&hunks) > MAX_BYTES_UNFOLDED;
        if hunks.is_empty() {
            return Ok(Body::Unchanged);
        }
        if !unfolded && (is_lock_file || is_large) {
            return Ok(Body::Folded { added, removed, is_lock_file });
        }
        let blocks = self.renumber(text.changes(&hunks, deadline), objects)?;
        Ok(Body::Lines { added, removed, is_crlf: text.is_crlf, blocks })
    }

    pub fn expand(
        &self,
        objects: &Objects,
        gap: Gap,
        expansion: Expansion,
        deadline: Instant,
    ) -> Result<Blocks> {
        let expand = |[old, new]: [Vec<u8>; 2]| {
            TextVersions::new(&self.path, &old, &new).expand(gap, expansion, deadline)
        };
        let blocks = self.read(objects)?.and_then(expand);
        self.renumber(blocks.ok_or_else(|| Failure::bad_request("no such lines"))?, objects)
    }

    /// Whether both remove and add the same lines, at the same places of what lies under them.
    pub fn has_same_diff_as(&self, other: &Self, objects: &Objects) -> Result<bool> {
        let (Some([old, new]), Some([other_old, other_new])) =
            (self.read(objects)?, other.read(objects)?)
        else {
            return Ok(false);
        };
        let text = TextVersions::new(&self.path, &old, &new);
        let other_text = TextVersions::new(&other.path, &other_old, &other_new);
        let excerpts = text.excerpts();
        if excerpts.is_empty() || excerpts != other_text.excerpts() {
            return Ok(false);
        }
        // The same lines may stand around another place too.
        let numbers_in_other = TextVersions::new(&self.path, &other_old, &old).old_numbers();
        let is_at_same_place =
            |(hunk, other_hunk): (Hunk, Hunk)| match hunk.removed.start.checked_sub(1) {
                Some(line_before) => {
                    numbers_in_other[line_before] == Some(other_hunk.removed.start)
                }
                None => other_hunk.removed.start == 0,
            };
        Ok(text.hunks().into_iter().zip(other_text.hunks()).all(is_at_same_place))
    }

    fn renumber(&self, mut blocks: Blocks, objects: &Objects) -> Result<Blocks> {
        if let Some(numbers) = self.numbers_in(self.old_counted_in, self.old, objects)? {
            for line in blocks.lines_mut() {
                line.old = line.old.and_then(|number| *numbers.get(number - 1)?);
            }
        }
        if let Some(numbers) = self.numbers_in(self.new_counted_in, self.new, objects)? {
            for line in blocks.lines_mut() {
                line.new = line.new.and_then(|number| *numbers.get(number - 1)?);
            }
        }
        Ok(blocks)
    }

    /// Returns the number that each line of `shown` has in `counted`, if there is such a blob.
    fn numbers_in(
        &self,
        counted: Option<Id>,
        shown: Option<Id>,
        objects: &Objects,
    ) -> Result<Option<Vec<Option<usize>>>> {
        if counted.is_none() {
            return Ok(None);
        }
        let Some([counted, shown]) =
            (Self { old: counted, new: shown, ..self.clone() }).read(objects)?
        else {
            return Ok(Some(Vec::new()));
        };
        Ok(Some(TextVersions::new(&self.path, &counted, &shown).old_numbers()))
    }

    /// Reads both blobs, unless either is too large.
    fn read(&self, objects: &Objects) -> Result<Option<[Vec<u8>; 2]>> {
        if size(objects, self.old)?.max(size(objects, self.new)?) > Some(MAX_FILE_SIZE.0) {
            return Ok(None);
        }
        let read = |blob: Option<Id>| blob.map_or(Ok(Vec::new()), |blob| objects.read(blob));
        let contents = [read(self.old)?, read(self.new)?];
        if contents.iter().any(|content| content.lines().nth(MAX_LINES).is_some()) {
            return Ok(None);
        }
        Ok(Some(contents))
    }
}

fn size(objects: &Objects, blob: Option<Id>) -> Result<Option<u64>> {
    let Some(blob) = blob else { return Ok(None) };
    Ok(Some(objects.header(blob)?.ok_or(postern_git::Error::Missing(blob))?.size))
}
