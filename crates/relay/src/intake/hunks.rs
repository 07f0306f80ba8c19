//! The places in conflict in a merge, for an agent that has no clone in which to see them.

use bstr::ByteSlice;
use postern_git::{Merge, Objects};

use crate::error::{ConflictHunk, Result};

const MAX_FILES_READ: usize = 20;
const MAX_FILE_SIZE: u64 = 4 << 20;
/// Of all hunks together.
const MAX_TEXT_SIZE: usize = 32 << 10;

/// A part of a file that has Git's markers.
pub enum Stretch<'a> {
    /// One line on which the two sides agree.
    Merged(&'a str),
    Conflict {
        yours: String,
        theirs: String,
    },
}

/// A conflict that has no lines, as over a deleted file, gives no hunk.
pub fn in_merge(objects: &Objects, merge: &Merge) -> Result<Vec<ConflictHunk>> {
    let mut hunks = Vec::new();
    let mut text_size = 0;
    for path in merge.conflicts.iter().take(MAX_FILES_READ) {
        let Some(file) =
            objects.entry(merge.tree, path.as_bytes())?.filter(|entry| entry.is_file())
        else {
            continue;
        };
        if objects.header(file.id)?.is_none_or(|header| header.size > MAX_FILE_SIZE) {
            continue;
        }
        for stretch in stretches(&objects.read(file.id)?.to_str_lossy()) {
            let Stretch::Conflict { yours, theirs } = stretch else { continue };
            let hunk = ConflictHunk { path: path.clone(), yours, theirs };
            text_size += path.len() + hunk.yours.len() + hunk.theirs.len();
            if text_size > MAX_TEXT_SIZE {
                return Ok(hunks);
            }
            hunks.push(hunk);
        }
    }
    Ok(hunks)
}

pub fn stretches(text: &str) -> Vec<Stretch<'_>> {
    let mut stretches = Vec::new();
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        if !line.starts_with("<<<<<<< ") {
            stretches.push(Stretch::Merged(line));
            continue;
        }
        stretches.push(Stretch::Conflict {
            yours: lines.by_ref().take_while(|line| line.trim_end() != "=======").collect(),
            theirs: lines.by_ref().take_while(|line| !line.starts_with(">>>>>>> ")).collect(),
        });
    }
    stretches
}
