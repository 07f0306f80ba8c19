//! The loop for a model behind HTTP: send the history, run the calls that come back, and repeat.
//!
//! The history only grows. Anthropic refuses a changed one, and every server caches by its prefix.

mod anthropic;
mod completions;
mod http;
mod responses;

use postern_probe::Program;
use reqwest::Url;
use serde_json::{Value, json};

use crate::toolbox::{ToolCall, Toolbox};
use crate::{Ledger, Result, Usage};

/// This has no `Debug`, so that a key can't be logged by accident.
pub struct Api {
    pub format: Format,
    pub base: Url,
    pub credentials: Vec<Credential>,
    /// A server with one model needs no name.
    pub model: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Format {
    Anthropic,
    /// OpenAI's chat completions, which other servers imitate.
    Completions,
    /// OpenAI's Responses API.
    Responses,
}

pub enum Credential {
    /// Sent as `x-api-key`.
    Key(String),
    Bearer(String),
}

/// A model's whole reply.
struct Turn {
    /// What to add to the history.
    messages: Vec<Value>,
    text: String,
    calls: Vec<ToolCall>,
    /// The model wants to go on with no new input.
    is_paused: bool,
}

pub(crate) struct Chat<'a> {
    api: &'a Api,
    http: http::Client<'a>,
    prompt: String,
    toolbox: Toolbox,
    history: Vec<Value>,
}

impl<'a> Chat<'a> {
    pub async fn start(api: &'a Api, prompt: String, server: Option<Program>) -> Result<Self> {
        let http = http::Client::new(api)?;
        let toolbox = match server {
            Some(server) => Toolbox::open(server).await?,
            None => Toolbox::default(),
        };
        Ok(Self { api, http, prompt, toolbox, history: Vec::new() })
    }

    /// The model's next answer, after any calls that it makes.
    pub async fn say(&mut self, text: &str, ledger: &mut Ledger) -> Result<String> {
        self.history.push(json!({"role": "user", "content": text}));
        let mut answer = String::new();
        loop {
            ledger.check_room()?;
            let turn = self.turn(ledger).await?;
            self.history.extend(turn.messages);
            if turn.calls.is_empty() {
                answer += &turn.text;
                if turn.is_paused {
                    continue;
                }
                return Ok(answer);
            }
            answer.clear();
            // No use in fetching what the model will never see.
            ledger.check_room()?;
            let outcomes = self.toolbox.run(&turn.calls, ledger).await?;
            match self.api.format {
                Format::Anthropic => self.history.push(anthropic::results(&outcomes)),
                Format::Completions => {
                    self.history.extend(outcomes.iter().map(completions::result))
                }
                Format::Responses => self.history.extend(outcomes.iter().map(responses::result)),
            }
        }
    }

    async fn turn(&self, ledger: &mut Ledger) -> Result<Turn> {
        let (tools, model) = (&self.toolbox.tools, self.api.model.as_deref());
        let format = self.api.format;
        let mut body = match format {
            Format::Anthropic => anthropic::request(&self.prompt, tools, &self.history),
            Format::Completions => completions::request(&self.prompt, tools, &self.history),
            Format::Responses => responses::request(&self.prompt, tools, &self.history),
        };
        if let Some(model) = model {
            body["model"] = model.into();
        }
        if let Some(limit) = ledger.limits.reply_tokens {
            let field = match format {
                Format::Anthropic | Format::Completions => "max_tokens",
                // It is the one name that OpenAI's reasoning models accept.
                Format::Responses => "max_output_tokens",
            };
            body[field] = limit.into();
        }
        let reply = self.http.post(&body, ledger).await?;
        let usage = &reply["usage"];
        let (usage, turn) = match format {
            Format::Anthropic => (Usage::anthropic(usage), anthropic::turn(&reply)),
            Format::Completions => (
                Usage::openai(usage, "prompt_tokens", "completion_tokens"),
                completions::turn(&reply, ledger.calls.len()),
            ),
            Format::Responses => (
                Usage::openai(usage, "input_tokens", "output_tokens"),
                responses::turn(&reply, ledger.limits.reply_tokens),
            ),
        };
        ledger.usage = ledger.usage.plus(usage).priced(model);
        turn
    }
}
