//! What can go wrong. No message quotes a line of a file or a value that the user gave, since either may hold a key.

use std::fmt;
use std::io;
use std::path::PathBuf;

use postern_system::environment::UnknownProgramPath;
use postern_system::folders::NoHomeFolder;
use postern_system::text_file::FileError;
use postern_text::some_of;

use crate::fault::{EntryFault, SyntaxFault};
use crate::host::Host;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    NoHomeFolder(#[from] NoHomeFolder),
    #[error(transparent)]
    UnknownProgramPath(#[from] UnknownProgramPath),
    #[error("cannot find the folder {}", path.display())]
    MissingFolder { path: PathBuf, source: io::Error },
    #[error("cannot find {}", path.display())]
    MissingPath { path: PathBuf, source: io::Error },
    #[error("{} has no file for a project", .0.title)]
    NoProjectFile(&'static Host),

    #[error("cannot parse {}\n{fault}", path.display())]
    Unparsable { path: PathBuf, fault: SyntaxFault },
    #[error("cannot use {name} in {}\n{fault}", path.display())]
    UnusableEntry { name: String, path: PathBuf, fault: EntryFault },
    #[error("{0}")]
    Misplaced(MisplacedServers),
    #[error("no server named {name} is set up for {} here", host.map_or("any host", |host| host.title))]
    UnknownServer { name: String, host: Option<&'static Host>, known: Vec<String> },

    #[error("{} has another server named {name}", path.display())]
    NameTaken { name: String, path: PathBuf, by_builtin: bool },
    #[error("cannot add {name} to {} safely", path.display())]
    UnsafeEdit { name: String, path: PathBuf, servers_key: &'static str },
    #[error("{} was changed meanwhile", .0.display())]
    ChangedMeanwhile(PathBuf),

    #[error("{}'s file takes only commands, not URLs", .0.title)]
    UrlsUnsupported(&'static Host),
    #[error("{} cannot forward {variable} by name", host.title)]
    CannotForward { host: &'static Host, variable: String },
    #[error("{} cannot fill in a variable within {input}", host.title)]
    CannotFillIn { host: &'static Host, input: Input },

    #[error("the command is empty")]
    EmptyCommand,
    #[error("the server's address is not an http:// or https:// URL")]
    NotHttpUrl,
    #[error("the URL has a user name or a password, which most hosts refuse")]
    CredentialsInUrl,
    #[error("a header needs a name, a colon and a value, on one line")]
    MalformedHeader,
    #[error("both a header and the token's variable set Authorization")]
    AuthorizationSetTwice,
    #[error("a variable needs a name before the `=`")]
    MalformedVariable,
    #[error("a variable is forwarded by its name, not its value")]
    ValueInPlaceOfName,
    #[error("a Postern token is never written to a file")]
    PosternToken { host: &'static Host, is_for_url: bool },
    #[error(
        "{input} seems to hold a secret\nit would be written to {}{}",
        path.display(),
        if *may_be_committed { ", which may be committed" } else { "" }
    )]
    LikelySecret {
        input: Input,
        path: PathBuf,
        may_be_committed: bool,
        host: &'static Host,
        is_for_url: bool,
    },
}

/// One part of a request to install a server. Numbers count from 1.
#[derive(Debug)]
pub enum Input {
    Url,
    Header(String),
    /// A header that may not be quoted at all.
    HeaderNumber(usize),
    Variable(String),
    VariableNumber(usize),
    CommandWord(usize),
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url => write!(formatter, "the URL"),
            Self::Header(name) => write!(formatter, "the {name} header"),
            Self::HeaderNumber(number) => write!(formatter, "header number {number}"),
            Self::Variable(name) => write!(formatter, "the value of {name}"),
            Self::VariableNumber(number) => write!(formatter, "variable number {number}"),
            Self::CommandWord(number) => write!(formatter, "word {number} of the command"),
        }
    }
}

/// Servers under a key that the file's host doesn't read.
#[derive(Debug, thiserror::Error)]
#[error(
    "{} has {} under `{found_key}`, but {host_title} reads only `{servers_key}`",
    path.display(),
    some_of(names)
)]
pub struct MisplacedServers {
    pub(crate) path: PathBuf,
    pub(crate) names: Vec<String>,
    pub(crate) host_title: &'static str,
    pub found_key: &'static str,
    pub servers_key: &'static str,
}
