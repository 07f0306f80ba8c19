//! Which configuration files apply to a folder.

use std::path::{Path, PathBuf};

use postern_system::text_file::path_as_text;

use crate::error::{Error, Result};
use crate::host::Host;
use crate::hosts::HOSTS;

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
    /// Chooses the file for a new server: the project's, if the host reads that unasked or the user `wants_project`.
    pub fn for_install(host: &'static Host, folder: &Path, wants_project: bool) -> Result<Self> {
        let folder = real_folder(folder)?;
        let workspace = work_tree_top(&folder);
        match Self::in_project(host, workspace) {
            Some(location) if wants_project || !host.needs_trusted_project => Ok(location),
            None if wants_project => Err(Error::NoProjectFile(host)),
            _ => Self::of_user(host, workspace),
        }
    }

    /// Lists where a server may be, nearest first: `folder`, those above it in the work tree, then the user's files.
    pub(crate) fn all(folder: &Path) -> Result<Vec<Self>> {
        let folder = real_folder(folder)?;
        let top = work_tree_top(&folder);
        let mut locations = Vec::new();
        for workspace in folder.ancestors().take_while(|ancestor| ancestor.starts_with(top)) {
            locations.extend(HOSTS.iter().filter_map(|host| Self::in_project(host, workspace)));
        }
        locations.extend(HOSTS.iter().filter_map(|host| Self::of_user(host, top).ok()));
        Ok(locations)
    }

    pub(crate) fn in_project(host: &'static Host, workspace: &Path) -> Option<Self> {
        let path = workspace.join(host.project_file?);
        Some(Self { host, path, workspace: workspace.to_owned(), is_project: true })
    }

    fn of_user(host: &'static Host, workspace: &Path) -> Result<Self> {
        let path = host.user_file_path()?;
        Ok(Self { host, path, workspace: workspace.to_owned(), is_project: false })
    }

    /// Returns the text that names an absolute path in this file. A project's file starts from the project's folder
    /// where it can, so that it works in any clone.
    pub(crate) fn name_path(&self, path: &Path) -> Result<String> {
        if self.is_project
            && let Ok(inside) = path.strip_prefix(&self.workspace)
        {
            let mut parts = vec![self.host.project_folder.to_owned()];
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

/// Outside a work tree, this is `folder` itself.
fn work_tree_top(folder: &Path) -> &Path {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(folder)
}
