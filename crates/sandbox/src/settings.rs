//! The `[sandbox]` table of the settings.

use std::fmt;

use bytesize::ByteSize;
use serde::Deserialize;

use crate::hosts::AllowedHost;

const DEFAULT_MAX_DISK: ByteSize = ByteSize::gib(20);
/// A smaller limit is a forgotten unit.
const MIN_MAX_DISK: ByteSize = ByteSize::mib(1);
/// A variable that starts with one of these and ends as a key does never enters a sandbox (invariant 16).
const MODEL_PROVIDERS: [&str; 12] = [
    "ANTHROPIC",
    "AZURE_OPENAI",
    "CLAUDE",
    "CODEX",
    "COPILOT",
    "DEEPSEEK",
    "GEMINI",
    "GROQ",
    "MISTRAL",
    "OPENAI",
    "OPENROUTER",
    "XAI",
];

#[derive(Clone, Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table; `sandbox = false` belongs under a [[check]]"
)]
pub struct SandboxSettings {
    copy: Vec<CopiedPath>,
    read: Vec<ReadPath>,
    env: Vec<VariableName>,
    allow: Vec<AllowedHost>,
    setup: Option<String>,
    max_disk: Option<DiskLimit>,
}

impl SandboxSettings {
    /// Adds the user's own settings to a repository's. Lists are joined, and otherwise the repository's win.
    pub fn joined_with(mut self, users: Self) -> Self {
        self.copy.extend(users.copy);
        self.read.extend(users.read);
        self.env.extend(users.env);
        self.allow.extend(users.allow);
        self.setup = self.setup.or(users.setup);
        self.max_disk = self.max_disk.or(users.max_disk);
        self
    }

    /// Paths in the owner's checkout, with single slashes between their parts and none at either end.
    pub fn copied_paths(&self) -> impl Iterator<Item = &str> {
        self.copy.iter().map(|path| path.0.as_str())
    }

    pub(crate) fn read_paths(&self) -> impl Iterator<Item = &str> {
        self.read.iter().map(|path| path.0.as_str())
    }

    pub(crate) fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.env.iter().map(|name| name.0.as_str())
    }

    pub(crate) fn allowed_hosts(&self) -> &[AllowedHost] {
        &self.allow
    }

    /// Whether `allow` has all that this entry would add to it.
    pub fn allows_entry(&self, entry: &str) -> bool {
        let Ok(entry) = AllowedHost::try_from(entry.to_owned()) else {
            return false;
        };
        self.allow.iter().any(|allowed| allowed.covers(&entry))
    }

    /// Returns the line of settings that would allow these hosts too.
    pub fn line_to_allow(&self, hosts: &[String]) -> String {
        let allowed = self.allow.iter().map(ToString::to_string);
        line_of_settings("allow", allowed.chain(hosts.iter().cloned()))
    }

    /// A blank command is none, by which a repository turns off the user's.
    pub fn setup(&self) -> Option<&str> {
        self.setup.as_deref().filter(|command| !command.trim().is_empty())
    }

    pub fn max_disk(&self) -> ByteSize {
        self.max_disk.map_or(DEFAULT_MAX_DISK, |limit| limit.0)
    }

    /// Returns a text that changes with any setting that could change a command's result.
    pub fn fingerprint(&self) -> String {
        let lines = [
            line_of_settings("copy", self.copied_paths()),
            line_of_settings("read", self.read_paths()),
            line_of_settings("env", self.variable_names()),
            line_of_settings("allow", &self.allow),
            line_of_settings("setup", self.setup()),
        ];
        lines.join("\n")
    }
}

pub fn names_a_models_key(variable: &str) -> bool {
    let is_secret = variable.ends_with("_KEY") || variable.ends_with("_TOKEN");
    is_secret && MODEL_PROVIDERS.iter().any(|provider| variable.starts_with(provider))
}

/// Returns a line such as `copy = ["a", "b"]`, with each value once and in order.
pub fn line_of_settings(key: &str, values: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
    values.sort();
    values.dedup();
    format!("{key} = {}", toml::Value::from(values))
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct CopiedPath(String);

impl TryFrom<String> for CopiedPath {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        let typed = typed.trim();
        let parts: Vec<&str> = typed.split('/').filter(|part| !["", "."].contains(part)).collect();
        if typed.starts_with(['/', '~', '$']) || parts.contains(&"..") {
            return Err(
                "`copy` takes paths from the top of your checkout; `read` shows a folder that is elsewhere",
            );
        }
        if typed.contains(['*', '?']) {
            return Err(
                "`copy` takes no pattern; name a tracked folder to copy all that is ignored in it",
            );
        }
        if parts.is_empty() || parts.contains(&".git") {
            return Err("`copy` takes ignored files and folders, such as \"node_modules\"");
        }
        Ok(Self(parts.join("/")))
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct ReadPath(String);

impl TryFrom<String> for ReadPath {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        let typed = typed.trim();
        if ["/", "~/", "../"].iter().any(|start| typed.starts_with(start)) {
            return Ok(Self(typed.to_owned()));
        }
        Err("a path in `read` starts with /, ~/ or ../; `copy` brings files of your checkout")
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct VariableName(String);

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        let name = typed.trim();
        if name.is_empty()
            || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        {
            return Err(
                "`env` takes only the names of variables, such as \"RUSTFLAGS\"; set a value in the check's `run`",
            );
        }
        if names_a_models_key(name) {
            return Err("a model's key never enters a sandbox");
        }
        Ok(Self(name.to_owned()))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "ByteSize")]
struct DiskLimit(ByteSize);

impl TryFrom<ByteSize> for DiskLimit {
    type Error = &'static str;

    fn try_from(size: ByteSize) -> Result<Self, Self::Error> {
        if size < MIN_MAX_DISK {
            return Err("give `max_disk` a unit, as in \"20 GiB\"");
        }
        Ok(Self(size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> SandboxSettings {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn spelling_and_order_leave_the_fingerprint_as_it_is() {
        let typed = parsed(
            "copy = [' ./web//node_modules/', '.venv']\nallow = ['Example.COM.']\nmax_disk = '1 GiB'",
        );
        let clean = parsed("copy = ['.venv', 'web/node_modules']\nallow = ['example.com']");
        assert_eq!(typed.fingerprint(), clean.fingerprint());
        assert_ne!(clean.fingerprint(), parsed("copy = ['.venv']").fingerprint());
    }

    #[test]
    fn repository_adds_to_the_users_lists_and_replaces_their_setup() {
        let users = parsed("env = ['A']\nsetup = 'make deps'");
        let joined = parsed("env = ['B']\nsetup = ''").joined_with(users.clone());
        assert_eq!(joined.variable_names().collect::<Vec<_>>(), ["B", "A"]);
        assert_eq!(joined.setup(), None);
        assert_eq!(parsed("").joined_with(users).setup(), Some("make deps"));
    }
}
