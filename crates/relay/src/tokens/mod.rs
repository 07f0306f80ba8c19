//! Tokens: random, stored hashed, and read afresh for each request, so that a change takes effect at once.

mod home;

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use postern_git::Branch;
use postern_store::{Database, optional, required, text};
use postern_text::list;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::columns::{from_json, to_json};
use crate::error::{Code, Result};
use crate::hint::OwnerHint;
use crate::pattern::Pattern;
use crate::share::Agent;
use crate::slug::is_plain;
use crate::state;
use crate::submission::now;

/// Lets a secret scanner, Postern's own included, know a token by sight.
const PREFIX: &str = "pstn_";
const SECRET_BYTES: usize = 24;
const MAX_NAME_CHARS: usize = 40;

#[derive(Clone)]
pub struct Token {
    pub name: String,
    /// `None`: whatever the share allows. Empty: read-only.
    pub write: Option<Vec<Pattern>>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// Nobody was given its secret, so only a [`StandIn`] can use it.
    pub is_for_tunnels: bool,
    sha256: String,
}

impl Token {
    pub fn is_expired(&self) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= Timestamp::now())
    }

    pub fn writes_only(&self, branch: &Branch) -> bool {
        self.write.as_deref().and_then(Pattern::only_branch).as_ref() == Some(branch)
    }

    fn into_agent(self) -> Agent {
        Agent { name: self.name, write: self.write, token: Some(self.sha256) }
    }

    /// Says what the token may do, in a few words.
    pub fn access(&self) -> String {
        match self.write.as_deref() {
            None => "writes what the share allows".to_owned(),
            Some([]) => "read-only".to_owned(),
            Some(patterns) => format!("writes {}", list(patterns)),
        }
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            name: row.get(0)?,
            write: from_json(row, 1)?,
            created_at: required(row, 2)?,
            expires_at: optional(row, 3)?,
            is_for_tunnels: row.get(4)?,
            sha256: row.get(5)?,
        })
    }
}

/// The hashes of the tokens that are neither revoked nor expired.
pub struct LiveTokens(HashSet<String>);

impl LiveTokens {
    /// Whether the token that `agent` came with is among them.
    pub fn admits(&self, agent: &Agent) -> bool {
        agent.token.as_ref().is_some_and(|hash| self.0.contains(hash))
    }
}

/// A token's secret, which has the right form but need not open anything.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Secret(String);

