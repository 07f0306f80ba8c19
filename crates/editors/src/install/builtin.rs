//! The entries for Postern's own servers.

use std::env;

use postern_system::environment::{ThisProgram, variable};
use postern_system::text_file::path_as_text;

use super::new_entry::NewEntry;
use crate::error::Result;
use crate::host::{Forwarding, Host};
use crate::location::ConfigLocation;
use crate::warning::Warning;

const DEFAULT_BRANCH: &str = "agent/work";
const TRACKER_TOKEN: &str = "GITHUB_TOKEN";
const OTHER_TRACKER_VARIABLES: [&str; 6] = [
    "GH_TOKEN",
    "GITHUB_API_URL",
    "GITEA_URL",
    "GITEA_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
];
const TRACKER_ADDRESSES: [&str; 2] = ["GITEA_URL", "GITHUB_API_URL"];

pub enum BuiltinServer {
    Relay { branch: Option<String> },
    Tracker { allowed_repositories: Vec<String> },
    Starter,
}

/// A flag of the server's, with its value.
struct Flag {
    name: &'static str,
    value: String,
}

impl BuiltinServer {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Relay { .. } => "relay",
            Self::Tracker { .. } => "tracker",
            Self::Starter => "starter",
        }
    }

    /// Whether an entry runs this server, from whatever path and with whatever flags.
    pub(super) fn is_run_by(&self, entry: &NewEntry) -> bool {
        entry.args().starts_with(&["serve", self.name()])
    }

    pub(super) fn fill(&self, entry: &mut NewEntry, location: &ConfigLocation) -> Result<()> {
        let this_program = ThisProgram::find()?;
        // A project's file is often committed, so it gets the bare name where that finds this very program.
        let program = if this_program.is_on_path && location.is_project {
            "postern".to_owned()
        } else {
            path_as_text(&this_program.path)?
        };
        let old_args = entry.args();
        let mut args = vec!["serve".to_owned(), self.name().to_owned()];
        let old_flags = old_args.get(args.len()..).unwrap_or_default();
        args.extend(merge_flags(old_flags, &self.flags(old_flags, location)?));
        entry.set_command(program, args);
        if let Self::Tracker { .. } = self {
            forward_tracker_variables(entry, location.host)?;
        }
        Ok(())
    }

    fn flags(&self, old_flags: &[&str], location: &ConfigLocation) -> Result<Vec<Flag>> {
        let mut flags = Vec::new();
        match self {
            Self::Starter => {}
            Self::Tracker { allowed_repositories } => {
                for repository in allowed_repositories {
                    flags.push(Flag { name: "--allow", value: repository.clone() });
                }
            }
            Self::Relay { branch } => {
                let repository = location.name_path(&location.workspace)?;
                flags.push(Flag { name: "--repo", value: repository });
                if branch.is_some() || !has_flag(old_flags, "--branch") {
                    let value = branch.as_deref().unwrap_or(DEFAULT_BRANCH).to_owned();
                    flags.push(Flag { name: "--branch", value });
                }
            }
        }
        Ok(flags)
    }

    /// Says what the tracker lacks in a host that won't pass on its variables.
    pub(super) fn limit_of_host(
        &self,
        entry: &NewEntry,
        location: &ConfigLocation,
    ) -> Option<Warning> {
        let host = location.host;
        if !matches!(self, Self::Tracker { .. }) {
            return None;
        }
        let has_only_main_token =
            variable(TRACKER_TOKEN).is_some() && variable("GH_TOKEN").is_none();
        if host.withholds(TRACKER_TOKEN) && has_only_main_token {
            return Some(Warning::TrackerTokenWithheld(host));
        }
        if host.forwarding != Forwarding::Never {
            return None;
        }
        for name in TRACKER_ADDRESSES {
            if variable(name).is_some() && !entry.has_variable(name) {
                let path = location.path.clone();
                return Some(Warning::TrackerLacksAddress { host, variable: name, path });
            }
        }
        Some(Warning::TrackerLacksToken(host))
    }
}

fn forward_tracker_variables(entry: &mut NewEntry, host: &Host) -> Result<()> {
    let mut names = vec![TRACKER_TOKEN];
    match host.forwarding {
        Forwarding::Never => return Ok(()),
        // The host passes on nothing unlisted, so a token could otherwise get there without its address.
        Forwarding::ByList => names.extend(OTHER_TRACKER_VARIABLES),
        // Some hosts pass on the text `$NAME` for a variable that is not set.
        Forwarding::ByReference => names
            .extend(OTHER_TRACKER_VARIABLES.into_iter().filter(|name| env::var_os(name).is_some())),
    }
    for name in names {
        // A value that the user gave a variable stays.
        if !entry.has_variable(name) && !host.withholds(name) {
            entry.forward(name)?;
        }
    }
    Ok(())
}

/// Sets `flags` among the words that an entry has. The others stay: losing `--review` or `--allow` would loosen a guard.
fn merge_flags(old_words: &[&str], flags: &[Flag]) -> Vec<String> {
    let mut merged = Vec::new();
    for flag in flags.iter().filter(|flag| !has_flag(old_words, flag.name)) {
        merged.extend([flag.name, &flag.value]);
    }
    let mut old_words = old_words.iter().copied();
    while let Some(word) = old_words.next() {
        let name = flag_name(word);
        let replacements: Vec<_> = flags.iter().filter(|flag| flag.name == name).collect();
        if replacements.is_empty() {
            merged.push(word);
            continue;
        }
        // A flag that is there already keeps its place, beside any comment on it.
        if !merged.contains(&name) {
            merged.extend(replacements.iter().flat_map(|flag| [flag.name, &flag.value]));
        }
        let value_is_next_word = !word.contains('=');
        if value_is_next_word {
            old_words.next();
        }
    }
    merged.into_iter().map(str::to_owned).collect()
}

fn has_flag(words: &[&str], name: &str) -> bool {
    words.iter().any(|word| flag_name(word) == name)
}

/// Returns a flag's name without its value. `--local` is another name for `--repo`.
fn flag_name(word: &str) -> &str {
    match word.split_once('=').map_or(word, |(name, _)| name) {
        "--local" => "--repo",
        name => name,
    }
}
