//! Where a model behind HTTP is, and how to speak to it. A key has no `Debug`, so that it can't be logged by accident.

use reqwest::Url;

pub struct Api {
    pub format: Format,
    /// The address that the format's own path is added to.
    pub base: Url,
    pub credentials: Vec<Credential>,
    /// The model's name, which a server with only one doesn't need.
    pub model: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's chat completions, which other servers imitate.
    Completions,
    /// OpenAI's Responses API.
    Responses,
}

pub enum Credential {
    /// A key that is sent as `x-api-key`.
    Key(String),
    /// A token that is sent as `authorization`.
    Bearer(String),
}
