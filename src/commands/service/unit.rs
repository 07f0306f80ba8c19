//! What every service manager is told, and what it needs from the owner.

use std::path::PathBuf;

/// It marks a file as Postern's own.
pub const NOTICE: &str = "Written by `postern service install`, which replaces any edit.";
pub const ARGUMENTS: [&str; 2] = ["share", "--all"];
/// How long a landing gets to finish when the service is stopped.
pub const SECONDS_TO_STOP: u32 = 150;
pub const SECONDS_BETWEEN_STARTS: u32 = 10;

pub struct Launch {
    pub program: String,
    pub variables: Vec<(&'static str, String)>,
}

/// The service's file, and the commands that manage it.
pub struct Unit {
    pub path: PathBuf,
    /// The link to it that enabling the service makes.
    pub link: Option<PathBuf>,
    pub start: Vec<String>,
    pub restart: Vec<String>,
    pub stop: Vec<String>,
    pub read_log: String,
}
