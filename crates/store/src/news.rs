//! The file by which a commit wakes other processes.
//!
//! The database's own files won't do for that. They are written before a commit can be read, and also for caches.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub const FILE: &str = "news";
const MAX_LENGTH: u64 = 4096;

/// Changes the file's length, since some file systems keep times no finer than two seconds.
pub fn announce(folder: &Path) -> io::Result<()> {
    let path = folder.join(FILE);
    let mut file = File::options().create(true).append(true).open(&path)?;
    if file.metadata()?.len() >= MAX_LENGTH {
        // Windows can't shorten a file that is open for appending.
        return File::options().write(true).open(&path)?.set_len(0);
    }
    file.write_all(b".")
}
