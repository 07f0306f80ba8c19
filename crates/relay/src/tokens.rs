//! Tokens: random, stored hashed, and read afresh for each request, so that a change takes effect at once.

use std::collections::HashSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::error::{Code, Result};
use crate::pattern::Pattern;
use crate::share::Agent;
use crate::submission::now;
use crate::wording::list;
use crate::{lock, state};

/// Lets a secret scanner, Postern's own included, know a token by sight.
const PREFIX: &str = "pstn_";

#[derive(Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    /// `None`: whatever the share allows. Empty: read-only.
    pub write: Option<Vec<Pattern>>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    sha256: String,
}

impl Token {
    pub fn is_expired(&self) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= Timestamp::now())
    }

    /// What it may do, in a few words.
    pub fn access(&self) -> String {
        match self.write.as_deref() {
            None => "writes what the share allows".to_owned(),
            Some([]) => "read-only".to_owned(),
            Some(patterns) => format!("writes {}", list(patterns)),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    tokens: Vec<Token>,
}

/// Their hashes.
pub struct LiveTokens(HashSet<String>);

impl LiveTokens {
    /// Whether the token that `agent` came with is among them.
    pub fn admits(&self, agent: &Agent) -> bool {
        agent.token.as_ref().is_some_and(|hash| self.0.contains(hash))
    }
}

pub struct Tokens {
    folder: PathBuf,
}

impl Tokens {
    pub(crate) fn new(state_folder: PathBuf) -> Self {
        Self { folder: state_folder }
    }

    pub fn list(&self) -> Result<Vec<Token>> {
        Ok(state::load::<Stored>(&self.file())?.unwrap_or_default().tokens)
    }

    /// Returns the secret, which is never to be had again. An expired token of the same name is replaced.
    pub fn add(
        &self,
        name: &str,
        write: Option<Vec<Pattern>>,
        expires_at: Option<Timestamp>,
    ) -> Result<String> {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        if !plain || !(1..=40).contains(&name.len()) || name == Agent::STDIO {
            let hint =
                "use up to 40 letters, digits, dots, dashes and underscores, and not `stdio`";
            return Err(Code::InvalidInput.error(format!("`{name:.80}` can't name a token"), hint));
        }
        let secret = format!("{PREFIX}{}", state::random_hex(24)?);
        self.update(|tokens| {
            tokens.retain(|token| token.name != name || !token.is_expired());
            if tokens.iter().any(|token| token.name == name) {
                let hint =
                    format!("choose another name, or run `postern token revoke {name}` first");
                return Err(
                    Code::Conflict.error(format!("there is already a token named {name}"), hint)
                );
            }
            tokens.push(Token {
                name: name.to_owned(),
                write,
                created_at: now(),
                expires_at,
                sha256: hash(&secret),
            });
            Ok(())
        })?;
        Ok(secret)
    }

    pub fn revoke(&self, name: &str) -> Result<()> {
        self.update(|tokens| {
            let unknown = || {
                Code::NotFound
                    .error(format!("there is no token named {name}"), "see `postern token list`")
            };
            tokens.remove(tokens.iter().position(|token| token.name == name).ok_or_else(unknown)?);
            Ok(())
        })
    }

    pub(crate) fn authenticate(&self, secret: &str) -> Result<Option<Agent>> {
        let offered = hash(secret);
        let token = self
            .list()?
            .into_iter()
            .find(|token| token.sha256.as_bytes().ct_eq(offered.as_bytes()).into());
        Ok(token.filter(|token| !token.is_expired()).map(|token| Agent {
            name: token.name,
            write: token.write,
            token: Some(token.sha256),
        }))
    }

    /// The tokens that are neither revoked nor expired.
    pub fn live(&self) -> Result<LiveTokens> {
        let live = self.list()?.into_iter().filter(|token| !token.is_expired());
        Ok(LiveTokens(live.map(|token| token.sha256).collect()))
    }

    pub(crate) fn check_live(&self, agent: &Agent) -> Result<()> {
        if agent.token.is_none() || self.live()?.admits(agent) {
            return Ok(());
        }
        Err(Code::Refused
            .error("the token has been revoked, or has expired", "ask the owner for a new one"))
    }

    fn file(&self) -> PathBuf {
        self.folder.join("tokens.json")
    }

    fn update(&self, change: impl FnOnce(&mut Vec<Token>) -> Result<()>) -> Result<()> {
        lock::update(&self.file(), |stored: &mut Stored| change(&mut stored.tokens))
    }
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
