//! Text files that people write: reading them within a limit, and showing how two differ.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytesize::ByteSize;
use postern_text::decode_marked;

use crate::error::{Context, Result};

/// What to do about a byte order mark.
#[derive(Clone, Copy)]
pub enum Mark {
    /// Remove it, and read UTF-16 if it says so. This suits text that is only parsed.
    Decode,
    /// Keep it, and take only UTF-8. This suits text that is passed on or written back.
    Keep,
}

pub fn read(path: &Path, limit: ByteSize, mark: Mark) -> Result<String> {
    File::open(path)
        .and_then(|file| read_from(file, limit, mark))
        .context(format!("cannot read {}", path.display()))
}

/// Text that the owner wrote for an agent or a commit: from a file or, for `-`, from stdin.
pub fn read_typed(path: &Path, limit: ByteSize) -> Result<String> {
    match path == Path::new("-") {
        true => read_from(io::stdin(), limit, Mark::Decode).context("cannot read stdin"),
        false => read(path, limit, Mark::Decode),
    }
}

pub fn read_from(source: impl Read, limit: ByteSize, mark: Mark) -> io::Result<String> {
    let mut bytes = Vec::new();
    if source.take(limit.0 + 1).read_to_end(&mut bytes)? as u64 > limit.0 {
        return Err(io::Error::other(format!("it is over the limit of {limit}")));
    }
    if let Mark::Decode = mark {
        bytes = decode_marked(&bytes).into_owned();
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8; save it in that encoding"))
    })
}

/// A unified diff of two texts, each with its label.
pub fn diff(old: (&str, &str), new: (&str, &str)) -> String {
    let mut options = diffy::DiffOptions::new();
    options.set_original_filename(old.0.to_owned()).set_modified_filename(new.0.to_owned());
    options.create_patch(old.1, new.1).to_string().trim_end_matches('\n').to_owned()
}
