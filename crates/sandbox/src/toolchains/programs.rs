//! The programs on the owner's `PATH`, each with as much as it needs to run.
//!
//! A folder named `bin` with libraries beside it is taken for an installation, and the usual parts of one are shown. Any
//! other folder may hold anything, so only the programs in it are. A program that is a link brings what it leads to.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Search;
use crate::files;
use crate::layout::Mount;

/// Each costs a mount to hide. A folder with more is no folder of programs.
const MAX_OTHER_FILES: usize = 100;
const MAX_ENTRIES: usize = 5000;
const LIBRARY_FOLDERS: [&str; 3] = ["lib", "lib64", "libexec"];
const INSTALLATION_PARTS: [&str; 8] =
    ["bin", "sbin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"];
/// A file that marks a kind of installation, and the parts that only that kind needs.
const FURTHER_PARTS: [(&str, &[&str]); 3] = [
    ("pkg/tool", &["VERSION", "api", "go.env", "pkg", "src"]),
    ("lib/modules", &["conf", "jmods", "release"]),
    ("conda-meta", &["go", "ssl", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu"]),
];
/// These are shown already, and have thousands of programs, which are links only to each other.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];
/// Others keep their files in these, whatever is on the `PATH`.
const SHARED_FOLDERS: [&str; 4] = ["/tmp", "/var/tmp", "/run", "/etc"];

impl Search<'_> {
    pub(super) fn add_programs_on_path(&mut self) {
        let mut waiting: Vec<PathBuf> = self.surroundings.path_folders();
        waiting.append(&mut self.linked_folders);
        waiting.retain(|folder| folder.is_absolute());
        let mut seen = HashSet::new();
        while let Some(folder) = waiting.pop() {
            let Some(route) = self.safe_route(&folder) else {
                continue;
            };
            let folder = route.real.as_path();
            if !folder.is_dir() || SHARED_FOLDERS.iter().any(|shared| folder == Path::new(shared)) {
                continue;
            }
            self.layout.link(&route);
            if SYSTEM_FOLDERS.iter().any(|system| folder == Path::new(system))
                || !seen.insert(folder.to_owned())
            {
                continue;
            }
            let entries: Vec<fs::DirEntry> =
                fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES).collect();
            if self.layout.shows(folder)
                || self.add_installation(folder, &entries)
                || self.add_only_programs(folder, &entries)
            {
                waiting.extend(self.follow_links(folder, &entries));
            } else {
                self.found.report.left_out.push(self.surroundings.abbreviate(folder));
            }
        }
    }

    /// Returns the folder above `folder`, if that is an installation's.
    fn installation_around<'p>(&self, folder: &'p Path) -> Option<&'p Path> {
        let prefix = folder.parent()?;
        let home = &self.surroundings.real_home;
        let is_general = home.starts_with(prefix) || prefix.ends_with(".local");
        let has_libraries = LIBRARY_FOLDERS.iter().any(|name| prefix.join(name).is_dir());
        if folder.ends_with("bin") && has_libraries && !is_general { Some(prefix) } else { None }
    }

    /// Returns false if `folder` is no installation's.
    fn add_installation(&mut self, folder: &Path, entries: &[fs::DirEntry]) -> bool {
        let Some(prefix) = self.installation_around(folder) else {
            return false;
        };
        let mut parts = Vec::from(INSTALLATION_PARTS);
        for (marker, further) in FURTHER_PARTS {
            if prefix.join(marker).exists() {
                parts.extend(further);
            }
        }
        for part in parts {
            self.show(&prefix.join(part));
        }
        for entry in entries.iter().filter(|entry| is_hidden(entry)) {
            if !entry.metadata().is_ok_and(|found| files::is_program(&found)) {
                self.layout.hide(&entry.path());
            }
        }
        true
    }

    /// Returns false if `folder` holds too much else.
    fn add_only_programs(&mut self, folder: &Path, entries: &[fs::DirEntry]) -> bool {
        let mut others = Vec::new();
        for entry in entries {
            let Ok(found) = entry.metadata() else {
                continue;
            };
            let name = entry.file_name();
            let is_library =
                found.is_dir() && LIBRARY_FOLDERS.iter().any(|library| name == *library);
            let is_wanted = found.is_symlink()
                || is_library
                || (files::is_program(&found) && !is_hidden(entry));
            if !is_wanted {
                others.push(entry.path());
            }
            if others.len() > MAX_OTHER_FILES {
                return false;
            }
        }
        if entries.len() == MAX_ENTRIES {
            return false;
        }
        self.layout.mount(folder, Mount::Shown);
        for other in others {
            self.layout.hide(&other);
        }
        // `pip install --user` and npm put their programs' libraries here. Its neighbour `share` has the owner's keyrings.
        if folder.ends_with(".local/bin") {
            self.show(&folder.with_file_name("lib"));
        }
        true
    }

    /// Shows the programs that the links among `entries` lead to. Returns the folders of those that have an installation.
    fn follow_links(&mut self, folder: &Path, entries: &[fs::DirEntry]) -> Vec<PathBuf> {
        let mut installations = Vec::new();
        for entry in
            entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        {
            let link = entry.path();
            let is_to_neighbour = fs::read_link(&link)
                .is_ok_and(|content| folder.join(content).parent() == Some(folder));
            if is_to_neighbour || !link.metadata().is_ok_and(|found| files::is_program(&found)) {
                continue;
            }
            let Some(route) = self.safe_route(&link) else {
                continue;
            };
            self.layout.link(&route);
            if self.layout.shows(&route.real) {
                continue;
            }
            if let Some(packages) =
                route.real.ancestors().filter(|above| above.ends_with("node_modules")).last()
            {
                self.show(packages);
            } else if let Some(bin) =
                route.real.parent().filter(|bin| self.installation_around(bin).is_some())
            {
                installations.push(bin.to_owned());
            } else {
                self.layout.mount(&route.real, Mount::Shown);
            }
        }
        installations
    }
}

fn is_hidden(entry: &fs::DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
