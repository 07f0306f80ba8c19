//! Bringing the owner's programs into a sandbox, without the credentials that lie beside them.
//!
//! [`known`] is a table of version managers and package caches, whose parts can't be told from the `PATH` alone.
//! [`programs`] finds whatever else is on the `PATH`. Neither ever shows a manager's folder whole.

mod known;
mod mise;
mod programs;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::known::{CACHES, CacheUse, MANAGERS, Manager};
use crate::files;
use crate::layout::{Layout, Mount, Route};
use crate::surroundings::Surroundings;

/// What was found, with paths as the owner would type them.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolchainReport {
    /// The version managers, each with its folder.
    pub managers: BTreeMap<&'static str, String>,
    /// The caches of downloaded packages, by the program that fills them.
    pub caches: BTreeMap<&'static str, String>,
    /// The folders of the `PATH` that hold too much else to be shown.
    pub left_out: Vec<String>,
}

/// A folder of downloaded packages.
pub struct PackageCache {
    pub route: Route,
    /// Its program can use it without writing to it.
    pub works_read_only: bool,
}

/// All that a sandbox needs for the owner's programs, beyond the mounts.
#[derive(Default)]
pub struct Toolchains {
    pub variables: BTreeMap<OsString, OsString>,
    pub own_files: Vec<(PathBuf, String)>,
    pub caches: Vec<PackageCache>,
    pub report: ToolchainReport,
}

/// Looks at the owner's folders, and adds to a layout.
struct Search<'a> {
    surroundings: &'a Surroundings,
    /// Folders from which nothing is shown, and in which no link is trusted.
    private: &'a [PathBuf],
    layout: &'a mut Layout,
    /// The folders of programs that are on no `PATH`, but that a manager links to.
    linked_folders: Vec<PathBuf>,
    found: Toolchains,
}

impl Toolchains {
    pub fn add_to(
        layout: &mut Layout,
        surroundings: &Surroundings,
        root: &Path,
        private: &[PathBuf],
    ) -> Self {
        let mut search = Search {
            surroundings,
            private,
            layout,
            linked_folders: Vec::new(),
            found: Self::default(),
        };
        let mut credentials = Vec::new();
        for manager in &MANAGERS {
            credentials.extend(search.add_manager(manager));
        }
        search.add_caches();
        search.add_version_files(root);
        search.add_mise_settings(root);
        search.add_programs_on_path();
        for path in credentials {
            search.layout.hide(&path);
        }
        search.found
    }
}

impl Search<'_> {
    /// Returns the way to `path`, unless it leads nowhere, into a private folder, or to all of the home folder.
    fn safe_route(&self, path: &Path) -> Option<Route> {
        let route = Route::to(path)?;
        let home = &self.surroundings.real_home;
        // A repository of dotfiles has the whole home folder as its checkout.
        let is_private = |folder: &PathBuf| route.enters(folder) && !home.starts_with(folder);
        if home.starts_with(&route.real) || self.private.iter().any(is_private) {
            return None;
        }
        Some(route)
    }

    fn show(&mut self, path: &Path) {
        if let Some(route) = self.safe_route(path) {
            self.layout.mount_by(&route, Mount::Shown);
        }
    }

    fn first_folder(&self, places: &[&str]) -> Option<PathBuf> {
        places.iter().filter_map(|place| self.surroundings.expand(place)).find(|path| path.is_dir())
    }

    /// Tells a program where its folder is, by the variable that is the first of its `places`. The owner may have told it
    /// in some other way, which a sandbox lacks.
    fn export(&mut self, places: &[&str], folder: &Path) {
        if let Some(name) =
            places.first().and_then(|place| place.strip_prefix('$')?.split('/').next())
        {
            let value = self.surroundings.variable(name).unwrap_or(folder.as_os_str());
            self.found.variables.insert(name.into(), value.into());
        }
    }

    /// Returns the paths at which it may keep credentials.
    fn add_manager(&mut self, manager: &Manager) -> Vec<PathBuf> {
        let Some(folder) = self.first_folder(manager.places) else {
            return Vec::new();
        };
        self.export(manager.places, &folder);
        for part in manager.parts {
            let path = self.surroundings.expand(part).unwrap_or_else(|| folder.join(part));
            self.show(&path);
            if known::FOLDERS_OF_VERSIONS.contains(part) {
                let links = files::children(&path).filter(|version| version.is_symlink());
                self.linked_folders.extend(links.map(|version| version.join("bin")));
            }
        }
        for name in manager.variables {
            if let Some(value) = self.surroundings.variable(name) {
                self.found.variables.insert(name.into(), value.into());
            }
        }
        self.found.report.managers.insert(manager.name, self.surroundings.abbreviate(&folder));
        manager
            .credentials
            .iter()
            .flat_map(|pattern| real_paths_matching(&folder, pattern))
            .collect()
    }

    fn add_caches(&mut self) {
        for cache in &CACHES {
            let Some(folder) = self.first_folder(cache.places) else {
                continue;
            };
            let routes: Vec<Route> =
                cache.parts.iter().filter_map(|part| self.safe_route(&folder.join(part))).collect();
            if routes.is_empty() {
                continue;
            }
            self.export(cache.places, &folder);
            self.found.report.caches.insert(cache.name, self.surroundings.abbreviate(&folder));
            for route in routes {
                self.found
                    .caches
                    .push(PackageCache { route, works_read_only: cache.usage == CacheUse::Reads });
            }
        }
    }

    /// A version manager looks for these in each folder above the current one.
    fn add_version_files(&mut self, root: &Path) {
        for folder in root.ancestors().skip(1) {
            for name in known::VERSION_FILES {
                self.show(&folder.join(name));
            }
        }
    }
}

/// Returns what is at `pattern` under `folder`, where `*` stands for any one name.
fn real_paths_matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![folder.to_owned()];
    for part in pattern.split('/') {
        if part == "*" {
            paths = paths.iter().flat_map(|path| files::children(path)).collect();
        } else {
            paths = paths.iter().map(|path| path.join(part)).collect();
        }
    }
    paths
        .iter()
        .filter(|path| path.exists())
        .filter_map(|path| dunce::canonicalize(path).ok())
        .collect()
}
