//! The places in conflict in a merge, for an agent that has no clone in which to see them.

use bstr::ByteSlice;
use postern_git::{Merge, Objects};

use crate::error::{ConflictHunk, Result};

const MAX_FILES_READ: usize = 20;
const MAX_FILE_SIZE: u64 = 4 << 20;
/// Of all hunks together.
const MAX_TEXT_SIZE: usize = 32 << 10;

/// Which side's lines are being read.
enum Side {
    Neither,
    Yours,
    Theirs,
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
        for hunk in in_file(path, &objects.read(file.id)?.to_str_lossy()) {
            text_size += path.len() + hunk.yours.len() + hunk.theirs.len();
            if text_size > MAX_TEXT_SIZE {
                return Ok(hunks);
            }
            hunks.push(hunk);
        }
    }
    Ok(hunks)
}

fn in_file(path: &str, text: &str) -> Vec<ConflictHunk> {
    let mut hunks = Vec::new();
    let mut yours = String::new();
    let mut theirs = String::new();
    let mut side = Side::Neither;
    for line in text.split_inclusive('\n') {
        match side {
            Side::Neither if line.starts_with("<<<<<<< ") => side = Side::Yours,
            Side::Neither => {}
            Side::Yours if line.trim_end() == "=======" => side = Side::Theirs,
            Side::Yours => yours += line,
            Side::Theirs if line.starts_with(">>>>>>> ") => {
                hunks.push(ConflictHunk {
                    path: path.to_owned(),
                    yours: std::mem::take(&mut yours),
                    theirs: std::mem::take(&mut theirs),
                });
                side = Side::Neither;
            }
            Side::Theirs => theirs += line,
        }
    }
    hunks
}
