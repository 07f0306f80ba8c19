//! The loop for a model behind HTTP: send the history, run the calls that come back, and repeat.
//!
//! The history only grows. Anthropic refuses a changed one, and every server caches by its prefix. Nothing is streamed,
//! since no part of an answer can be shown before the whole has been checked.

mod anthropic;
mod completions;
mod endpoint;
mod http;
mod responses;
mod turn;

use postern_probe::Program;
use serde_json::{Value, json};

use crate::error::Result;
use crate::ledger::Ledger;
use crate::toolbox::{ToolResult, Toolbox};
pub use endpoint::{Api, Credential, Format};
use turn::{Turn, TurnRequest};

pub(crate) struct ApiChat<'a> {
    api: &'a Api,
    http: http::Client<'a>,
    system_prompt: String,
    toolbox: Toolbox,
    history: Vec<Value>,
}

impl<'a> ApiChat<'a> {
    /// Starts the tracker `server`, if there is one. Nothing is sent to the model yet.
    pub async fn start(
        api: &'a Api,
        system_prompt: String,
        server: Option<Program>,
    ) -> Result<Self> {
        let http = http::Client::new(api)?;
        let toolbox = match server {
            Some(server) => Toolbox::open(server).await?,
            None => Toolbox::default(),
        };
        Ok(Self { api, http, system_prompt, toolbox, history: Vec::new() })
    }

    /// Sends `message`, and returns the model's answer after any calls that it makes.
    pub async fn reply_to(&mut self, message: &str, ledger: &mut Ledger) -> Result<String> {
        self.history.push(json!({"role": "user", "content": message}));
        let mut answer = String::new();
        loop {
            ledger.require_room_for_turn()?;
            let turn = self.take_turn(ledger).await?;
            self.history.extend(turn.messages);

            if turn.calls.is_empty() {
                answer += &turn.text;
                if !turn.is_paused {
                    return Ok(answer);
                }
            } else {
                // What the model wrote before a call is no part of its answer.
                answer.clear();
                // There is no use in fetching what the model will never see.
                ledger.require_room_for_turn()?;
                let results = self.toolbox.run(&turn.calls, ledger).await?;
                self.add_to_history(&results);
            }
        }
    }

    async fn take_turn(&self, ledger: &mut Ledger) -> Result<Turn> {
        let reply = self.http.post(&self.request_body(ledger), ledger).await?;

        // A reply is paid for even if it turns out to be unusable.
        ledger.usage.add(match self.api.format {
            Format::Anthropic => anthropic::usage(&reply),
            Format::Completions => completions::usage(&reply),
            Format::Responses => responses::usage(&reply),
        });
        if let Some(model) = &self.api.model {
            ledger.usage.estimated_cost_usd = ledger.usage.cost_with(model);
        }

        match self.api.format {
            Format::Anthropic => anthropic::read_turn(&reply),
            Format::Completions => completions::read_turn(&reply, ledger.calls.len()),
            Format::Responses => responses::read_turn(&reply, ledger.limits.reply_tokens),
        }
    }

    fn request_body(&self, ledger: &Ledger) -> Value {
        let request = TurnRequest {
            system_prompt: &self.system_prompt,
            tools: &self.toolbox.tools,
            history: &self.history,
            max_reply_tokens: ledger.limits.reply_tokens,
        };
        let mut body = match self.api.format {
            Format::Anthropic => anthropic::request_body(&request),
            Format::Completions => completions::request_body(&request),
            Format::Responses => responses::request_body(&request),
        };
        if let Some(model) = &self.api.model {
            body["model"] = json!(model);
        }
        body
    }

    fn add_to_history(&mut self, results: &[ToolResult]) {
        match self.api.format {
            Format::Anthropic => self.history.push(anthropic::results_message(results)),
            Format::Completions => {
                self.history.extend(results.iter().map(completions::result_message))
            }
            Format::Responses => self.history.extend(results.iter().map(responses::result_item)),
        }
    }
}
