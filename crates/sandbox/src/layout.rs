//! The files that a sandbox sees: what is mounted where, and the arguments that tell bubblewrap so.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{At, Result};
use crate::files;

/// As many as the kernel follows in one path.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Mount {
    /// What the owner has at the same path, read-only.
    Shown,
    /// The same, under a layer that takes the sandbox's changes.
    Overlaid {
        changes: PathBuf,
        work: PathBuf,
    },
    ReadOnly(PathBuf),
    /// A folder of the sandbox's own.
    Writable(PathBuf),
    Link(PathBuf),
    EmptyFolder,
    /// A file that can't be opened.
    Blocked,
    Processes,
    Devices,
}

/// By their paths inside, so that each comes after those above it.
#[derive(Clone, Default)]
pub struct Layout(BTreeMap<PathBuf, Mount>);

/// The way from a path to what it names.
pub struct Route {
    /// Each link that is passed, with what it holds.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// The end, with no link in it.
    pub real: PathBuf,
}

impl Route {
    /// Follows an absolute path as the kernel would. Returns `None` if it leads nowhere.
    pub fn to(path: &Path) -> Option<Self> {
        let mut route = Self { links: Vec::new(), real: PathBuf::new() };
        route.follow(path)?;
        Some(route)
    }

    fn follow(&mut self, path: &Path) -> Option<()> {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = self.real.pop(),
                _ => self.real.push(component),
            }
            if matches!(component, Component::Normal(_))
                && self.real.symlink_metadata().ok()?.is_symlink()
            {
                let content = fs::read_link(&self.real).ok()?;
                self.links.push((self.real.clone(), content.clone()));
                if self.links.len() > MAX_LINKS {
                    return None;
                }
                self.real.pop();
                self.follow(&content)?;
            }
        }
        Some(())
    }

    /// Whether it ends in `folder`, or passes a link there.
    pub fn enters(&self, folder: &Path) -> bool {
        self.real.starts_with(folder) || self.links.iter().any(|(link, _)| link.starts_with(folder))
    }
}

impl Layout {
    pub fn mount(&mut self, path: impl Into<PathBuf>, mount: Mount) {
        self.0.insert(path.into(), mount);
    }

    /// Mounts at the end of a route, and makes the same links lead there. Programs hold paths in either form.
    pub fn mount_by(&mut self, route: &Route, mount: Mount) {
        self.link(route);
        self.mount(&route.real, mount);
    }

    pub fn link(&mut self, route: &Route) {
        for (link, content) in &route.links {
            self.mount(link, Mount::Link(content.clone()));
        }
    }

    /// Shows one of the owner's files or folders, if there is one at `path`.
    pub fn show(&mut self, path: &Path) {
        if let Some(route) = Route::to(path) {
            self.mount_by(&route, Mount::Shown);
        }
    }

    /// Covers a file or a folder, if some folder above it would otherwise show it. `path` has no link in it.
    pub fn hide(&mut self, path: &Path) {
        if self.0.contains_key(path) || !self.shows(path) {
            return;
        }
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => self.mount(path, Mount::EmptyFolder),
            Ok(found) if !found.is_symlink() => self.mount(path, Mount::Blocked),
            _ => {}
        }
    }

    /// Mounts a folder that other sandboxes write too. Nothing can be mounted safely inside such a one.
    pub fn mount_shared(&mut self, path: PathBuf, folder: PathBuf) {
        self.0.retain(|other, _| !other.starts_with(&path));
        self.mount(path, Mount::Writable(folder));
    }

    /// Whether the sandbox sees what the owner has at `path`, which has no link in it.
    pub fn shows(&self, path: &Path) -> bool {
        matches!(self.nearest(path), Some((_, Mount::Shown | Mount::Overlaid { .. })))
    }

    /// Returns the mount that `path` is in, or at.
    fn nearest(&self, path: &Path) -> Option<(&PathBuf, &Mount)> {
        path.ancestors().find_map(|ancestor| self.0.get_key_value(ancestor))
    }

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

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;

    use tempfile::TempDir;

    use super::*;

    #[test]
    fn route_ends_where_the_kernel_does_and_lists_each_link() {
        let folder = TempDir::new().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        fs::create_dir_all(top.join("versions/2/bin")).unwrap();
        symlink("2", top.join("versions/current")).unwrap();
        symlink(top.join("versions/current/bin"), top.join("bin")).unwrap();
        symlink("circle", top.join("circle")).unwrap();

        let route = Route::to(&top.join("bin/../bin/.")).unwrap();
        assert_eq!(route.real, top.join("versions/2/bin"));
        let links: Vec<_> = route.links.into_iter().map(|(link, _)| link).collect();
        assert_eq!(links, [top.join("bin"), top.join("versions/current")]);
        assert!(Route::to(&top.join("circle")).is_none());
        assert!(Route::to(&top.join("missing")).is_none());
    }
}
