//! The `[run]` and `[agent.NAME]` tables, which the repository's settings and the user's own may both have.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use postern_sandbox::model::Api;
use postern_sandbox::names_a_models_key;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

const DEFAULT_MAX_TURNS: u64 = 10;
const DEFAULT_MAX_TOKENS: u64 = 50_000_000;
const DEFAULT_TURN_TIMEOUT: Duration = Duration::from_secs(2 * 3600);

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    pub agent: Option<String>,
    max_turns: Option<NonZeroU64>,
    max_tokens: Option<NonZeroU64>,
    #[serde(deserialize_with = "timeout")]
    turn_timeout: Option<Duration>,
}

/// Under a built-in agent's name, it changes only what it names.
#[derive(Clone, Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table with the agent's name, as in [agent.mine]"
)]
pub struct AgentSettings {
    #[serde(deserialize_with = "command")]
    pub command: Option<Vec<String>>,
    pub api: Option<Api>,
    pub model: Option<String>,
    #[serde(deserialize_with = "variables")]
    pub env: BTreeMap<String, String>,
}

impl RunSettings {
    /// The repository's own values win.
    pub(super) fn joined_with(self, users: Self) -> Self {
        Self {
            agent: self.agent.or(users.agent),
            max_turns: self.max_turns.or(users.max_turns),
            max_tokens: self.max_tokens.or(users.max_tokens),
            turn_timeout: self.turn_timeout.or(users.turn_timeout),
        }
    }

    pub fn max_turns(&self) -> u64 {
        self.max_turns.map_or(DEFAULT_MAX_TURNS, NonZeroU64::get)
    }

    pub fn max_tokens(&self) -> u64 {
        self.max_tokens.map_or(DEFAULT_MAX_TOKENS, NonZeroU64::get)
    }

    pub fn turn_timeout(&self) -> Duration {
        self.turn_timeout.unwrap_or(DEFAULT_TURN_TIMEOUT)
    }
}

fn timeout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    postern_tasks::deserialize_timeout(deserializer).map(Some)
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    match Vec::<String>::deserialize(deserializer) {
        Ok(words) if words.first().is_some_and(|program| !program.trim().is_empty()) => {
            Ok(Some(words))
        }
        _ => Err(D::Error::custom(
            "give the program and its arguments as a list, as in [\"my-agent\", \"--acp\"]",
        )),
    }
}

fn variables<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let Ok(variables) = BTreeMap::<String, String>::deserialize(deserializer) else {
        return Err(D::Error::custom(
            "an agent's `env` is a table of texts, as in { LEVEL = \"high\" }",
        ));
    };
    for (name, value) in &variables {
        if names_a_models_key(name) && value != "{key}" {
            return Err(D::Error::custom(format!(
                "a model's key never enters a sandbox; give {name} the stand-in with \"{{key}}\""
            )));
        }
    }
    Ok(variables)
}
