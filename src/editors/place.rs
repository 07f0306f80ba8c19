//! Which configuration files apply to a folder.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::client::Client;
use crate::error::{Context, Error, Result};

/// A configuration file, which need not exist.
#[derive(Clone)]
pub struct Place {
    pub client: Client,
    pub path: PathBuf,
    /// The folder that the editor has open.
    pub workspace: PathBuf,
    /// Whether the file belongs to a project, and so may be committed. If not, it is the user's own.
    pub is_project: bool,
}

impl Place {
    /// Where a new server goes. For Codex that is the user's file unless `wants_project`, since Codex reads a
    /// project's file only once the user has trusted the project.
    pub fn for_install(client: Client, folder: Option<&Path>, wants_project: bool) -> Result<Self> {
        let (_, top) = folders(folder)?;
        match Self::of_project(client, &top) {
            Some(place) if wants_project || client != Client::Codex => Ok(place),
            None if wants_project => {
                Err(Error::usage(format!("{} has no file for a project", client.title()))
                    .hint("leave out --project"))
            }
            _ => Self::of_user(client, &top),
        }
    }

    /// Where a server may be, nearest first: `folder`, those above it in the work tree, then the user's files.
    pub fn all(folder: Option<&Path>) -> Result<Vec<Self>> {
        let (here, top) = folders(folder)?;
        let clients = || Client::value_variants().iter().copied();
        let project = here
            .ancestors()
            .take_while(|folder| folder.starts_with(&top))
            .flat_map(|folder| clients().filter_map(|client| Self::of_project(client, folder)));
        let user = clients().filter_map(|client| Self::of_user(client, &top).ok());
        Ok(project.chain(user).collect())
    }

    pub fn of_project(client: Client, workspace: &Path) -> Option<Self> {
        let path = workspace.join(client.project_file()?);
        Some(Self { client, path, workspace: workspace.to_owned(), is_project: true })
    }

    fn of_user(client: Client, workspace: &Path) -> Result<Self> {
        let path = client.user_file()?;
        Ok(Self { client, path, workspace: workspace.to_owned(), is_project: false })
    }

    /// How to name the project's folder so that the file works in any clone.
    pub fn workspace_reference(&self) -> Option<&'static str> {
        self.is_project.then_some(match self.client {
            Client::Vscode | Client::Cursor => "${workspaceFolder}",
            // The others start a server in the folder that they were started in.
            _ => ".",
        })
    }
}

/// The given folder or the current one, and the top of its work tree. Outside one, they are the same.
fn folders(given: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let given = given.unwrap_or(Path::new("."));
    let here = dunce::canonicalize(given)
        .context(format!("cannot find the folder {}", given.display()))?;
    let top =
        here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned();
    Ok((here, top))
}
