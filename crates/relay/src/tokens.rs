//! Tokens: random, stored hashed, and read afresh for each request, so that a change takes effect at once.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::error::{Code, Result};
use crate::lock::Lock;
use crate::names::Pattern;
use crate::repository::Repository;
use crate::share::Agent;
use crate::state;
use crate::submission::now;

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
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    tokens: Vec<Token>,
}

pub struct Tokens {
    folder: PathBuf,
}

impl Repository {
    pub fn tokens(&self) -> Tokens {
        Tokens { folder: self.state_folder() }
    }
}

impl Tokens {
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
        let mut random = [0; 24];
        getrandom::fill(&mut random).map_err(|error| std::io::Error::other(error.to_string()))?;
        let secret = format!("{PREFIX}{}", hex::encode(random));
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

    /// The agent that holds `secret`, if it is a live token.
    pub fn authenticate(&self, secret: &str) -> Result<Option<Agent>> {
        let offered = hash(secret);
        let token = self
            .list()?
            .into_iter()
            .find(|token| token.sha256.as_bytes().ct_eq(offered.as_bytes()).into());
        Ok(token
            .filter(|token| !token.is_expired())
            .map(|token| Agent { name: token.name, write: token.write }))
    }

    fn file(&self) -> PathBuf {
        self.folder.join("tokens.json")
    }

    /// Tokens have a lock of their own, so that revoking one never waits for a landing.
    fn update(&self, change: impl FnOnce(&mut Vec<Token>) -> Result<()>) -> Result<()> {
        state::create_folder(&self.folder)?;
        let _lock = Lock::acquire(&self.folder.join("tokens-lock"))?;
        let mut tokens = self.list()?;
        change(&mut tokens)?;
        state::store(&self.file(), &Stored { tokens })
    }
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
