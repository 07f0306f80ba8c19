//! One agent program, from `built_in.toml` and the settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use postern_relay::Repository;
use postern_sandbox::AllowedHost;
use postern_sandbox::model::Api;
use postern_system::folders;
use postern_text::{list, nearest};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::settings::{AgentSettings, Settings};

const BUILT_IN: &str = include_str!("built_in.toml");

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentKind {
    #[serde(skip)]
    pub name: String,
    /// It speaks the Agent Client Protocol on stdio.
    pub command: Vec<String>,
    /// The agent's own program, if `command` is only an adapter.
    pub program: Option<String>,
    pub install: Option<String>,
    /// The owner's files that it is given, by their paths in the home folder.
    pub instructions: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Its set-up for each API that it speaks. The first for which the owner has a key is used.
    pub with_key: Vec<KeySetup>,
    pub sign_in: Option<SignIn>,
    /// From the settings, as are the variables that win over all others.
    #[serde(skip)]
    pub owners_model: Option<String>,
    #[serde(skip)]
    pub owners_env: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeySetup {
    pub api: Api,
    /// For a program that chooses none by itself.
    pub model: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The text of each, by its path in the home folder.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

/// How a subscriber uses it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub command: String,
    /// Where it keeps the login, in the home folder. A repository's tasks share all of that file's folder, since a program
    /// replaces the file whenever it renews the login.
    pub file: PathBuf,
    #[serde(default)]
    pub allow: Vec<AllowedHost>,
}

impl SignIn {
    pub fn folder_in_home(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }
}

/// Returns the names of the agents that the repository at or above `path` can run, for a shell to complete.
pub fn agent_names(path: &Path) -> Result<Vec<String>> {
    let settings = Settings::load(&Repository::open(path)?).unwrap_or_default();
    Ok(AgentKind::all(&settings)?.into_keys().collect())
}

impl AgentKind {
    /// Returns the built-in agents and those of the settings, by name.
    pub fn all(settings: &Settings) -> Result<BTreeMap<String, Self>> {
        let mut kinds: BTreeMap<String, Self> =
            toml::from_str(BUILT_IN).expect("the built-in agents are valid");
        for (name, own) in &settings.agents {
            kinds.entry(name.clone()).or_default().apply(name, own)?;
        }
        for (name, kind) in &mut kinds {
            kind.name.clone_from(name);
        }
        Ok(kinds)
    }

    pub fn named(name: &str, settings: &Settings) -> Result<Self> {
        let mut all = Self::all(settings)?;
        let name = name.trim();
        if let Some(kind) = all.remove(name).or_else(|| all.remove(&name.to_lowercase())) {
            return Ok(kind);
        }
        let names = || all.keys().map(String::as_str);
        let hint = match nearest(name, names()) {
            Some(known) => format!("did you mean {known}?"),
            None => format!("choose one of {}, or add [agent.NAME] to the settings", list(names())),
        };
        Err(Error::usage(format!("there is no agent named {name:.80}")).hint(hint))
    }

    fn apply(&mut self, name: &str, own: &AgentSettings) -> Result<()> {
        if let Some(command) = &own.command {
            self.command.clone_from(command);
            self.install = None;
        }
        if self.command.is_empty() {
            return Err(Error::usage(format!("[agent.{name}] in the settings has no command"))
                .hint("give it one, as in command = [\"my-agent\", \"--acp\"]"));
        }
        if let Some(api) = own.api {
            self.with_key.retain(|setup| setup.api == api);
            if self.with_key.is_empty() && self.sign_in.is_some() {
                return Err(Error::usage(format!(
                    "{name} doesn't speak the `api` that the settings give it"
                ))
                .hint(format!("take that out of [agent.{name}]")));
            }
            if self.with_key.is_empty() {
                self.with_key.push(KeySetup {
                    api,
                    model: None,
                    env: BTreeMap::new(),
                    files: BTreeMap::new(),
                });
            }
        }
        self.owners_model.clone_from(&own.model);
        self.owners_env.clone_from(&own.env);
        Ok(())
    }

    /// The program that Postern starts.
    pub fn first_word(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    /// Whether the owner has it, though perhaps not its adapter.
    pub fn is_installed(&self) -> bool {
        self.program.iter().map(String::as_str).chain([self.first_word()]).any(is_on_path)
    }

    pub fn require_program(&self) -> Result<()> {
        let Self { name, install, .. } = self;
        let wanted = self.first_word();
        // A relative path is one in the agent's own clone.
        if is_on_path(wanted) || (wanted.contains('/') && Path::new(wanted).is_relative()) {
            return Ok(());
        }
        let message = if self.is_installed() {
            format!("{name} needs the adapter `{wanted}`, which is not on the PATH")
        } else {
            format!("{name} needs `{wanted}`, which is not on the PATH")
        };
        Err(Error::usage(message).hint(match install {
            Some(command) => format!("install it: {command}"),
            None => format!("install it, or mend `command` under [agent.{name}] in the settings"),
        }))
    }

    /// Returns where its login is kept for a repository. That is outside the repository, which may be copied or archived.
    pub fn login_folder(&self, repository: &Repository) -> Result<PathBuf> {
        Ok(folders::postern_state()?
            .join("logins")
            .join(repository.name_in_user_folders())
            .join(&self.name))
    }

    pub fn is_signed_in(&self, repository: &Repository) -> bool {
        let Some(file_name) = self.sign_in.as_ref().and_then(|sign_in| sign_in.file.file_name())
        else {
            return false;
        };
        self.login_folder(repository)
            .is_ok_and(|folder| folder.join(file_name).symlink_metadata().is_ok())
    }
}

fn is_on_path(program: &str) -> bool {
    which::which(program).is_ok()
}
