//! Text files that people write: reading them within a limit, and replacing them in one step.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use postern_text::decode_marked;

use crate::disk;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is not UTF-8, so no file of settings can name it", .0.display())]
    PathIsNotUtf8(PathBuf),
}

/// What to do about a byte order mark.
#[derive(Clone, Copy)]
pub enum Mark {
    /// Remove it, and read UTF-16 if it says so. This suits text that is only parsed.
    Decode,
    /// Keep it, and take only UTF-8. This suits text that is passed on or written back.
    Keep,
}

pub fn read(path: &Path, max_size: ByteSize, mark: Mark) -> Result<String, FileError> {
    File::open(path)
        .and_then(|file| read_from(file, max_size, mark))
        .map_err(|source| FileError::Read { path: path.to_owned(), source })
}

pub fn read_from(source: impl Read, max_size: ByteSize, mark: Mark) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(max_size.0 + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_size.0 {
        return Err(io::Error::other(format!("it is over the limit of {max_size}")));
    }
    if let Mark::Decode = mark {
        bytes = decode_marked(&bytes).into_owned();
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = line_number(error.as_bytes(), error.utf8_error().valid_up_to());
        io::Error::other(format!("line {line} is not UTF-8; save it in that encoding"))
    })
}

/// Returns the number, counting from 1, of the line that holds the byte at `offset`.
pub fn line_number(text: impl AsRef<[u8]>, offset: usize) -> usize {
    text.as_ref().iter().take(offset).filter(|byte| **byte == b'\n').count() + 1
}

/// Replaces the file in one step, or makes it and its folder.
pub fn write(path: &Path, text: &str) -> Result<(), FileError> {
    write_atomically(path, text)
        .map_err(|source| FileError::Write { path: path.to_owned(), source })
}

/// As [`write`], but a file that this makes can be read only by its owner.
pub fn write_private(path: &Path, text: &str) -> Result<(), FileError> {
    if path.symlink_metadata().is_err() {
        create_private(path)
            .map_err(|source| FileError::Write { path: path.to_owned(), source })?;
    }
    write(path, text)
}

fn create_private(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

fn write_atomically(path: &Path, text: &str) -> io::Result<()> {
    // A link into a dotfiles repository must stay a link.
    let path = if path.is_symlink() { dunce::canonicalize(path)? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".postern")
        .make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        // Before any text goes in, since the file may hold other servers' keys.
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    disk::sync_all(file.as_file())?;
    file.persist(path)?;
    Ok(())
}

/// Returns a path as the text that names it in such a file.
pub fn path_as_text(path: &Path) -> Result<String, FileError> {
    match path.to_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err(FileError::PathIsNotUtf8(path.to_owned())),
    }
}
