//! What every service manager is told, and what it needs from the owner.

use std::path::PathBuf;

use postern_net::address_in;
use postern_system::environment::{ThisProgram, variable};
use postern_system::text_file::path_as_text;

use crate::error::Result;

/// It marks a file as Postern's own.
pub const NOTICE: &str = "Written by `postern service install`, which replaces any edit.";
pub const ARGUMENTS: [&str; 3] = ["share", "--all", "--with-runs"];
/// How long a landing gets to finish when the service is stopped.
pub const SECONDS_TO_STOP: u32 = 150;
pub const SECONDS_BETWEEN_STARTS: u32 = 10;
/// The service gets these as they are now, so that it finds the same Git, tools for checks, list and tracker. None is a key.
const VARIABLES: [&str; 8] = [
    "PATH",
    "LANG",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "GITHUB_API_URL",
    "GITEA_URL",
    "POSTERN_LOG",
];

/// The program that the service runs, and its environment.
pub struct Launch {
    pub program: String,
    pub variables: Vec<(&'static str, String)>,
}

impl Launch {
    pub fn of_this_process() -> Result<Self> {
        // These fail if they hold a password.
        address_in("GITHUB_API_URL")?;
        address_in("GITEA_URL")?;
        let variables = VARIABLES.into_iter().filter_map(|name| Some((name, variable(name)?)));
        Ok(Self {
            program: path_as_text(&ThisProgram::find()?.path)?,
            variables: variables.collect(),
        })
    }
}

/// The service's file, and the commands that manage it.
pub struct Unit {
    pub path: PathBuf,
    /// The link to it that enabling the service makes.
    pub(super) link: Option<PathBuf>,
    pub start: Vec<String>,
    pub restart: Vec<String>,
    pub stop: Vec<String>,
    pub read_log: String,
}
