//! Tokens: random, stored hashed, and read afresh for each request, so that a change takes effect at once.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use postern_git::Branch;
use postern_text::list;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::error::{Code, Result};
use crate::hint::OwnerHint;
use crate::pattern::Pattern;
use crate::share::Agent;
use crate::slug::is_plain;
use crate::submission::now;
use crate::{lock, state};

/// Lets a secret scanner, Postern's own included, know a token by sight.
const PREFIX: &str = "pstn_";
const SECRET_BYTES: usize = 24;
const LONGEST_NAME: usize = 40;

#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    /// `None`: whatever the share allows. Empty: read-only.
    pub write: Option<Vec<Pattern>>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// Nobody was given its secret, so only a [`StandIn`] can use it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    home: Option<Home>,
}

/// Where the file of tokens was last used. A copy of a repository has a copy of that file, which must open nothing,
/// while a repository that has only been moved keeps its tokens.
#[derive(Serialize, Deserialize)]
struct Home {
    file: String,
    /// Random, so that a new repository in the old place isn't taken for the original.
    id: String,
}

impl Home {
    /// Whether the file that it was made for is still there, and is another than `here`.
    fn has_original_apart_from(&self, here: &Path) -> bool {
        let there = Path::new(&self.file);
        let is_original = |stored: Stored| stored.home.is_some_and(|home| home.id == self.id);
        !same_file::is_same_file(there, here).unwrap_or(false)
            && state::load_cache(there).is_some_and(is_original)
    }
}

impl Stored {
    fn is_at_home_in(&self, file: &Path) -> bool {
        self.home.as_ref().is_some_and(|home| home.file == file.to_string_lossy())
    }

    /// Makes `file` its home, and drops the tokens if it is a copy.
    fn settle_in(&mut self, file: &Path) -> Result<()> {
        if self.is_at_home_in(file) {
            return Ok(());
        }
        if self.home.take_if(|home| home.has_original_apart_from(file)).is_some() {
            self.tokens.clear();
        }
        let id = self.home.take().map_or_else(|| state::random_hex(16), |home| Ok(home.id))?;
        self.home = Some(Home { file: file.to_string_lossy().into_owned(), id });
        Ok(())
    }
}

/// Their hashes.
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
        let bytes = text.strip_prefix(PREFIX).and_then(|digits| hex::decode(digits).ok());
        bytes.filter(|it| it.len() == SECRET_BYTES).map(|_| Self(text)).ok_or("not a token")
    }
}

/// The one agent that a tunnel lets in. Only the hash of its token is stored, so the sandbox has a secret of its own that
/// stands in for that token. It opens nothing anywhere else, and nothing once the token is revoked.
#[derive(Clone)]
pub struct StandIn {
    pub agent: Agent,
    pub secret: Secret,
}

pub struct Tokens {
    folder: PathBuf,
}

impl Tokens {
    pub(crate) fn new(state_folder: PathBuf) -> Self {
        Self { folder: state_folder }
    }

    pub fn list(&self) -> Result<Vec<Token>> {
        match state::load::<Stored>(&self.file())? {
            None => Ok(Vec::new()),
            Some(stored) if stored.is_at_home_in(&self.file()) => Ok(stored.tokens),
            Some(_) => self.update(|tokens| Ok(tokens.clone())),
        }
    }

    /// Returns the secret, which is never to be had again. An expired token of the same name is replaced.
    pub fn add(
        &self,
        name: &str,
        write: Option<Vec<Pattern>>,
        expires_at: Option<Timestamp>,
    ) -> Result<String> {
        self.insert(name, write, expires_at, false)
    }

    fn insert(
        &self,
        name: &str,
        write: Option<Vec<Pattern>>,
        expires_at: Option<Timestamp>,
        is_for_tunnels: bool,
    ) -> Result<String> {
        let is_name = name.chars().all(is_plain) && (1..=LONGEST_NAME).contains(&name.len());
        if !is_name || name == Agent::STDIO {
            let hint =
                "use up to 40 letters, digits, dots, dashes and underscores, and not `stdio`";
            return Err(Code::InvalidInput.error(format!("`{name:.80}` can't name a token"), hint));
        }
        let Secret(secret) = Secret::random()?;
        self.update(|tokens| {
            tokens.retain(|token| token.name != name || !token.is_expired());
            if tokens.iter().any(|token| token.name == name) {
                let hint = OwnerHint::RenameOrRevokeToken { token: name.to_owned() };
                return Err(
                    Code::Conflict.error(format!("there is already a token named {name}"), hint)
                );
            }
            tokens.push(Token {
                name: name.to_owned(),
                write,
                created_at: now(),
                expires_at,
                is_for_tunnels,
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
                    .error(format!("there is no token named {name}"), OwnerHint::ListTokens)
            };
            tokens.remove(tokens.iter().position(|token| token.name == name).ok_or_else(unknown)?);
            Ok(())
        })
    }

    /// Revokes those of the named tokens that are still there and write only `branch`.
    pub fn revoke_confined_to(&self, branch: &Branch, names: &[String]) -> Result<()> {
        self.update(|tokens| {
            tokens.retain(|token| !(token.writes_only(branch) && names.contains(&token.name)));
            Ok(())
        })
    }

    /// The agent of a live token that writes only `branch`: the one called `name`, if there are several.
    pub fn agent_confined_to(&self, branch: &Branch, name: &str) -> Result<Option<Agent>> {
        let confined =
            self.list()?.into_iter().filter(|it| it.writes_only(branch) && !it.is_expired());
        Ok(confined.min_by_key(|it| it.name != name).map(Token::into_agent))
    }

    /// Makes a token for tunnels that writes only `branch`, with a name as near to `name` as is free.
    pub fn add_confined_to(&self, branch: &Branch, name: &str) -> Result<Agent> {
        let (taken, name) = (self.list()?, name.replace(|c| !is_plain(c), "-"));
        let is_taken = |name: &str| name == Agent::STDIO || taken.iter().any(|it| it.name == name);
        let (mut free, mut number) = (format!("{name:.LONGEST_NAME$}"), 1);
        while is_taken(&free) {
            number += 1;
            let suffix = format!("-{number}");
            free = format!("{name:.0$}{suffix}", LONGEST_NAME - suffix.len());
        }
        let write = Some(vec![branch.clone().into()]);
        let secret = self.insert(&free, write.clone(), None, true)?;
        Ok(Agent { name: free, write, token: Some(hash(&secret)) })
    }

    /// With a `stand_in`, only its secret and its agent's own are known.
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

    fn update<T>(&self, change: impl FnOnce(&mut Vec<Token>) -> Result<T>) -> Result<T> {
        let file = self.file();
        lock::update(&file, |stored: &mut Stored| {
            stored.settle_in(&file)?;
            change(&mut stored.tokens)
        })
    }
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
