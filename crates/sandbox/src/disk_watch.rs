//! Keeping a running sandbox within its share of the disk.
//!
//! Measuring a build is slow, so this watches the disk's free space, and measures only once enough of that has gone.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytesize::ByteSize;

use crate::error::{Error, Result};
use crate::folder::{self, SandboxFolder};
use crate::process;

const WATCH_INTERVAL: Duration = Duration::from_millis(100);
/// The owner's repository may be on the same disk, and needs room.
const MIN_FREE_SPACE: ByteSize = ByteSize::mib(256);

pub struct DiskWatch {
    folder: PathBuf,
    limit: ByteSize,
    size: u64,
    free_when_measured: u64,
    looked_at: Instant,
}

impl DiskWatch {
    pub(crate) fn new(folder: &SandboxFolder, limit: ByteSize) -> Self {
        let free_when_measured = process::free_space(folder.path()).unwrap_or_default();
        Self {
            folder: folder.path().to_owned(),
            limit,
            size: folder.notes.size,
            free_when_measured,
            looked_at: Instant::now(),
        }
    }

    /// Fails if the sandbox must be stopped. It may be called as often as is convenient.
    pub fn look(&mut self) -> Result<()> {
        if self.looked_at.elapsed() < WATCH_INTERVAL {
            return Ok(());
        }
        self.looked_at = Instant::now();
        let Some(free) = process::free_space(&self.folder) else {
            return Ok(());
        };
        self.free_when_measured = self.free_when_measured.max(free);
        let gone = self.free_when_measured - free;
        if free < MIN_FREE_SPACE.0 && gone > free {
            return Err(Error::DiskFull);
        }
        if self.size + gone <= self.limit.0 {
            return Ok(());
        }
        // A sandbox that keeps Postern from measuring it is charged with all that has gone.
        self.size = folder::disk_usage(&self.folder).unwrap_or(self.size + gone);
        self.free_when_measured = free;
        if self.size > self.limit.0 { Err(Error::TooLarge(self.limit)) } else { Ok(()) }
    }
}
