//! What all of the relay's tools share: who is calling, a thread to block on, and errors that are safe to send.

use std::str::FromStr;
use std::sync::Arc;

use bytesize::ByteSize;
use postern_relay::{Agent, Branch, Problem, Relay, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{About, Failure, Reply, Tool};
use crate::turns::Turns;

/// Calls at once, for each tool: each starts a few Git processes, and a queue for one tool must not stall the rest.
const MOST_CONCURRENT_CALLS: usize = 16;
/// Room in a reply for all but its archive.
const REPLY_OVERHEAD: u64 = 8 * 1024;

#[derive(Clone)]
pub struct Kit {
    pub relay: Arc<Relay>,
    /// Who calls when the transport doesn't say.
    pub agent: Option<Agent>,
    pub reply_limit: ByteSize,
}

/// One agent's call.
pub struct Call<'a> {
    pub relay: &'a Relay,
    pub agent: &'a Agent,
    pub reply_limit: ByteSize,
}

impl Kit {
    /// Every error passes through [`Relay::disclose`] here, so that no tool can leak one.
    pub fn tool<Input, Output>(&self, about: About, run: fn(&Call, Input) -> Result<Output>) -> Tool
    where
        Input: DeserializeOwned + JsonSchema + Send + 'static,
        Output: Reply + Send + 'static,
    {
        let (kit, turns) = (self.clone(), Turns::new(MOST_CONCURRENT_CALLS));
        Tool::new(about, move |input, extensions| {
            let (Kit { relay, agent, reply_limit }, turns) = (kit.clone(), turns.clone());
            async move {
                let authenticated = extensions
                    .get::<axum::http::request::Parts>()
                    .and_then(|parts| parts.extensions.get());
                let agent = authenticated.cloned().or(agent).ok_or_else(Failure::internal)?;
                let _turn = turns.take(&agent).await;
                let work = move || {
                    run(&Call { relay: &relay, agent: &agent, reply_limit }, input)
                        .map_err(|error| relay.disclose(error))
                };
                Ok(tokio::task::spawn_blocking(work).await.map_err(|_| Failure::internal())??)
            }
        })
    }
}

impl From<Problem> for Failure {
    fn from(Problem { code, message, hint, paths, number }: Problem) -> Self {
        let failure = Self::new(code.as_str(), message, hint);
        let failure = if paths.is_empty() { failure } else { failure.with("paths", paths) };
        number.into_iter().fold(failure, |failure, number| failure.with("number", number))
    }
}

impl Call<'_> {
    pub fn branch(&self, named: Option<String>) -> Result<Branch> {
        parse(named)?.map_or_else(|| self.relay.default_branch(self.agent), Ok)
    }

    pub fn repo_name(&self) -> String {
        self.relay.repository().name()
    }

    /// The most bytes that fit in a reply once they are in base64.
    pub fn payload_limit(&self) -> u64 {
        (self.reply_limit.0 - REPLY_OVERHEAD) / 4 * 3
    }
}

/// Models send an empty string for an argument that they mean to leave out.
pub fn parse<T: FromStr<Err = Problem>>(text: Option<String>) -> Result<Option<T>> {
    Ok(text.filter(|text| !text.is_empty()).map(|text| text.parse()).transpose()?)
}
