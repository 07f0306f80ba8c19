//! The journal's file: one line of JSON for each entry.
//!
//! It only grows, and each entry holds whole submissions. A last line that isn't whole was torn by a crash, and was never
//! acknowledged.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use bstr::ByteSlice;
use postern_git::files::{self, At};
use postern_system::disk;

use super::entry::JournalEntry;
use super::stored::Record;
use crate::error::Result;
use crate::state;

pub struct JournalFile {
    pub path: PathBuf,
}

/// How far a reader has come.
#[derive(Clone, Default, PartialEq)]
pub struct Position {
    pub length: u64,
    /// A digest of the end of what was read, which shows if the journal has been replaced.
    pub ending: String,
}

impl JournalFile {
    pub fn position(&self, length: u64) -> Result<Position> {
        let ending = state::digest([self.bytes(length.saturating_sub(4096)..length)?]);
        Ok(Position { length, ending })
    }

    pub fn still_has(&self, position: &Position) -> bool {
        position.length == 0 || self.position(position.length).is_ok_and(|now| now == *position)
    }

    fn open(&self) -> Result<Option<File>> {
        Ok(files::if_exists(File::open(&self.path), &self.path)?)
    }

    pub fn length(&self) -> Result<u64> {
        Ok(files::if_exists(self.path.metadata(), &self.path)?.map_or(0, |metadata| metadata.len()))
    }

    /// As much of `range` as the file has.
    fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Some(mut file) = self.open()? {
            file.seek(SeekFrom::Start(range.start)).at(&self.path)?;
            file.take(range.end - range.start).read_to_end(&mut bytes).at(&self.path)?;
        }
        Ok(bytes)
    }

    /// Gives `visit` each entry from `offset` on, with the offset of its end.
    pub fn read_from(
        &self,
        mut offset: u64,
        mut visit: impl FnMut(JournalEntry, u64) -> Result<()>,
    ) -> Result<()> {
        let Some(mut file) = self.open()?.map(BufReader::new) else { return Ok(()) };
        file.seek(SeekFrom::Start(offset)).at(&self.path)?;
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line).at(&self.path)? > 0 && line.ends_with(b"\n") {
            let entry = match self.parse(&line, offset) {
                Err(_) if is_torn(&line) && file.fill_buf().at(&self.path)?.is_empty() => break,
                entry => entry?,
            };
            offset += line.len() as u64;
            visit(entry, offset)?;
            line.clear();
        }
        Ok(())
    }

    /// Writes an entry durably at `offset`, over any torn line, and returns the offset of its end.
    pub fn append(&self, offset: u64, entry: JournalEntry) -> Result<u64> {
        let line = state::encode(&Record::from(entry))?;
        let mut file = File::options().create(true).append(true).open(&self.path).at(&self.path)?;
        if file.metadata().at(&self.path)?.len() > offset {
            // Windows can't shorten a file that is open for appending.
            let writable = File::options().write(true).open(&self.path).at(&self.path)?;
            writable.set_len(offset).at(&self.path)?;
        }
        file.write_all(&line).at(&self.path)?;
        disk::sync_data(&file).at(&self.path)?;
        if offset == 0 {
            state::sync_folder_of(&self.path)?;
        }
        Ok(offset + line.len() as u64)
    }

    /// `offset` is where the line starts in the file.
    fn parse(&self, line: &[u8], offset: u64) -> Result<JournalEntry> {
        let record = match serde_json::from_slice::<Record>(line) {
            Ok(record) if record.version <= state::VERSION => record,
            _ => {
                // This says what is wrong. With as many line breaks before it as the file has, it names the right line.
                let breaks = vec![b'\n'; self.bytes(0..offset)?.find_iter("\n").count()];
                state::decode(&[&breaks, line.trim_ascii_end()].concat(), &self.path)?
            }
        };
        Ok(record.into())
    }
}

/// A power cut can also keep the end of a write and lose its middle.
fn is_torn(line: &[u8]) -> bool {
    !line.ends_with(b"\n") || serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err()
}
