//! The entries for Postern's own servers.

use std::env;

use clap::ValueEnum;
use postern_relay::{Owner, Repository};
use postern_tracker::RepoName;
use serde_json::Value;

use crate::editors::{Client, NewEntry, Place};
use crate::error::{Error, Result};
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

#[derive(clap::Args)]
#[command(next_help_heading = "Postern's servers")]
#[group(id = "builtin")]
pub struct Flags {
    /// For the relay: the existing branch that the agent may write [default: agent/work]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    branch: Option<String>,
    /// For the tracker: a repository that the agent may read; may be repeated
    #[arg(long, value_name = "OWNER/NAME", conflicts_with_all = ["url", "command"])]
    allow: Vec<RepoName>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Server {
    /// Read a branch, and send commits to it
    Relay,
    /// Read issues and pull requests
    Tracker,
    /// Add and subtract, to see that the editor is wired up
    Starter,
}

impl Server {
    pub fn name(self) -> &'static str {
        match self {
            Self::Relay => "relay",
            Self::Tracker => "tracker",
            Self::Starter => "starter",
        }
    }

    /// Whether an entry with these arguments runs this server, from whatever path and with whatever flags.
    pub fn is_run_by(self, args: &Value) -> bool {
        args[0] == "serve" && args[1] == self.name()
    }
}

impl Flags {
    pub fn fill(&self, server: Server, place: &Place, entry: &mut NewEntry) -> Result<()> {
        let misplaced = [
            ("--branch", self.branch.is_some(), Server::Relay),
            ("--allow", !self.allow.is_empty(), Server::Tracker),
        ];
        if let Some((flag, _, owner)) =
            misplaced.into_iter().find(|(_, given, it)| *given && *it != server)
        {
            return Err(Error::usage(format!("{flag} is only for the {}", owner.name()))
                .hint("leave it out"));
        }
        // A project's file is often committed, so it gets the bare name where that finds this very program.
        let command = match environment::this_program()? {
            (_, true) if place.is_project => "postern".to_owned(),
            (path, _) => text::of_path(&path)?,
        };
        entry.set_command(command, self.arguments(server, place, entry.field("args"))?);
        if server != Server::Tracker || place.client == Client::ClaudeDesktop {
            return Ok(());
        }
        // Codex skips what is unset and passes on nothing unlisted, so a token could get there without its address.
        let in_use = OTHER_TRACKER_VARIABLES
            .into_iter()
            .filter(|name| place.client == Client::Codex || env::var_os(name).is_some());
        for name in std::iter::once(TOKEN).chain(in_use) {
            // A value that the user gave a variable stays.
            if entry.field("env").get(name).is_none() {
                entry.forward(name)?;
            }
        }
        Ok(())
    }

    /// Flags that the entry has and this run doesn't set stay: losing `--review` or `--allow` would loosen a guard.
    fn arguments(&self, server: Server, place: &Place, old: &Value) -> Result<Vec<String>> {
        let old: Vec<_> =
            old.as_array().into_iter().flatten().skip(2).filter_map(Value::as_str).collect();
        let mut flags: Vec<_> =
            self.allow.iter().map(|repo| ("--allow", repo.to_string())).collect();
        if server == Server::Relay {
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
        let mut arguments = vec!["serve", server.name()];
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

    /// Tells the repository which branch the relay needs, so that `postern prune` keeps it.
    pub fn note_relay(&self, place: &Place) -> Result<()> {
        let branch = self.branch.as_deref().and_then(|name| name.parse().ok());
        if let (Some(branch), Ok(repository)) = (branch, Repository::open(&place.workspace)) {
            Owner::of(&repository).note_installed_relay(branch)?;
        }
        Ok(())
    }

    pub fn first_prompt(&self, server: Server) -> String {
        match server {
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
pub fn desktop_limit(entry: &Value, path: &str) -> String {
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
