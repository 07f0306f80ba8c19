//! `postern install`: adds one of Postern's servers to an editor's configuration.

use std::env;

use clap::ValueEnum;
use postern_probe::{Object, Options};
use postern_relay::count;
use postern_text::{escape, escape_lines};
use postern_tracker::RepoName;
use serde_json::{Value, json};

use super::RepoArg;
use super::mcp::connection::with_connection;
use super::until_interrupted;
use crate::editors::{Client, Config, Place};
use crate::error::{Error, Result};
use crate::terminal::{self, GOOD};
use crate::{environment, text};

const DEFAULT_BRANCH: &str = "agent/work";
const TOKEN: &str = "GITHUB_TOKEN";
/// Forwarded only if set, since some hosts pass on the text `$NAME` for a variable that is not.
const OTHER_TRACKER_VARIABLES: [&str; 6] = [
    "GH_TOKEN",
    "GITHUB_API_URL",
    "GITEA_URL",
    "GITEA_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
];

/// Add one of Postern's servers to an editor, and see that it starts
///
/// The rest of the editor's file stays as it is. Tokens are forwarded by name, and never written.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern install vscode starter\n  postern install claude-code relay --branch agent/docs --dry-run"
)]
pub struct Args {
    /// The editor or agent
    client: Client,
    /// The server to add
    server: Server,
    /// Show the change as a diff, and neither write nor start anything
    #[arg(long)]
    dry_run: bool,
    /// The entry's name [default: the server's]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Write the project's file; for Codex, the default is your own
    #[arg(long)]
    project: bool,
    /// For the relay: the existing branch that the agent may write [default: agent/work]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// For the tracker: a repository that the agent may read; may be repeated
    #[arg(long, value_name = "OWNER/NAME")]
    allow: Vec<RepoName>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Server {
    /// Read a branch, and send commits to it
    Relay,
    /// Read issues and pull requests
    Tracker,
    /// Add and subtract, to see that the editor is wired up
    Starter,
}

impl Server {
    fn name(self) -> &'static str {
        match self {
            Self::Relay => "relay",
            Self::Tracker => "tracker",
            Self::Starter => "starter",
        }
    }
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let name = args.name.as_deref().unwrap_or(args.server.name());
    let old = Place::for_install(args.client, repo.path.as_deref(), args.project)
        .and_then(Config::read)
        .map_err(Error::at_start_up)?;
    let path = &old.place.path;
    let path = path.strip_prefix(env::current_dir().unwrap_or_default()).unwrap_or(path);
    let path = escape(&path.display().to_string());
    let entry = old.entry(name);
    if entry.is_some_and(|it| it["args"][0] != "serve" || it["args"][1] != args.server.name()) {
        return Err(Error::failed(format!("{path} has another server named {name}"))
            .hint(format!("choose a name for this one, as in --name postern-{name}")));
    }
    let new = old.with(name, &args.fields(&old.place, entry.unwrap_or(&Value::Null))?)?;
    let diff =
        || escape_lines(&text::diff((&path, &old.text), (&path, &new.text)).replace('\r', ""));
    let is_current = new.text == old.text;
    new.misplaced().for_each(|(warning, _)| terminal::report_as_warning(&warning));
    let obstacle = new.host_fault().or_else(|| overriding_entry(&new.place, name));
    obstacle.iter().for_each(terminal::report_as_warning);
    if args.dry_run {
        return terminal::print(if is_current {
            format!("{path} needs no change.")
        } else {
            diff()
        });
    }

    // Starting it first means that a mistyped flag never replaces an entry that worked.
    let target = new.trial(name)?;
    let starting = with_connection(&target, Options::default(), async |connection, _| {
        Ok(connection.tools().await?)
    });
    let tools = until_interrupted(starting).map_err(|error| {
        error.hint(format!(
            "{path} was not changed; mend what the server reports, and run this again"
        ))
    })?;
    if is_current {
        terminal::print(format_args!("{path} already has {name}."))?;
    } else {
        new.replace(&old)?;
        terminal::print(match entry {
            Some(_) => format!("{}\nUpdated {name} in {path}.", diff()),
            None => format!("Added {name} to {path}."),
        })?;
    }
    if obstacle.is_some() {
        return terminal::print(
            "The server answers, but its host may not load it: see the warning.",
        );
    }
    terminal::print(format_args!(
        "{GOOD}It works:{GOOD:#} the server starts, and offers {}.",
        count(tools.len(), "tool")
    ))?;
    if args.server == Server::Tracker && args.client == Client::ClaudeDesktop {
        terminal::warn(desktop_limit(new.entry(name).unwrap_or(&Value::Null), &path));
    }
    terminal::print(format_args!(
        "\n{}, and type:\n  {}",
        next_step(args.client, name),
        escape(&args.first_prompt())
    ))
}

/// Codex prefers a project's entry to the one in the user's file.
fn overriding_entry(place: &Place, name: &str) -> Option<Error> {
    let project = Place::of_project(place.client, &place.workspace);
    let project = Config::read(project.filter(|it| it.path != place.path)?).ok()?;
    project.entry(name)?;
    let path = project.place.path.display();
    Some(
        Error::failed(format!("{path} also has {name}, which comes first in this project"))
            .hint("add --project to change that entry, or choose another --name"),
    )
}

