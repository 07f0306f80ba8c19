//! The files that a sandbox sees: what is mounted where.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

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
pub struct Layout(pub(crate) BTreeMap<PathBuf, Mount>);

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
    pub fn nearest(&self, path: &Path) -> Option<(&PathBuf, &Mount)> {
        path.ancestors().find_map(|ancestor| self.0.get_key_value(ancestor))
    }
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
