//! What the user should know, although the work goes on.

use std::path::PathBuf;

use postern_text::some_of;

use crate::error::{Input, MisplacedServers};
use crate::fault::SyntaxFault;
use crate::host::Host;

#[derive(Debug, thiserror::Error)]
pub enum Warning {
    #[error("{} expects {expected}, and {} is not that\n{fault}", host.title, path.display())]
    StricterHost { host: &'static Host, expected: &'static str, path: PathBuf, fault: SyntaxFault },
    #[error("the entry {name} in {} has a wrong or missing value at `{field}`", path.display())]
    MalformedEntry { host: &'static Host, name: String, path: PathBuf, field: String },
    #[error("{0}")]
    Misplaced(MisplacedServers),
    #[error("{name} is turned off in {}", path.display())]
    TurnedOff { name: String, path: PathBuf, field: &'static str },
    #[error("{} also has {name}, which comes first in this project", path.display())]
    OverriddenByProject { name: String, path: PathBuf },
    #[error("{} also has {name}, and {} merges the two entries", path.display(), host.title)]
    Merged { host: &'static Host, name: String, path: PathBuf },
    #[error("{} will no longer load {} from {}", host.title, some_of(names), path.display())]
    HiddenFromOtherHost {
        host: &'static Host,
        names: Vec<String>,
        path: PathBuf,
        read_path: PathBuf,
    },

    #[error(
        "{} does not read `{field}`; put the variables in the entry's `{}`",
        host.title,
        host.format.command_form.variables_key()
    )]
    FieldIgnored { host: &'static Host, field: &'static str },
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
    #[error("{} writes a variable as {{env:NAME}}, and does not understand the `${{...}}` in {input}", host.title)]
    DollarUnknown { host: &'static Host, input: Input },
    #[error("{} keeps {variable} from its servers, even if an entry names it", host.title)]
    VariableWithheld { host: &'static Host, variable: String },
    #[error(
        "{} pastes the value of {variable} into its file unescaped, and that has a quote, a backslash or a control character",
        host.title
    )]
    VariableBreaksFile { host: &'static Host, variable: String },
    #[error("{} keeps GITHUB_TOKEN from its servers, so the tracker will not get it", .0.title)]
    TrackerTokenWithheld(&'static Host),
    #[error(
        "{} cannot forward {variable} or a token, so the tracker will not read that address",
        host.title
    )]
    TrackerLacksAddress { host: &'static Host, variable: &'static str, path: PathBuf },
    #[error("{} cannot forward a token by name", .0.title)]
    TrackerLacksToken(&'static Host),
}
