//! `postern install`: adds a server to an editor's configuration, once it has seen the server answer.

mod advice;
mod builtin;
mod custom;
mod paths;
mod secrets;

use std::env;

use clap::ValueEnum;
use postern_probe::{Options, Program, Target, Tool};
use postern_text::{count, escape, escape_lines};
use serde_json::Value;

use self::builtin::Server;
use super::mcp::connection::with_connection;
use super::{RepoArg, until_interrupted};
use crate::editors::{Client, Config, NewEntry, Place};
use crate::error::{Error, Result};
use crate::terminal::{self, GOOD};
use crate::{environment, text};

/// Add an MCP server to an editor, and see that it answers
///
/// It can be one of Postern's, or any other by its URL or command. The rest of the editor's file stays as it is.
/// Tokens are forwarded by the name of an environment variable, so that no file holds them.
#[derive(clap::Args)]
#[command(
    override_usage = "postern install [OPTIONS] <CLIENT> <SERVER>\n       \
        postern install [OPTIONS] <CLIENT> --name <NAME> (--url <URL> | -- <COMMAND>...)",
    after_help = "Examples:\n  postern install vscode starter\n  \
        postern install claude-code relay --branch agent/docs --dry-run\n  \
        postern install cursor --name fix --url http://127.0.0.1:7878/mcp --token-env POSTERN_TOKEN\n  \
        postern install codex --name notes -e NOTES_KEY -- python server.py",
    group = clap::ArgGroup::new("target").required(true)
)]
pub struct Args {
    /// The editor or agent
    client: Client,
    /// One of Postern's servers
    #[arg(group = "target")]
    server: Option<Server>,
    /// The entry's name [default: SERVER]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Write the project's file; for Codex, the default is your own
    #[arg(long)]
    project: bool,
    /// Start the entry afresh, even if another server has its name
    #[arg(long)]
    replace: bool,
    /// Write the entry without trying the server
    #[arg(long)]
    no_check: bool,
    /// Show the change as a diff, and neither write nor start anything
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    builtin: builtin::Flags,
    #[command(flatten)]
    custom: custom::Flags,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let name = args.name.as_deref().or(args.server.map(Server::name)).ok_or_else(|| {
        Error::usage("the server needs a name").hint("add --name NAME, before any `--`")
    })?;
    let old = Place::for_install(args.client, repo.path.as_deref(), args.project)
        .and_then(Config::read)
        .map_err(Error::at_start_up)?;
    let path = &old.place.path;
    let path = path.strip_prefix(env::current_dir().unwrap_or_default()).unwrap_or(path);
    let path = escape(&path.display().to_string());
    let new = old.with(name, args.entry(&old, name, &path)?.finish())?;
    new.misplaced().for_each(|(warning, _)| terminal::report_as_warning(&warning));
    let obstacle = advice::why_host_may_not_load(&new, name);
    obstacle.iter().for_each(terminal::report_as_warning);

    let is_current = new.text == old.text;
    let diff = text::diff((&path, &old.text), (&path, &new.text));
    let diff = escape_lines(&secrets::hide(&diff, [&old.root, &new.root]).replace('\r', ""));
    if args.dry_run {
        return terminal::print(if is_current { format!("{path} needs no change.") } else { diff });
    }
    // Trying it first means that a mistyped flag never replaces an entry that worked.
    let tools = if args.no_check { None } else { Some(args.try_server(&new, name, &path)?) };
    if is_current {
        terminal::print(format_args!("{path} already has {name}."))?;
    } else {
        new.replace(&old)?;
        terminal::print(match old.entry(name) {
            Some(_) => format!("{diff}\nUpdated {name} in {path}."),
            None => format!("Added {name} to {path}."),
        })?;
    }
    // A relay that has been tried has made itself known.
    if args.no_check && args.server == Some(Server::Relay) {
        args.builtin.note_relay(&new.place)?;
    }
    terminal::print(match &tools {
        None => {
            let client = args.client.to_possible_value().unwrap_or_default();
            format!(
                "It was not tried. `postern mcp list --server {name} --client {}` tries it.",
                client.get_name()
            )
        }
        Some(_) if obstacle.is_some() => {
            "The server answers, but its host may not load it: see the warning.".to_owned()
        }
        Some(tools) => format!(
            "{GOOD}It works:{GOOD:#} the server {}, and offers {}.",
            if args.custom.is_url() { "answers" } else { "starts" },
            count(tools.len(), "tool")
        ),
    })?;
    if args.server == Some(Server::Tracker) && args.client == Client::ClaudeDesktop {
        terminal::warn(builtin::desktop_limit(new.entry(name).unwrap_or(&Value::Null), &path));
    }
    let prompt = match args.server {
        Some(server) => args.builtin.first_prompt(server),
        None => advice::first_prompt(name, &tools.unwrap_or_default()),
    };
    let steps = advice::next_steps(&new.place, name, &args.custom.variables(), &escape(&prompt));
    terminal::print(format_args!("\n{steps}"))
}