impl Secret {
    pub fn random() -> Result<Self> {
        Ok(Self(format!("{PREFIX}{}", state::random_hex(SECRET_BYTES)?)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Secret {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.strip_prefix(PREFIX).map(hex::decode) {
            Some(Ok(bytes)) if bytes.len() == SECRET_BYTES => Ok(Self(text)),
            _ => Err("not a token"),
        }
    }
}

/// The one agent that a tunnel lets in. Only the hash of its token is stored, so the sandbox has a secret of its own that
/// stands in for that token. It opens nothing anywhere else, and nothing once the token is revoked.
#[derive(Clone)]
pub struct StandIn {
    pub agent: Agent,
    pub secret: Secret,
}

/// A repository's tokens.
pub struct Tokens {
    database: Arc<Database>,
}

impl Tokens {
    pub(crate) fn new(database: Arc<Database>) -> Self {
        Self { database }
    }

    /// Lists the tokens, oldest first.
    pub fn list(&self) -> Result<Vec<Token>> {
        // Asked first, so that tokens which another process then drops from a copy aren't returned.
        let is_at_home = home::is_at_home(&self.database)?;
        let tokens = self.read_all()?;
        if is_at_home || tokens.is_empty() {
            return Ok(tokens);
        }
        self.change(|| self.read_all())
    }

    /// Returns the secret, which is never to be had again. An expired token of the same name is replaced.
    pub fn add(
        &self,
        name: &str,
        write: Option<Vec<Pattern>>,
        expires_at: Option<Timestamp>,
    ) -> Result<String> {
        let Secret(secret) = Secret::random()?;
        self.insert(&Token {
            name: name.to_owned(),
            write,
            created_at: now(),
            expires_at,
            is_for_tunnels: false,
            sha256: hash(&secret),
        })?;
        Ok(secret)
    }

    fn insert(&self, token: &Token) -> Result<()> {
        let name = &token.name;
        let is_name = name.chars().all(is_plain) && (1..=MAX_NAME_CHARS).contains(&name.len());
        if !is_name || name == Agent::STDIO {
            let hint =
                "use up to 40 letters, digits, dots, dashes and underscores, and not `stdio`";
            return Err(Code::InvalidInput.error(format!("`{name:.80}` can't name a token"), hint));
        }
        let write = token.write.as_ref().map(to_json).transpose()?;
        self.change(|| {
            if self.read_all()?.iter().any(|other| other.name == *name && !other.is_expired()) {
                let message = format!("there is already a token named {name}");
                let hint = OwnerHint::RenameOrRevokeToken { token: name.clone() };
                return Err(Code::Conflict.error(message, hint));
            }
            self.delete(name)?;
            self.database.execute(
                "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)",
                params![
                    name,
                    write,
                    token.created_at.to_string(),
                    text(token.expires_at),
                    token.is_for_tunnels,
                    token.sha256
                ],
            )?;
            Ok(())
        })
    }

    pub fn revoke(&self, name: &str) -> Result<()> {
        self.change(|| {
            if !self.delete(name)? {
                let message = format!("there is no token named {name}");
                return Err(Code::NotFound.error(message, OwnerHint::ListTokens));
            }
            self.database.mark_as_guard();
            Ok(())
        })
    }

    /// Revokes those of the named tokens that are still there and write only `branch`.
    pub fn revoke_confined_to(&self, branch: &Branch, names: &[String]) -> Result<()> {
        self.change(|| {
            for token in self.read_all()? {
                if token.writes_only(branch) && names.contains(&token.name) {
                    self.delete(&token.name)?;
                    self.database.mark_as_guard();
                }
            }
            Ok(())
        })
    }

    /// Keeps what to tell whoever comes with one of the named tokens once it has been revoked.
    pub fn leave_farewell(&self, names: &[String], text: &str) -> Result<()> {
        self.database.write_unsynced(|| {
            for name in names {
                let statement =
                    "REPLACE INTO farewells SELECT sha256, ? FROM tokens WHERE name = ?";
                self.database.execute(statement, [text, name])?;
            }
            Ok(())
        })
    }

    pub fn farewell_for(&self, secret: &str) -> Result<Option<String>> {
        let query = "SELECT text FROM farewells WHERE sha256 = ?";
        Ok(self.database.first_row(query, [hash(secret)], |row| row.get(0))?)
    }

    /// Returns the agent of a live token that writes only `branch`: the one called `name`, if there are several.
    pub fn agent_confined_to(&self, branch: &Branch, name: &str) -> Result<Option<Agent>> {
        let mut confined = self.list()?;
        confined.retain(|token| token.writes_only(branch) && !token.is_expired());
        let chosen = confined.into_iter().min_by_key(|token| token.name != name);
        Ok(chosen.map(Token::into_agent))
    }

    /// Returns a name that no token has, as near to `wanted` as can be.
    pub fn free_name(&self, wanted: &str) -> Result<String> {
        Ok(free_name(wanted, &self.list()?))
    }

    /// Makes a token for tunnels that writes only `branch`, with a name as near to `name` as is free.
    pub fn add_confined_to(&self, branch: &Branch, name: &str) -> Result<Agent> {
        let token = Token {
            name: self.free_name(name)?,
            write: Some(vec![branch.clone().into()]),
            created_at: now(),
            expires_at: None,
            is_for_tunnels: true,
            sha256: hash(Secret::random()?.as_str()),
        };
        self.insert(&token)?;
        Ok(token.into_agent())
    }

    /// Returns the agent whose live token has this secret. With a `stand_in`, only its secret and its agent's own are known.
    pub(crate) fn authenticate(
        &self,
        secret: &str,
        stand_in: Option<&StandIn>,
    ) -> Result<Option<Agent>> {
        let offered = hash(secret);
        let is_offered = |known: &str| bool::from(known.as_bytes().ct_eq(offered.as_bytes()));
        let is_opened = |token: &Token| match stand_in {
            None => is_offered(&token.sha256),
            Some(StandIn { agent, secret }) => {
                agent.token.as_ref() == Some(&token.sha256)
                    && (is_offered(&hash(secret.as_str())) || is_offered(&token.sha256))
            }
        };
        let token = self.list()?.into_iter().find(is_opened);
        Ok(token.filter(|token| !token.is_expired()).map(Token::into_agent))
    }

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

    fn read_all(&self) -> Result<Vec<Token>> {
        let query = "SELECT name, write, created_at, expires_at, is_for_tunnels, sha256 FROM tokens ORDER BY rowid";
        Ok(self.database.rows(query, [], Token::from_row)?)
    }

    /// Says whether there was a token of that name.
    fn delete(&self, name: &str) -> Result<bool> {
        Ok(self.database.execute("DELETE FROM tokens WHERE name = ?", [name])? > 0)
    }

    fn change<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        state::create_folder(self.database.folder())?;
        self.database.write(|| {
            home::settle(&self.database)?;
            change()
        })
    }
}

/// Returns `wanted` as a token's name, with a number added if that is taken.
fn free_name(wanted: &str, tokens: &[Token]) -> String {
    let wanted = wanted.replace(|character| !is_plain(character), "-");
    let is_taken =
        |name: &str| name == Agent::STDIO || tokens.iter().any(|token| token.name == name);
    let mut name = format!("{wanted:.MAX_NAME_CHARS$}");
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        let suffix = format!("-{number}");
        name = format!("{wanted:.0$}{suffix}", MAX_NAME_CHARS - suffix.len());
    }
    name
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
