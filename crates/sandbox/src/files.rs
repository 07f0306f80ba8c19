//! Work on folders that a sandbox has written. None of it follows a link.
//!
//! Such a folder may be nested deeper than a path can be long, so whole trees are left to the system's own tools.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use postern_system::process::output_of;
use sha2::{Digest, Sha256};

use crate::error::{At, Result};

/// Removes whatever is at `path`, if anything is.
pub fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error).at(path),
        Ok(found) if !found.is_dir() => fs::remove_file(path).at(path),
        Ok(_) if !cfg!(unix) => fs::remove_dir_all(path).at(path),
        Ok(_) => {
            let try_removing = || require_success(output_of(&mut tool("rm", &["-rf"], &[path])));
            if try_removing().is_ok() {
                return Ok(());
            }
            open_up(&[path]);
            try_removing().at(path)
        }
    }
}

/// Copies a file, a link or a folder, with its times. File systems that can share the data do so.
///
/// The copying would outlive a Postern that is killed, so it keeps `lock` open, and no sandbox starts beside it.
pub fn copy(source: &Path, target: &Path, lock: &File) -> Result<()> {
    let mut command =
        tool("cp", &["-RP", "--preserve=mode,timestamps", "--reflink=auto"], &[source, target]);
    require_success(output_of(command.stdin(lock.try_clone()?))).at(source)
}

/// Returns the bytes that these folders take on the disk, or `None` if some of them can't be read.
pub fn disk_usage(folders: &[&Path]) -> Option<u64> {
    let output = output_of(&mut tool("du", &["-sk"], folders)).ok()?;
    let lines = String::from_utf8_lossy(&output.stdout).into_owned();
    let kibibytes: u64 =
        lines.lines().filter_map(|line| line.split('\t').next()?.parse::<u64>().ok()).sum();
    // A file that goes while it is being counted is an error too.
    let is_denied = String::from_utf8_lossy(&output.stderr).contains("Permission denied");
    if is_denied { None } else { Some(kibibytes * 1024) }
}

/// Lets the owner into every folder under these. No sandbox may be running in them.
pub fn open_up(folders: &[&Path]) {
    // The mode comes after the `--`, since the `chmod` of macOS takes whatever follows the mode for a file.
    let paths = [&[Path::new("u+rwX")], folders].concat();
    // What it can't mend makes the next step fail, which says why.
    let _ = output_of(&mut tool("chmod", &["-R"], &paths));
}

/// Makes `top`, and each folder from there to `relative`, a real folder that the owner can enter. Whatever else stands in
/// the place of one is removed. Returns the last.
pub fn make_real_folders(top: &Path, relative: &Path) -> Result<PathBuf> {
    let mut folder = top.to_owned();
    make_real_folder(&folder)?;
    for part in relative {
        folder.push(part);
        make_real_folder(&folder)?;
    }
    Ok(folder)
}

/// As [`make_real_folders`], for the folders above `relative`. Returns its whole path.
pub fn make_real_parents(top: &Path, relative: &Path) -> Result<PathBuf> {
    make_real_folders(top, relative.parent().unwrap_or(Path::new("")))?;
    Ok(top.join(relative))
}

fn make_real_folder(folder: &Path) -> Result<()> {
    match folder.symlink_metadata() {
        Ok(found) if found.is_dir() => let_owner_in(folder, &found).at(folder),
        _ => {
            remove(folder)?;
            fs::create_dir(folder).at(folder)
        }
    }
}

#[cfg(unix)]
fn let_owner_in(folder: &Path, found: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let mode = found.permissions().mode();
    if mode & 0o700 == 0o700 {
        return Ok(());
    }
    fs::set_permissions(folder, fs::Permissions::from_mode(mode | 0o700))
}

#[cfg(not(unix))]
fn let_owner_in(_: &Path, _: &Metadata) -> io::Result<()> {
    Ok(())
}

/// Describes what is at `relative`, unless nothing is, or the way to it leads through a link.
pub fn metadata_within(top: &Path, relative: &Path) -> Option<Metadata> {
    let mut path = top.to_owned();
    let mut found = path.symlink_metadata().ok()?;
    for part in relative {
        if !found.is_dir() {
            return None;
        }
        path.push(part);
        found = path.symlink_metadata().ok()?;
    }
    Some(found)
}

pub fn is_program(found: &Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(found) & 0o111 == 0 {
        return false;
    }
    found.is_file()
}

/// Returns the paths in a folder, or none if it can't be read.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Returns a short name for some text, which is safe in a path.
pub fn name_for(text: impl AsRef<OsStr>) -> String {
    hex::encode(&Sha256::digest(text.as_ref().as_encoded_bytes())[..8])
}

#[expect(
    clippy::disallowed_methods,
    reason = "these are the system's tools for files, and not Git"
)]
fn tool(program: &str, flags: &[&str], paths: &[&Path]) -> Command {
    // The owner's own PATH may lead into their checkout, where an agent could have put a program of this name.
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin");
    command.args(flags).arg("--").args(paths).stdin(Stdio::null());
    command
}

fn require_success(output: io::Result<Output>) -> io::Result<()> {
    let output = output?;
    if output.status.success() {
        return Ok(());
    }
    let complaints = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!("{:.300}", complaints.lines().next().unwrap_or_default())))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;

    use tempfile::TempDir;

    use super::*;

    #[test]
    fn link_in_the_way_is_replaced_and_what_it_led_to_is_untouched() {
        let top = TempDir::new().unwrap();
        let elsewhere = TempDir::new().unwrap();
        fs::write(elsewhere.path().join("diary"), "mine").unwrap();
        symlink(elsewhere.path(), top.path().join("a")).unwrap();
        assert!(metadata_within(top.path(), Path::new("a/diary")).is_none());

        let made = make_real_folders(top.path(), Path::new("a/b")).unwrap();
        assert_eq!(
            dunce::canonicalize(made).unwrap(),
            dunce::canonicalize(top.path()).unwrap().join("a/b")
        );
        symlink(elsewhere.path(), top.path().join("a/b/c")).unwrap();
        remove(&top.path().join("a")).unwrap();
        assert_eq!(
            children(elsewhere.path()).collect::<Vec<_>>(),
            [elsewhere.path().join("diary")]
        );
    }
}
