//! Making what has been written survive a power cut.
//!
//! On macOS, the standard library asks the drive to empty its own cache too. Some volumes, such as SMB shares, refuse that.
//! They get a plain `fsync`, which is the most that they offer.

use std::fs::File;
use std::io;
use std::path::Path;

/// Syncs a file's content and all of its metadata.
pub fn sync_all(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| sync_plainly_if_refused(file, error))
}

/// Syncs a file's content, and only the metadata that reading it needs.
pub fn sync_data(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|error| sync_plainly_if_refused(file, error))
}

/// Syncs the names in a folder. Windows can't open one as a file, so there this does nothing.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    sync_all(&File::open(folder)?)
}

/// Any other failure stands, since a second sync can succeed although the data has been lost.
#[cfg(unix)]
fn sync_plainly_if_refused(file: &File, error: io::Error) -> io::Result<()> {
    use rustix::io::Errno;

    match Errno::from_io_error(&error) {
        Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) => Ok(rustix::fs::fsync(file)?),
        _ => Err(error),
    }
}

#[cfg(not(unix))]
fn sync_plainly_if_refused(_: &File, error: io::Error) -> io::Result<()> {
    Err(error)
}

/// Whether the volume of `folder` may refuse to empty its drive's cache.
#[cfg(target_os = "macos")]
pub fn may_refuse_full_sync(folder: &Path) -> bool {
    const WITH_FULL_SYNC: [&[u8]; 5] = [b"apfs", b"hfs", b"msdos", b"nfs", b"udf"];

    let Ok(volume) = rustix::fs::statfs(folder) else {
        return false;
    };
    let padded_name = volume.f_fstypename.map(i8::cast_unsigned);
    let name = padded_name.split(|byte| *byte == 0).next().unwrap_or_default();
    !WITH_FULL_SYNC.contains(&name)
}

/// Whether the volume of `folder` may refuse to empty its drive's cache, as only one of macOS does.
#[cfg(not(target_os = "macos"))]
pub fn may_refuse_full_sync(_folder: &Path) -> bool {
    false
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn volume_that_refuses_a_full_sync_gets_a_plain_one() {
        let file = tempfile::tempfile().unwrap();
        for refusal in [Errno::NOTSUP, Errno::NOTTY, Errno::INVAL] {
            assert!(sync_plainly_if_refused(&file, refusal.into()).is_ok(), "{refusal}");
        }
    }

    #[test]
    fn sync_that_has_failed_is_not_tried_again() {
        let file = tempfile::tempfile().unwrap();
        for failure in [Errno::IO, Errno::NOSPC] {
            let error = sync_plainly_if_refused(&file, failure.into()).unwrap_err();
            assert_eq!(Errno::from_io_error(&error), Some(failure));
        }
    }
}