impl Args {
    /// The fields to set in `entry`, which is `null` if it is new.
    fn fields(&self, place: &Place, entry: &Value) -> Result<Object> {
        let mut fields = Object::new();
        if self.client == Client::Vscode {
            fields.insert("type".into(), "stdio".into());
        }
        fields.insert("command".into(), Self::command(place)?.into());
        fields.insert("args".into(), self.arguments(place, entry)?.into());
        if self.server != Server::Tracker {
            return Ok(fields);
        }
        // Codex skips what is unset and passes on nothing unlisted, so a token could get there without its address.
        let in_use = OTHER_TRACKER_VARIABLES
            .into_iter()
            .filter(|name| self.client == Client::Codex || env::var_os(name).is_some());
        // A value that the user gave a variable stays.
        let names =
            std::iter::once(TOKEN).chain(in_use).filter(|name| entry["env"].get(name).is_none());
        if self.client == Client::Codex {
            let mut forwarded = entry["env_vars"].as_array().cloned().unwrap_or_default();
            let is_new = |name: &&str| forwarded.iter().all(|it| it != name && it["name"] != *name);
            forwarded.extend(Vec::from_iter(names.filter(is_new).map(Value::from)));
            fields.insert("env_vars".into(), forwarded.into());
        } else {
            let references: Object = names
                .filter_map(|name| Some((name.into(), json!(self.client.reference(name)?))))
                .collect();
            fields.extend((!references.is_empty()).then(|| ("env".into(), references.into())));
        }
        Ok(fields)
    }

    /// A project's file is often committed, so it gets the bare name where that finds this very program.
    fn command(place: &Place) -> Result<String> {
        match environment::this_program()? {
            (_, true) if place.is_project => Ok("postern".to_owned()),
            (path, _) => text::of_path(&path),
        }
    }

    /// Flags that the entry has and this run doesn't set stay: losing `--review` or `--allow` would loosen a guard.
    fn arguments(&self, place: &Place, entry: &Value) -> Result<Vec<String>> {
        let misplaced = [
            ("--branch", self.branch.is_some(), Server::Relay),
            ("--allow", !self.allow.is_empty(), Server::Tracker),
        ];
        if let Some((flag, _, server)) =
            misplaced.into_iter().find(|(_, given, it)| *given && *it != self.server)
        {
            return Err(Error::usage(format!("{flag} is only for the {}", server.name()))
                .hint("leave it out"));
        }
        let old: Vec<_> = entry["args"]
            .as_array()
            .into_iter()
            .flatten()
            .skip(2)
            .filter_map(Value::as_str)
            .collect();
        let mut flags: Vec<_> =
            self.allow.iter().map(|repo| ("--allow", repo.to_string())).collect();
        if self.server == Server::Relay {
            let repo = match place.workspace_reference() {
                Some(reference) => reference.to_owned(),
                None => text::of_path(&place.workspace)?,
            };
            flags.push(("--repo", repo));
            let has_branch = old.iter().any(|word| flag_name(word) == "--branch");
            let branch = self.branch.as_deref().or((!has_branch).then_some(DEFAULT_BRANCH));
            flags.extend(branch.map(|branch| ("--branch", branch.to_owned())));
        }
        let words = |wanted: &dyn Fn(&str) -> bool| {
            let flags = flags.iter().filter(|(flag, _)| wanted(flag));
            Vec::from_iter(flags.flat_map(|(flag, value)| [*flag, value.as_str()]))
        };
        let mut arguments = vec!["serve", self.server.name()];
        arguments.extend(words(&|flag| old.iter().all(|word| flag_name(word) != flag)));
        // A flag that is there already keeps its place, beside any comment on it.
        let mut rest = old.iter().copied();
        while let Some(word) = rest.next() {
            let flag = flag_name(word);
            let new = words(&|it| it == flag);
            if new.is_empty() {
                arguments.push(word);
                continue;
            }
            if !arguments.contains(&flag) {
                arguments.extend(new);
            }
            if !word.contains('=') {
                rest.next();
            }
        }
        Ok(arguments.into_iter().map(str::to_owned).collect())
    }

    fn first_prompt(&self) -> String {
        match self.server {
            Server::Starter => "add 2 3".to_owned(),
            Server::Relay => {
                "What is the latest commit on the shared branch? Use get_head.".to_owned()
            }
            Server::Tracker => format!(
                "Which issues are open in {}?",
                self.allow.first().map_or("OWNER/NAME".to_owned(), RepoName::to_string)
            ),
        }
    }
}

/// What the tracker lacks in a host that passes on no variable.
fn desktop_limit(entry: &Value, path: &str) -> String {
    let is_lost = |name: &&str| {
        env::var_os(name).is_some_and(|it| !it.is_empty()) && entry["env"].get(name).is_none()
    };
    match ["GITEA_URL", "GITHUB_API_URL"].into_iter().find(is_lost) {
        Some(name) => format!(
            "Claude Desktop cannot forward {name} or a token, so the tracker will not read that address; \
             set {name} in the entry's \"env\" in {path}"
        ),
        None => "Claude Desktop cannot forward a token by name; sign in with `gh auth login`, and the tracker uses that"
            .to_owned(),
    }
}

fn flag_name(word: &str) -> &str {
    match word.split_once('=').map_or(word, |(name, _)| name) {
        "--local" => "--repo",
        name => name,
    }
}

fn next_step(client: Client, name: &str) -> String {
    match client {
        Client::Vscode => format!(
            "In VS Code, run \"MCP: List Servers\" and start \"{name}\".\nThen open Copilot Chat in agent mode"
        ),
        Client::ClaudeCode => format!("Start `claude` in this project, approve {name}"),
        Client::ClaudeDesktop => "Quit Claude Desktop, open it again".to_owned(),
        Client::Cursor => format!("In Cursor's MCP settings, turn on {name}.\nThen open the agent"),
        Client::Codex => "Start `codex`".to_owned(),
        Client::Gemini => "Start `gemini` in this project".to_owned(),
    }
}

/// Hosts make the name part of each tool's name.
fn parse_name(name: &str) -> std::result::Result<String, &'static str> {
    let is_sound =
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
    is_sound.then(|| name.to_owned()).ok_or("use letters, digits, _ and -")
}
