//! What a sandbox lacks that could be why a command failed, and the line of settings that would bring it.
//!
//! The output is the agent's, and could be made up to lead the owner on. So the only files that are offered from it
//! are a program and its installation, and no variable is offered whose name suggests a secret.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use postern_text::list;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::layout::{Layout, Route};
use crate::settings::{SandboxSettings, line_of_settings};
use crate::surroundings::Surroundings;

const MAX_PROGRAMS: usize = 3;
const SIGNS_OF_A_SECRET: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL"];
/// Every shell has these, and no failure is for want of the owner's.
const SHELLS_VARIABLES: [&str; 8] =
    ["PWD", "OLDPWD", "SHELL", "SHLVL", "TERM", "LOGNAME", "HOSTNAME", "RUST_BACKTRACE"];

/// How shells, `env`, make, Node and Python say that there is no such program.
static MISSING_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"([^\s:]+): (?:command )?not found",
        r"(?:env|make|sh)(?:\[[0-9]+\])?: (?:line [0-9]+: )?['‘]?([^\s:'’]+)['’]?: No such file",
        r"([^\s:]+): bad interpreter",
        r"spawn(?:Sync)? (\S+) ENOENT",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// How Node and Java say it, which ask no proxy by themselves.
static UNRESOLVED_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:getaddrinfo E[A-Z_]+|UnknownHostException:) ([a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,8})").expect("the pattern is valid")
});
static CLOSED_PORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)refused|failed to connect").expect("the pattern is valid"));
static LOOPBACK_PORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:localhost|127\.0\.0\.1)(?::|['")]*,? (?:port[ =])?)([1-9][0-9]{1,4})"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lack {
    /// Words that follow "for lack of".
    pub what: String,
    /// The line under `[sandbox]` that would bring it, with the values that it has already.
    pub setting: Option<String>,
}

pub(crate) struct Evidence<'a> {
    /// It is empty for a shell, of which only the refusals are known.
    pub command: &'a str,
    pub output: &'a str,
    pub refused_hosts: &'a [String],
    pub settings: &'a SandboxSettings,
    pub surroundings: &'a Surroundings,
    pub layout: &'a Layout,
    /// Those that the command had.
    pub variables: &'a BTreeMap<OsString, OsString>,
    pub root: &'a Path,
}

impl Evidence<'_> {
    pub fn lacks(&self) -> Vec<Lack> {
        let mut lacks = self.missing_programs();
        lacks.extend(self.refusals());
        lacks.extend(self.missing_variables());
        if !self.command.is_empty() {
            lacks.extend(self.idle_settings());
        }
        lacks
    }

    fn refusals(&self) -> Option<Lack> {
        let allowed: Vec<String> =
            self.settings.allowed_hosts().iter().map(ToString::to_string).collect();
        let mut hosts = self.refused_hosts.to_vec();
        // No proxy is asked for the loopback, so only the output tells of that.
        let mut complaints = self.output.lines().filter(|line| CLOSED_PORT.is_match(line));
        if let Some(found) = complaints.find_map(|line| LOOPBACK_PORT.captures(line))
            && !allowed
                .iter()
                .chain(&hosts)
                .any(|entry| entry.ends_with(&format!(":{}", &found[1])))
        {
            hosts.push(format!("localhost:{}", &found[1]));
        }
        if let Some(found) = UNRESOLVED_NAME.captures(self.output)
            && !allowed.iter().chain(&hosts).any(|entry| *entry == found[1])
        {
            hosts.push(found[1].to_owned());
        }
        if hosts.is_empty() {
            return None;
        }
        Some(Lack {
            what: format!("access to {}", list(&hosts)),
            setting: Some(self.settings.line_to_allow(&hosts)),
        })
    }

    /// Finds what the settings name in vain.
    fn idle_settings(&self) -> Vec<Lack> {
        let mut lacks = Vec::new();
        let mut note = |what: String| lacks.push(Lack { what, setting: None });
        for path in self.settings.copied_paths() {
            match self.root.join(path).symlink_metadata() {
                Err(_) => {
                    note(format!("{path}, which `copy` names and your checkout doesn't have"))
                }
                Ok(found) if found.is_symlink() => {
                    note(format!("what the link {path} leads to, unless `read` names that"))
                }
                Ok(_) => {}
            }
        }
        for typed in self.settings.read_paths() {
            if !self.surroundings.expand(typed).unwrap_or_else(|| self.root.join(typed)).exists() {
                note(format!("{typed}, which `read` names and which doesn't exist"));
            }
        }
        for name in
            self.settings.variable_names().filter(|name| self.surroundings.variable(name).is_none())
        {
            note(format!(
                "the variable {name}, which `env` names and which is not set for Postern"
            ));
        }
        lacks
    }

    fn missing_programs(&self) -> Vec<Lack> {
        let mut names = BTreeSet::new();
        for found in MISSING_PROGRAM.captures_iter(self.output) {
            names.extend(found.iter().skip(1).flatten().map(|name| name.as_str()));
        }
        names.into_iter().filter_map(|name| self.missing_program(name)).take(MAX_PROGRAMS).collect()
    }

    /// Returns `None` for one that the sandbox has, or that would be in the checkout.
    fn missing_program(&self, name: &str) -> Option<Lack> {
        let path = if name.contains('/') { self.root.join(name) } else { PathBuf::from(name) };
        let Some(mut path) = self.surroundings.find_program(&path) else {
            if path.starts_with(self.root) {
                return None;
            }
            return Some(Lack {
                what: format!("the program {name:.80}, which is not on your PATH"),
                setting: None,
            });
        };
        let route = Route::to(&path)?;
        if route.real.starts_with(self.root) || self.layout.shows(&route.real) {
            return None;
        }
        // A virtual environment's Python is a link out of the checkout.
        if route.enters(self.root) {
            path = route.real;
        }
        let folder = path.parent()?;
        let installation = if folder.ends_with("bin") { folder.parent()? } else { &path };
        let is_general =
            self.surroundings.home.starts_with(installation) || installation.ends_with(".local");
        let wanted = self.surroundings.abbreviate(if is_general { &path } else { installation });
        let read = self.settings.read_paths().chain([wanted.as_str()]);
        Some(Lack {
            what: format!("the program {}", self.surroundings.abbreviate(&path)),
            setting: Some(line_of_settings("read", read)),
        })
    }

    fn missing_variables(&self) -> Option<Lack> {
        let is_boundary = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        let words: BTreeSet<&str> =
            self.command.split(is_boundary).chain(self.output.split(is_boundary)).collect();
        let mut missing = Vec::new();
        for name in
            self.surroundings.variables.keys().filter(|name| !self.variables.contains_key(*name))
        {
            if let Some(name) = name.to_str()
                && words.contains(name)
                && name.len() > 2
                && !SHELLS_VARIABLES.contains(&name)
                && !SIGNS_OF_A_SECRET.iter().any(|sign| name.to_uppercase().contains(sign))
            {
                missing.push(name);
            }
        }
        if missing.is_empty() {
            return None;
        }
        Some(Lack {
            what: format!(
                "your variable{} {}",
                if missing.len() == 1 { "" } else { "s" },
                list(&missing)
            ),
            setting: Some(line_of_settings("env", self.settings.variable_names().chain(missing))),
        })
    }
}
