//! What Postern needs to know about a host. The rest of the crate reads these fields, and never asks which host it has.

use std::env;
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

    pub(crate) files: Files,
    pub(crate) format: Format,
    pub(crate) launch: Launch,
    pub forwarding: Forwarding,

    /// What the user does to have it load the server `{name}`.
    pub(crate) how_to_load: &'static str,
    /// The same for an entry in a project's file, where that differs.
    pub(crate) how_to_load_from_project: Option<&'static str>,
}

/// Where a host looks for servers.
#[derive(Debug)]
pub(crate) struct Files {
    /// The names for a project's file, relative to the project's folder. A new file gets the first.
    pub project: &'static [&'static str],
    /// The files for all of the user's projects. A project's entry comes before theirs.
    pub user: &'static [UserFile],
    /// Files of the user's whose entries come before even a project's.
    pub overriding: &'static [UserFile],
    /// Whether it reads every file of these lists, each over those before it, and merges the entries that share a name.
    /// If not, it reads the first file of each list that exists, and takes one entry whole.
    pub are_merged: bool,
    /// Whether a new server goes in the user's file, unless they ask for the project's.
    pub prefers_user_file: bool,
}

#[derive(Debug)]
pub(crate) enum UserFile {
    InHome(&'static str),
    InApplicationSettings(&'static str),
    /// In `$XDG_CONFIG_HOME` or `~/.config`, on every system.
    InXdgConfig(&'static str),
    /// In the folder that `variable` names, or else in `usual_folder` within the home folder.
    Movable {
        variable: &'static str,
        usual_folder: &'static str,
        name: &'static str,
    },
    /// In the folder that `variable` names, if it is set.
    InExtraFolder {
        variable: &'static str,
        name: &'static str,
    },
    /// The file that this variable names, if it is set.
    NamedBy(&'static str),
}

/// How a host's files are written.
#[derive(Debug)]
pub(crate) struct Format {
    pub syntax: Syntax,
    /// The syntax of the user's own file, where that differs.
    pub user_syntax: Option<Syntax>,
    /// The top-level key that holds the servers.
    pub servers_key: &'static str,
    pub other_layout: Option<OtherLayout>,
    /// Whether it skips an entry of the wrong shape. If not, it refuses the whole file.
    pub skips_malformed_entries: bool,
    pub command_form: CommandForm,
    /// Whether an entry is of the wrong shape if a value in its `env` is a number, a boolean or `null`.
    pub needs_text_in_env: bool,
    /// The `type` of an entry that has a command, if it needs one.
    pub command_type: Option<&'static str>,
    /// `None` if its file takes only commands.
    pub url_keys: Option<UrlKeys>,
    pub variables: VariableSyntax,
    /// How a project's file names the project's folder, so that it works in any clone.
    pub project_folder: &'static str,
}

/// A second place in a file where a host takes servers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum OtherLayout {
    /// At the top level of a project's file that lacks the servers' key.
    TopLevel,
    /// Under this key, within the servers' key.
    Nested(&'static str),
}

/// The fields of an entry that has a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CommandForm {
    /// `command` is the program, beside `args` and `env`.
    ProgramAndArgs,
    /// `command` lists the program and its arguments, beside `environment`.
    OneList,
}

/// The keys of an entry that has a URL.
#[derive(Debug)]
pub(crate) struct UrlKeys {
    /// Its `type`, if it needs one.
    pub entry_type: Option<&'static str>,
    pub url: &'static str,
    pub headers: &'static str,
}

/// What a host does of its own accord as it starts a server.
#[derive(Debug)]
pub(crate) struct Launch {
    /// Whether the host starts with no project, and without the PATH that the shell's profile sets.
    pub is_outside_shell: bool,
    pub reads_env_file: bool,
    /// Whether a leading `~` in the program or an argument is the home folder.
    pub expands_home_in_command: bool,
    /// The same for `cwd`.
    pub expands_home_in_folder: bool,
    /// Whether an entry's `PATH` is added to the end of the host's own. If not, it takes that one's place.
    pub appends_path: bool,
    /// Whether a value in `env` that is just the name of one of the host's variables stands for that variable.
    pub fills_in_bare_names: bool,
    /// The variables that it treats as unset, so that no server gets the host's own credentials.
    pub withheld_variables: &'static [&'static str],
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
    /// Whether a server gets the host's whole environment, and not only a few basic variables.
    pub(crate) fn passes_environment(&self) -> bool {
        self.forwarding == Forwarding::ByReference
    }

    pub(crate) fn withholds(&self, variable: &str) -> bool {
        self.launch.withheld_variables.contains(&variable)
    }

    /// Returns the value that the host would find for a variable, if it were started as Postern was.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        if self.withholds(name) {
            return None;
        }
        env::var(name).ok()
    }
}

impl UserFile {
    /// Returns the file's path, or `None` if only a variable could name it and that is not set.
    pub fn path(&self) -> Result<Option<PathBuf>, NoHomeFolder> {
        Ok(match *self {
            Self::InHome(path) => Some(folders::home()?.join(path)),
            Self::InApplicationSettings(path) => Some(folders::application_settings()?.join(path)),
            Self::InXdgConfig(path) => Some(folders::config()?.join(path)),
            Self::Movable { variable, usual_folder, name } => {
                Some(folders::named_or_in_home(variable, usual_folder)?.join(name))
            }
            Self::InExtraFolder { variable, name } => {
                path_named_by(variable).map(|folder| folder.join(name))
            }
            Self::NamedBy(variable) => path_named_by(variable),
        })
    }
}

fn path_named_by(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl CommandForm {
    /// Returns the field that holds the server's variables.
    pub fn variables_key(self) -> &'static str {
        match self {
            Self::ProgramAndArgs => "env",
            Self::OneList => "environment",
        }
    }
}
