//! Text that the owner wrote for an agent or a commit.

use std::io;
use std::path::Path;

use bytesize::ByteSize;
use postern_app::error::{Context, Result};
use postern_system::text_file::{self, Mark};

/// Reads a file or, for `-`, stdin.
pub fn read(path: &Path, max_size: ByteSize) -> Result<String> {
    if path == Path::new("-") {
        return text_file::read_from(io::stdin(), max_size, Mark::Decode)
            .context("cannot read stdin");
    }
    Ok(text_file::read(path, max_size, Mark::Decode)?)
}
