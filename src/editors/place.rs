//! Which configuration files apply to a folder.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::client::Client;
use crate::error::{Context, Result};

/// A configuration file, which need not exist.
#[derive(Clone)]
pub struct Place {
    pub client: Client,
    pub path: PathBuf,
    /// The folder that the editor has open.
    pub workspace: PathBuf,
}

impl Place {
    /// Where a new server goes: in the project around `folder`, if the host knows of projects.
    pub fn for_install(client: Client, folder: Option<&Path>) -> Result<Self> {
        let (_, workspace) = folders(folder)?;
        let path = client
            .project_file()
            .map_or_else(|| client.user_file(), |it| Ok(workspace.join(it)))?;
        Ok(Self { client, path, workspace })
    }

    /// Where a server may be, nearest first: `folder`, those above it in the work tree, then the user's files.
    pub fn all(folder: Option<&Path>) -> Result<Vec<Self>> {
        let (here, top) = folders(folder)?;
        let clients = || Client::value_variants().iter().copied();
        let project =
            here.ancestors().take_while(|folder| folder.starts_with(&top)).flat_map(|folder| {
                clients().filter_map(|client| {
                    Some(Self {
                        client,
                        path: folder.join(client.project_file()?),
                        workspace: folder.to_owned(),
                    })
                })
            });
        let user = clients().filter_map(|client| {
            Some(Self { client, path: client.user_file().ok()?, workspace: top.clone() })
        });
        Ok(project.chain(user).collect())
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
