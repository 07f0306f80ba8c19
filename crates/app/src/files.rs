//! Text files that people write: reading them within a limit, replacing them, and showing how two differ.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use bytesize::ByteSize;
use postern_text::decode_marked;

use crate::error::{Context, Error, Result};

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

/// Replaces the file in one step, or makes it and its folder.
pub fn write(path: &Path, text: &str) -> Result<()> {
    write_atomically(path, text).context(format!("cannot write {}", path.display()))
}

fn write_atomically(path: &Path, text: &str) -> io::Result<()> {
    // A link into a dotfiles repository must stay a link.
    let path = if path.is_symlink() { dunce::canonicalize(path)? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".postern")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        // Before any text goes in, since the file may hold other servers' keys.
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// A path that is to be written into such a file.
pub fn of_path(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| {
        Error::failed(format!(
            "{} is not UTF-8, so no file of settings can name it",
            path.display()
        ))
        .hint("rename it")
    })
}

/// A unified diff of two texts, each with its label.
pub fn diff(old: (&str, &str), new: (&str, &str)) -> String {
    let mut options = diffy::DiffOptions::new();
    options.set_original_filename(old.0.to_owned()).set_modified_filename(new.0.to_owned());
    options.create_patch(old.1, new.1).to_string().trim_end_matches('\n').to_owned()
}
