//! What all of the relay's tools share: who is calling, a thread to block on, and errors that are safe to send.

use std::str::FromStr;
use std::sync::Arc;

use bytesize::ByteSize;
use postern_relay::{Agent, Branch, Error, Relay, Result, Serving};
use rmcp::model::Extensions;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::error::ToolError;
use super::tool::{Reply, Tool, ToolInfo};
use crate::blocking;
use crate::tasks::TaskService;
use crate::turns::Turns;

/// How many calls of one tool run at once. Each tool has its own queue, so that a slow tool doesn't stall the others.
const MAX_CONCURRENT_CALLS: usize = 16;
/// The bytes of a reply that are kept for the fields other than its archive or bundle.
const REPLY_OVERHEAD: u64 = 8 * 1024;

/// Makes tools that work on one relay.
#[derive(Clone)]
pub struct RelayContext {
    pub tasks: Arc<TaskService>,
    /// The caller on stdio, where there are no tokens. Over HTTP each request brings its own.
    pub agent: Option<Agent>,
    pub reply_limit: ByteSize,
}

/// One agent's call.
pub struct RelayCall<'a> {
    pub relay: &'a Relay,
    pub tasks: &'a TaskService,
    pub agent: &'a Agent,
    pub reply_limit: ByteSize,
}

impl RelayContext {
    /// Every error passes through [`Relay::disclose`] here, so that no tool can leak one.
    pub fn tool<Input, Output>(
        &self,
        info: ToolInfo,
        run: fn(&RelayCall, Input) -> Result<Output>,
    ) -> Tool
    where
        Input: DeserializeOwned + JsonSchema + Send + 'static,
        Output: Reply + Send + 'static,
    {
        let context = self.clone();
        let turns = Turns::new(MAX_CONCURRENT_CALLS);
        Tool::new(info, move |input, extensions| {
            let agent = context.caller(&extensions);
            let tasks = Arc::clone(&context.tasks);
            let reply_limit = context.reply_limit;
            let turns = turns.clone();
            async move {
                let agent = agent?;
                let _turn = turns.take(&agent).await;
                let work = move || {
                    let relay = &tasks.relay;
                    run(&RelayCall { relay, tasks: &tasks, agent: &agent, reply_limit }, input)
                        .map_err(|error| relay.disclose(error))
                };
                Ok(blocking::spawn(work).await.map_err(ToolError::internal)??)
            }
        })
    }

    pub fn caller(&self, extensions: &Extensions) -> Result<Agent, ToolError> {
        attached(extensions)
            .or_else(|| self.agent.clone())
            .ok_or_else(|| ToolError::internal("the call has no caller"))
    }
}

/// Returns something that the transport has attached to the call: on stdio to the message, and over HTTP to its request.
pub fn attached<T: Clone + Send + Sync + 'static>(extensions: &Extensions) -> Option<T> {
    let over_http = || extensions.get::<axum::http::request::Parts>()?.extensions.get();
    extensions.get().or_else(over_http).cloned()
}

impl RelayCall<'_> {
    /// The part of the repository that the caller may read.
    pub fn serving(&self) -> Result<Serving<'_>> {
        self.relay.serving(self.agent)
    }

    /// The branch to read: the one that the call names, or else the one that the agent starts on.
    pub fn branch(&self, named: Option<String>) -> Result<Branch> {
        match parse(named)? {
            Some(branch) => Ok(branch),
            None => self.serving()?.starting_branch(self.agent),
        }
    }

    /// The branch to write: the one that the call names, or else the agent's own.
    pub fn target(&self, named: Option<String>) -> Result<Branch> {
        match parse(named)? {
            Some(branch) => Ok(branch),
            None => self.serving()?.own_branch(self.agent),
        }
    }

    pub fn repo_name(&self) -> String {
        self.relay.repository().name()
    }

    /// The most bytes that fit in a reply once they are in base64.
    pub fn payload_limit(&self) -> u64 {
        self.reply_limit.0.saturating_sub(REPLY_OVERHEAD) / 4 * 3
    }
}

/// Parses an optional argument. Models send an empty string for an argument that they mean to leave out.
pub fn parse<T: FromStr<Err: Into<Error>>>(text: Option<String>) -> Result<Option<T>> {
    match text.as_deref() {
        None | Some("") => Ok(None),
        Some(text) => text.parse().map(Some).map_err(Into::into),
    }
}
