//! Turning a layout into the arguments of bubblewrap.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::error::{At, Result};
use crate::files;
use crate::layout::{Layout, Mount};

impl Layout {
    /// Returns bubblewrap's arguments, having made ready each place at which it will mount.
    pub fn prepare(&self) -> Result<Vec<OsString>> {
        let mut arguments = Vec::new();
        for (path, mount) in &self.0 {
            match path.parent().and_then(|parent| self.nearest(parent)) {
                // A sandbox can change what is in an overlay, so nothing can be mounted there safely.
                Some((_, Mount::Overlaid { .. })) => continue,
                Some((_, Mount::Shown)) if matches!(mount, Mount::Shown | Mount::Link(_)) => {
                    continue;
                }
                Some((top, Mount::Writable(folder))) => {
                    make_mount_point(folder, path.strip_prefix(top).unwrap_or(path), path, mount)?;
                }
                _ => {}
            }
            mount.prepare()?;
            arguments.extend(mount.arguments(path).into_iter().map(OsString::from));
            arguments.push(path.into());
        }
        Ok(arguments)
    }
}

impl Mount {
    fn prepare(&self) -> Result<()> {
        match self {
            Self::Writable(folder) => files::make_real_folders(folder, Path::new("")).map(drop),
            Self::Overlaid { changes, work } => {
                fs::create_dir_all(changes).at(changes)?;
                fs::create_dir_all(work).at(work)?;
                files::make_real_folders(changes, Path::new("")).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Returns all that comes before `path` on bubblewrap's command line.
    fn arguments<'a>(&'a self, path: &'a Path) -> Vec<&'a Path> {
        let flag = Path::new;
        match self {
            Self::Shown => vec![flag("--ro-bind"), path],
            Self::Overlaid { changes, work } => {
                vec![flag("--overlay-src"), path, flag("--overlay"), changes, work]
            }
            Self::ReadOnly(source) => vec![flag("--ro-bind"), source],
            Self::Writable(source) => vec![flag("--bind"), source],
            Self::Link(content) => vec![flag("--symlink"), content],
            Self::EmptyFolder => vec![flag("--tmpfs")],
            Self::Blocked => vec![flag("--ro-bind"), Path::new("/dev/null")],
            Self::Processes => vec![flag("--proc")],
            Self::Devices => vec![flag("--dev")],
        }
    }
}

/// An earlier command may have left a link on the way to a mount point. Older versions of bubblewrap would follow it, and
/// make files outside the sandbox.
fn make_mount_point(top: &Path, relative: &Path, path: &Path, mount: &Mount) -> Result<()> {
    let point = files::make_real_parents(top, relative)?;
    let is_for_file = *mount == Mount::Shown && !path.is_dir();
    if is_for_file || matches!(mount, Mount::Link(_)) {
        // bubblewrap makes these itself.
        return files::remove(&point);
    }
    files::make_real_folders(&point, Path::new("")).map(drop)
}
