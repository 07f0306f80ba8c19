//! What the user should know, although the work goes on.

use std::path::PathBuf;

use crate::error::{Input, MisplacedServers};
use crate::fault::SyntaxFault;
use crate::host::Host;

#[derive(Debug, thiserror::Error)]
pub enum Warning {
    #[error("{} expects {expected}, and {} is not that\n{fault}", host.title, path.display())]
    StricterHost { host: &'static Host, expected: &'static str, path: PathBuf, fault: SyntaxFault },
    #[error("the entry {name} in {} has the wrong type of value at `{field}`", path.display())]
    MalformedEntry { host: &'static Host, name: String, path: PathBuf, field: String },
    #[error("{0}")]
    Misplaced(MisplacedServers),
    #[error("{name} is turned off in {}", path.display())]
    TurnedOff { name: String, path: PathBuf, field: &'static str },
    #[error("{} also has {name}, which comes first in this project", path.display())]
    OverriddenByProject { name: String, path: PathBuf },

    #[error("{} does not read `envFile`; put the variables in the entry's `env`", .0.title)]
    EnvFileIgnored(&'static Host),
    #[error("line {line} of {} is not NAME=VALUE, and is skipped", path.display())]
    EnvLineSkipped { path: PathBuf, line: usize },
    #[error("{variable} is left unset, since {} takes it from a remote machine", host.title)]
    RemoteVariable { host: &'static Host, variable: String },
    #[error("{variable} is not set, so the {header} header lacks its value")]
    EmptyHeader { header: String, variable: String },

    #[error("{0} is a relative path, and the host may start the server in another folder")]
    RelativePath(Input),
    #[error("{} does not pass on {variable}, which the container wants", host.title)]
    ContainerLacksVariable { host: &'static Host, variable: String },
    #[error(
        "{} takes the `$` in {input} for one of its own variables, and replaces it before the server sees it",
        host.title
    )]
    DollarReplaced { host: &'static Host, input: Input },
    #[error(
        "{} does not fill in the `${{...}}` in {input}, so the server gets it as written",
        host.title
    )]
    DollarKept { host: &'static Host, input: Input },
    #[error(
        "{} cannot forward {variable} or a token, so the tracker will not read that address",
        host.title
    )]
    TrackerLacksAddress { host: &'static Host, variable: &'static str, path: PathBuf },
    #[error("{} cannot forward a token by name", .0.title)]
    TrackerLacksToken(&'static Host),
}
