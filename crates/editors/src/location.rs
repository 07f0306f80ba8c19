//! Which configuration files apply to a folder.

use std::path::{Path, PathBuf};

use postern_system::text_file::path_as_text;

use crate::error::{Error, Result};
use crate::host::{Host, UserFile};
use crate::hosts::HOSTS;
use crate::syntax::Syntax;

/// Where a host's configuration file is. The file need not exist.
#[derive(Clone)]
pub struct ConfigLocation {
    pub host: &'static Host,
    pub path: PathBuf,
    /// The folder that the host has open.
    pub workspace: PathBuf,
    /// Whether the file belongs to a project, and so may be committed. If not, it is the user's own.
    pub(crate) is_project: bool,
}

impl ConfigLocation {
    /// Lists the files that a new server could go in, the usual one first.
    pub(crate) fn for_install(
        host: &'static Host,
        folder: &Path,
        wants_project: bool,
    ) -> Result<Vec<Self>> {
        let folder = real_folder(folder)?;
        let workspace = work_tree_top(&folder);
        if host.files.prefers_user_file && !wants_project {
            return Self::of_user(host, host.files.user, workspace);
        }
        Ok(Self::in_project(host, workspace))
    }

    /// Lists where a server may be, nearest first: `folder`, those above it in the work tree, then the user's files.
    pub(crate) fn of_all_hosts(folder: &Path) -> Result<Vec<Self>> {
        let folder = real_folder(folder)?;
        let mut locations = Vec::new();
        for workspace in folders_up_to_top(&folder) {
            for host in &HOSTS {
                locations.extend(Self::in_project(host, workspace));
            }
        }
        for host in &HOSTS {
            for files in [host.files.user, host.files.overriding] {
                // With no home folder, the user has no files.
                locations
                    .extend(Self::of_user(host, files, work_tree_top(&folder)).unwrap_or_default());
            }
        }
        Ok(locations)
    }

    /// Lists the files that a host reads when it is started in `folder`. Each one's entries override those before it.
    pub(crate) fn layers(host: &'static Host, folder: &Path) -> Result<Vec<Self>> {
        let folder = real_folder(folder)?;
        let top = work_tree_top(&folder);
        let mut layers = Self::of_user(host, host.files.user, top).unwrap_or_default();
        for workspace in folders_up_to_top(&folder).into_iter().rev() {
            layers.extend(Self::in_project(host, workspace));
        }
        layers.extend(Self::of_user(host, host.files.overriding, top).unwrap_or_default());
        Ok(layers)
    }

    /// Lists the files that the host reads in one folder of a project. If it has none yet, that is the one to make.
    pub(crate) fn in_project(host: &'static Host, workspace: &Path) -> Vec<Self> {
        let mut paths: Vec<_> =
            host.files.project.iter().map(|name| workspace.join(name)).collect();
        if paths.iter().any(|path| path.exists()) {
            paths.retain(|path| path.exists());
        }
        if !host.files.are_merged {
            paths.truncate(1);
        }
        paths
            .into_iter()
            .map(|path| Self { host, path, workspace: workspace.to_owned(), is_project: true })
            .collect()
    }

    fn of_user(host: &'static Host, files: &[UserFile], workspace: &Path) -> Result<Vec<Self>> {
        let mut locations = Vec::new();
        for file in files {
            if let Some(path) = file.path()? {
                let workspace = workspace.to_owned();
                locations.push(Self { host, path, workspace, is_project: false });
            }
        }
        Ok(locations)
    }

    pub(crate) fn syntax(&self) -> Syntax {
        match self.host.format.user_syntax {
            Some(syntax) if !self.is_project => syntax,
            _ => self.host.format.syntax,
        }
    }

    /// Returns the text that names an absolute path in this file. A project's file starts from the project's folder
    /// where it can, so that it works in any clone.
    pub(crate) fn name_path(&self, path: &Path) -> Result<String> {
        if self.is_project
            && let Ok(inside) = path.strip_prefix(&self.workspace)
        {
            let mut parts = vec![self.host.format.project_folder.to_owned()];
            for part in inside {
                parts.push(path_as_text(part.as_ref())?);
            }
            return Ok(parts.join("/"));
        }
        Ok(path_as_text(path)?)
    }

    /// Says what the user does to have the host load the server `name` from this file.
    pub fn how_to_load(&self, name: &str) -> String {
        let steps = match self.host.how_to_load_from_project {
            Some(steps) if self.is_project => steps,
            _ => self.host.how_to_load,
        };
        steps.replace("{name}", name)
    }
}

fn real_folder(folder: &Path) -> Result<PathBuf> {
    dunce::canonicalize(folder)
        .map_err(|source| Error::MissingFolder { path: folder.to_owned(), source })
}

/// Returns the top of the work tree that holds `folder`, or `folder` itself outside one.
fn work_tree_top(folder: &Path) -> &Path {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(folder)
}

fn folders_up_to_top(folder: &Path) -> Vec<&Path> {
    let top = work_tree_top(folder);
    folder.ancestors().take_while(|ancestor| ancestor.starts_with(top)).collect()
}
