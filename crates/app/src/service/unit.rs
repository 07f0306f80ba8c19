//! What every service manager is told, and what it needs from the owner.

use std::path::{self, PathBuf};

use postern_net::address_in;
use postern_system::environment::{ThisProgram, variable};
use postern_system::text_file::path_as_text;

use crate::error::{Context, Result};

/// It marks a file as Postern's own.
pub const NOTICE: &str = "Written by `postern service install`, which replaces any edit.";
pub const ARGUMENTS: [&str; 3] = ["share", "--all", "--with-runs"];
/// How long a landing gets to finish when the service is stopped.
pub const SECONDS_TO_STOP: u32 = 150;
pub const SECONDS_BETWEEN_STARTS: u32 = 10;
/// The service gets these as they are now, so that it finds the same Git, tools for checks, list and tracker. None is a key.
const VARIABLES: [&str; 10] = [
    "PATH",
    "LANG",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "GITHUB_API_URL",
    "GITEA_URL",
    "POSTERN_LOG",
    "GIT_CONFIG_NOSYSTEM",
    "SSL_CERT_DIR",
];
/// It gets these as whole paths, since it starts in another folder.
const FILE_VARIABLES: [&str; 3] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "SSL_CERT_FILE"];
/// It gets these unless they hold a login. Other users may be able to read its file, and `install` prints changes to that.
const PROXY_VARIABLES: [&str; 8] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
];

/// The program that the service runs, and its environment.
pub struct Launch {
    pub program: String,
    pub variables: Vec<(&'static str, String)>,
    /// The variables that are left out, for the login in them.
    pub withheld: Vec<&'static str>,
}

impl Launch {
    pub fn of_this_process() -> Result<Self> {
        // These fail if they hold a password.
        address_in("GITHUB_API_URL")?;
        address_in("GITEA_URL")?;
        let mut variables: Vec<_> = those_set(&VARIABLES).collect();
        for (name, file) in those_set(&FILE_VARIABLES) {
            let whole = path::absolute(file).context(format!("cannot find the file in {name}"))?;
            variables.push((name, path_as_text(&whole)?));
        }
        let mut withheld = Vec::new();
        for (name, address) in those_set(&PROXY_VARIABLES) {
            // A proxy may be given with no scheme, so its login can't be found by parsing a URL.
            if address.contains('@') {
                withheld.push(name);
            } else {
                variables.push((name, address));
            }
        }
        Ok(Self { program: path_as_text(&ThisProgram::find()?.path)?, variables, withheld })
    }
}

fn those_set(names: &[&'static str]) -> impl Iterator<Item = (&'static str, String)> {
    names.iter().filter_map(|name| Some((*name, variable(name)?)))
}

/// The service's file, and the commands that manage it.
pub struct Unit {
    pub path: PathBuf,
    /// Where enabling the service may have made links to it.
    pub(super) links: Vec<PathBuf>,
    pub start: Vec<String>,
    pub restart: Vec<String>,
    pub stop: Vec<String>,
    pub read_log: String,
    /// How the owner gives it a variable of their own.
    pub(super) set_variable: &'static str,
}
