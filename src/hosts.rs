//! Hosts as the command line names them, and the next step after each error and warning about their files.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use postern_app::error::{Error, Result};
use postern_editors::{Error as EditorError, Forwarding, HOSTS, Host, MisplacedServers, Warning};
use postern_text::{nearest, some_of};

use crate::terminal;

pub fn parser() -> impl TypedValueParser<Value = &'static Host> {
    PossibleValuesParser::new(HOSTS.iter().map(|host| host.id))
        .try_map(|id| HOSTS.iter().find(|host| host.id == id).ok_or("there is no such host"))
}

pub fn explain(cause: EditorError) -> Error {
    let failed = Error::failed(&cause);
    let usage = Error::usage(&cause);
    match cause {
        EditorError::File(cause) => cause.into(),
        EditorError::NoHomeFolder(cause) => cause.into(),
        EditorError::UnknownProgramPath(cause) => cause.into(),
        EditorError::MissingFolder { source, .. } | EditorError::MissingPath { source, .. } => {
            failed.because(&source)
        }
        EditorError::NoProjectFile(_) => usage.hint("leave out --project"),

        EditorError::Unparsable { .. } => {
            failed.hint("mend that line, and try again; the file was not changed")
        }
        EditorError::UnusableEntry { .. } => failed.hint(
            "mend the entry or the environment, or give the server as --url URL or -- COMMAND",
        ),
        EditorError::Misplaced(servers) => failed.hint(how_to_move(&servers)),
        EditorError::UnknownServer { name, known, .. } => {
            failed.hint(suggest_server(&name, &known))
        }

        EditorError::NameTaken { name, by_builtin, .. } => {
            let other = if by_builtin { format!("postern-{name}") } else { format!("{name}-2") };
            failed.hint(format!(
                "choose a name for this one, as in --name {other}\n\
                 or add --replace to put it in that one's place, which drops that one's variables and headers"
            ))
        }
        EditorError::UnsafeEdit { name, servers_key, .. } => failed.hint(format!(
            "see that `{servers_key}` and `{name}` each appear once; the file was not changed"
        )),
        EditorError::ChangedMeanwhile(_) => failed.hint("run this again"),

        EditorError::UrlsUnsupported(_) => usage.hint(
            "add a public server in the app, under Settings > Connectors\n\
             or install a command that bridges to the URL, as in `-- npx mcp-remote URL`",
        ),
        EditorError::CannotForward { variable, .. } => {
            usage.hint(format!("give its value, as -e {variable}=VALUE"))
        }
        EditorError::CannotFillIn { host, .. } if host.forwarding == Forwarding::ByList => {
            usage.hint("write the value out, or use --token-env VAR, -H 'NAME: ${VAR}' or -e VAR")
        }
        EditorError::CannotFillIn { .. } => usage.hint("write the value out"),

        EditorError::EmptyCommand => usage.hint("give it after `--`"),
        EditorError::NotHttpUrl => usage.hint("write it as --url http://127.0.0.1:7878/mcp"),
        EditorError::CredentialsInUrl => {
            usage.hint("leave that out, and use --token-env VAR or -H 'Authorization: ${VAR}'")
        }
        EditorError::MalformedHeader => {
            usage.hint("write it as --header 'X-Api-Key: ${API_KEY}', in single quotes")
        }
        EditorError::AuthorizationSetTwice => {
            usage.hint("give only one of --token-env and that --header")
        }
        EditorError::MalformedVariable => {
            usage.hint("use letters, digits and _, as in -e LOG_LEVEL=debug")
        }
        EditorError::ValueInPlaceOfName => usage
            .hint("give --token-env and -e the name with no `$`, as in --token-env POSTERN_TOKEN"),
        EditorError::PosternToken { host, is_for_url } => {
            usage.hint(how_to_forward(host, is_for_url))
        }
        EditorError::LikelySecret { host, is_for_url, .. } => usage.hint(format!(
            "{}\nto write it all the same, add --write-secret",
            how_to_forward(host, is_for_url)
        )),
    }
}

/// Runs `work`, and prints the warnings that it gathers even if it then fails.
pub fn with_warnings<T>(
    work: impl FnOnce(&mut Vec<Warning>) -> postern_editors::Result<T>,
) -> Result<T> {
    let mut warnings = Vec::new();
    let outcome = work(&mut warnings);
    for warning in &warnings {
        warn(warning);
    }
    outcome.map_err(explain)
}

pub fn warn(warning: &Warning) {
    let hint = match warning {
        Warning::StricterHost { host, .. } => {
            format!("remove that, or {} may load none of the file's servers", host.title)
        }
        Warning::MalformedEntry { host, .. } => {
            format!("mend that, or {} may load none of the file's servers", host.title)
        }
        Warning::Misplaced(servers) => how_to_move(servers),
        Warning::TurnedOff { field, .. } => format!("remove `{field}` from its entry"),
        Warning::OverriddenByProject { .. } => {
            "add --project to change that entry, or choose another --name".to_owned()
        }
        Warning::Merged { .. } => {
            "if they are different servers, remove one of them or give it another name".to_owned()
        }
        Warning::HiddenFromOtherHost { read_path, .. } => {
            format!("move those entries to `mcpServers` in {}", read_path.display())
        }
        Warning::VariableWithheld { variable, .. } => format!(
            "give the server a variable of its own, as in --token-env OTHER or -e '{variable}=${{OTHER}}'"
        ),
        Warning::VariableBreaksFile { .. } => {
            "keep the value in a file of its own, and write {file:PATH} in its place".to_owned()
        }
        Warning::TrackerTokenWithheld(_) => {
            "export it as GH_TOKEN too, or sign in with `gh auth login`".to_owned()
        }
        Warning::ContainerLacksVariable { variable, .. } => {
            format!("add -e {variable} before the `--`")
        }
        Warning::TrackerLacksAddress { variable, path, .. } => {
            format!("set {variable} in the entry's \"env\" in {}", path.display())
        }
        Warning::TrackerLacksToken(_) => {
            "sign in with `gh auth login`, and the tracker uses that".to_owned()
        }
        Warning::FieldIgnored { .. }
        | Warning::EnvLineSkipped { .. }
        | Warning::RemoteVariable { .. }
        | Warning::EmptyHeader { .. }
        | Warning::RelativePath(_)
        | Warning::DollarReplaced { .. }
        | Warning::DollarUnknown { .. }
        | Warning::DollarKept { .. } => return terminal::warn(warning),
    };
    terminal::report_as_warning(&Error::failed(warning).hint(hint));
}

fn how_to_move(servers: &MisplacedServers) -> String {
    format!("move what `{}` holds to `{}`", servers.found_key, servers.servers_key)
}

fn suggest_server(typed: &str, known: &[String]) -> String {
    match nearest(typed, known.iter().map(String::as_str)) {
        Some(name) => format!("did you mean {name}?"),
        None if known.is_empty() => {
            "add one with `postern install`, or give the server as -- COMMAND".to_owned()
        }
        None => format!("choose from {}", some_of(known)),
    }
}

fn how_to_forward(host: &Host, is_for_url: bool) -> String {
    if host.forwarding == Forwarding::Never {
        return format!(
            "{} cannot forward a variable, so have a script of your own set it and start the server",
            host.title
        );
    }
    if is_for_url {
        return "export it, and name the variable: --token-env VAR, or -H 'NAME: ${VAR}'"
            .to_owned();
    }
    "export it, and forward the variable by name: -e VAR".to_owned()
}
