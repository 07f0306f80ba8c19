//! What Postern needs to know about a host. The rest of the crate reads these fields, and never asks which host it has.

use std::path::PathBuf;

use postern_probe::check;
use postern_system::folders::{self, NoHomeFolder};

use crate::syntax::Syntax;
use crate::variables::VariableSyntax;

/// An editor or agent that runs MCP servers.
#[derive(Debug)]
pub struct Host {
    /// The word by which users choose it.
    pub id: &'static str,
    pub title: &'static str,
    /// The same host, as the workbench's health check knows it.
    pub checked_as: check::Host,

    /// The file for one project, relative to the project's folder.
    pub(crate) project_file: Option<&'static str>,
    /// The file for all of the user's projects.
    pub(crate) user_file: UserFile,
    /// Whether it ignores a project's file until the user has trusted the project.
    pub(crate) needs_trusted_project: bool,
    /// How a project's file names the project's folder, so that it works in any clone.
    pub(crate) project_folder: &'static str,

    pub(crate) syntax: Syntax,
    /// The top-level key that holds the servers.
    pub(crate) servers_key: &'static str,
    /// Whether it skips an entry of the wrong shape. If not, it refuses the whole file.
    pub(crate) skips_malformed_entries: bool,
    /// The `type` of an entry that has a command, if it needs one.
    pub(crate) command_type: Option<&'static str>,
    /// `None` if its file takes only commands.
    pub(crate) url_keys: Option<UrlKeys>,
    pub(crate) reads_env_file: bool,

    pub(crate) variables: VariableSyntax,
    pub forwarding: Forwarding,
    /// Whether it starts with no project, and without the PATH that the shell's profile sets.
    pub(crate) starts_outside_shell: bool,

    /// What the user does to have it load the server `{name}`.
    pub(crate) how_to_load: &'static str,
    /// The same for an entry in a project's file, where that differs.
    pub(crate) how_to_load_from_project: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) enum UserFile {
    InHome(&'static str),
    InApplicationSettings(&'static str),
    /// In the folder that `variable` names, or else in `usual_folder` within the home folder.
    Movable {
        variable: &'static str,
        usual_folder: &'static str,
        name: &'static str,
    },
}

/// The keys of an entry that has a URL.
#[derive(Debug)]
pub(crate) struct UrlKeys {
    /// Its `type`, if it needs one.
    pub entry_type: Option<&'static str>,
    pub url: &'static str,
    pub headers: &'static str,
}

/// How a variable of the host's own environment reaches a server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Forwarding {
    /// A server gets the whole environment, and any value in its entry can refer to a variable.
    ByReference,
    /// A server gets only the variables that its entry names, in `env_vars`, `env_http_headers` and
    /// `bearer_token_env_var`.
    ByList,
    Never,
}

impl Host {
    pub(crate) fn user_file_path(&self) -> Result<PathBuf, NoHomeFolder> {
        Ok(match self.user_file {
            UserFile::InHome(path) => folders::home()?.join(path),
            UserFile::InApplicationSettings(path) => folders::application_settings()?.join(path),
            UserFile::Movable { variable, usual_folder, name } => {
                folders::named_or_in_home(variable, usual_folder)?.join(name)
            }
        })
    }

    /// Whether a server gets the host's whole environment, and not only a few basic variables.
    pub(crate) fn passes_environment(&self) -> bool {
        self.forwarding == Forwarding::ByReference
    }
}