impl Args {
    /// The entry as it should be. An entry for the same server keeps whatever this run doesn't set.
    fn entry(&self, old: &Config, name: &str, path: &str) -> Result<NewEntry> {
        self.custom.refuse_secrets(&old.place)?;
        let mut entry = NewEntry::new(self.client, old.entry(name));
        if self.replace {
            entry.forget_server();
        } else if old.entry(name).is_some() && !self.is_same_server(&entry, &old.place)? {
            let other = match self.server {
                Some(_) => format!("postern-{name}"),
                None => format!("{name}-2"),
            };
            return Err(Error::failed(format!("{path} has another server named {name}")).hint(
                format!("choose a name for this one, as in --name {other}\nor add --replace to put it in that one's place, which drops that one's variables and headers"),
            ));
        }
        match self.server {
            Some(server) => self.builtin.fill(server, &old.place, &mut entry)?,
            None => self.custom.set_address(&old.place, &mut entry)?,
        }
        self.custom.set_values(&old.place, &mut entry)?;
        Ok(entry)
    }

    fn is_same_server(&self, entry: &NewEntry, place: &Place) -> Result<bool> {
        match self.server {
            Some(server) => Ok(server.is_run_by(entry.field("args"))),
            None => self.custom.is_reached_by(entry, place),
        }
    }

    /// Reaches the server as its host would, and lists its tools.
    fn try_server(&self, config: &Config, name: &str, path: &str) -> Result<Vec<Tool>> {
        let unchanged = |error: Error, remedy: &str| {
            error.hint(format!(
                "{path} was not changed; {remedy}, and run this again\n\
                 or add --no-check to write the entry without trying it"
            ))
        };
        for variable in self.custom.variables() {
            match environment::variable(variable) {
                Some(_) => {}
                None if self.custom.is_url() => {
                    let error = Error::usage(format!("{variable} is not set"));
                    return Err(unchanged(error, &format!("export {variable}")));
                }
                None => terminal::warn(format_args!(
                    "{variable} is not set, so the server is tried without it"
                )),
            }
        }
        let target = config
            .trial(name)
            .map_err(|error| unchanged(error, "mend the entry or the environment"))?;
        let listing = with_connection(&target, Options::default(), async |connection, _| {
            Ok(connection.tools().await?)
        });
        let remedy = match (self.server, &target) {
            (Some(_), _) => "mend what the server reports".to_owned(),
            (None, Target::Program(Program { folder: Some(folder), .. })) => {
                format!(
                    "see that the command starts an MCP server when it is run in {}",
                    folder.display()
                )
            }
            (None, Target::Program(_)) => "see that the command starts an MCP server".to_owned(),
            (None, Target::Endpoint(_)) => {
                "see that the server is running, give any token with --token-env".to_owned()
            }
        };
        until_interrupted(listing).map_err(|error| unchanged(error, &remedy))
    }
}

/// Hosts make the name part of each tool's name.
fn parse_name(name: &str) -> std::result::Result<String, &'static str> {
    let is_sound =
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
    is_sound.then(|| name.to_owned()).ok_or("use letters, digits, _ and -")
}
