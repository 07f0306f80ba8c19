//! Choosing an agent, and how it reaches its model. Whatever is missing is an error that says how to mend it.

use std::sync::Arc;

use postern_relay::Repository;
use postern_sandbox::model::{Upstream, UpstreamError};
use postern_text::list;

use super::kind::{AgentKind, KeySetup};
use crate::error::{Error, Result};
use crate::settings::Settings;

/// Where an agent is to run.
#[derive(Clone, Copy)]
pub enum Venue<'a> {
    /// With no repository, there is no login.
    OwnSandbox(Option<&'a Repository>),
    /// What is installed or signed in there shows only once it is started.
    BeyondWayIn,
}

pub struct ChosenAgent {
    pub kind: AgentKind,
    pub model: Option<String>,
    /// With none, the agent reaches its model by itself.
    pub key: Option<KeyAccess>,
}

pub struct KeyAccess {
    pub setup: KeySetup,
    pub upstream: Arc<Upstream>,
}

impl ChosenAgent {
    /// Fails unless the agent could be started and could reach a model.
    pub fn ready(kind: AgentKind, model: Option<String>, venue: Venue) -> Result<Self> {
        let Venue::OwnSandbox(repository) = venue else {
            return Self::as_it_is(kind, model);
        };
        kind.require_program()?;
        let agent = Self::as_it_is(kind, model)?;
        let is_signed_in = repository.is_some_and(|repository| agent.kind.is_signed_in(repository));
        if agent.key.is_none() && !agent.kind.with_key.is_empty() && !is_signed_in {
            return Err(agent.lack_of_key());
        }
        Ok(agent)
    }

    pub fn as_it_is(kind: AgentKind, model: Option<String>) -> Result<Self> {
        let key = first_key(&kind)?;
        let usual_model = key.as_ref().and_then(|key| key.setup.model.clone());
        let model = model.or(kind.owners_model.clone()).or(usual_model);
        // It goes into the agent's own settings, in JSON.
        let is_plain =
            |letter: char| letter.is_ascii_alphanumeric() || "._-:/@+[]".contains(letter);
        if let Some(model) = &model
            && (model.is_empty() || !model.chars().all(is_plain))
        {
            return Err(Error::usage(format!("`{model:.80}` can't name a model"))
                .hint("give the name that its API knows it by, as in gpt-5.5"));
        }
        if model.is_none() && kind.command.iter().any(|word| word.contains("{model}")) {
            return Err(Error::usage(format!("the command of {} needs a model's name", kind.name))
                .hint(format!(
                    "give --model, or put `model` under [agent.{}] in the settings",
                    kind.name
                )));
        }
        if key.is_none() && kind.command.iter().any(|word| word.contains("{key}")) {
            let agent = Self { kind, model, key };
            return Err(agent.lack_of_key());
        }
        Ok(Self { kind, model, key })
    }

    fn lack_of_key(&self) -> Error {
        Error::usage(format!("{} has no key for its model", self.kind.name))
            .hint(self.how_to_get_access())
    }

    pub fn how_to_get_access(&self) -> String {
        let kind = &self.kind;
        let mut ways = Vec::new();
        for KeySetup { api, .. } in &kind.with_key {
            ways.push(format!(
                "export {}=… (for a local server, {})",
                api.key_variable(),
                api.address_variable()
            ));
        }
        if let Some(sign_in) = &kind.sign_in {
            ways.push(format!(
                "sign in, once for this repository: postern shell --agent {} -- {}",
                kind.name, sign_in.command
            ));
        }
        if ways.is_empty() {
            return format!("give [agent.{}] its `api` in the settings", kind.name);
        }
        ways.join("\nor ")
    }

    /// Says which agent this is, and how it reaches its model.
    pub fn describe(&self) -> String {
        let mut words = self.kind.name.clone();
        if let Some(model) = &self.model {
            words += &format!(" on {model}");
        }
        match &self.key {
            Some(key) => format!("{words}, with {}", key.upstream.describe()),
            None if self.kind.sign_in.is_some() => format!("{words}, with its own login"),
            None => words,
        }
    }
}

fn first_key(kind: &AgentKind) -> Result<Option<KeyAccess>> {
    for setup in &kind.with_key {
        match Upstream::from_environment(setup.api) {
            Ok(Some(upstream)) => {
                return Ok(Some(KeyAccess { setup: setup.clone(), upstream: Arc::new(upstream) }));
            }
            Ok(None) => {}
            Err(UpstreamError::BadAddress(cause)) => return Err(cause.into()),
            Err(cause @ UpstreamError::BadKey(_)) => {
                return Err(Error::usage(cause).hint("copy the key again"));
            }
        }
    }
    Ok(None)
}

/// Returns the name of the one agent that is installed, or fails with a list of them.
pub fn only_installed(settings: &Settings, venue: Venue) -> Result<String> {
    let all = AgentKind::all(settings)?;
    let mut installed = Vec::new();
    let mut commands = String::new();
    for kind in all.values() {
        if kind.is_installed() {
            installed.push(kind.name.clone());
        } else if let Some(install) = &kind.install {
            commands += &format!("\n{:10}{install}", kind.name);
        }
    }
    let choose = "give --agent NAME, or put agent = \"NAME\" under [run] in the settings";
    match (installed.as_slice(), venue) {
        ([only], _) => Ok(only.clone()),
        ([], Venue::OwnSandbox(_)) => {
            Err(Error::usage("no agent is installed")
                .hint(format!("install one of these:{commands}")))
        }
        ([], Venue::BeyondWayIn) => {
            let message =
                format!("which agent does the sandbox have? Postern knows {}", list(all.keys()));
            Err(Error::usage(message).hint(choose))
        }
        (several, _) => {
            Err(Error::usage(format!("several agents are installed: {}", list(several)))
                .hint(choose))
        }
    }
}
