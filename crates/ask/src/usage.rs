//! What a run has spent. The cost is an estimate from a short list of prices, and is left out for any other model.

use serde::Serialize;
use serde_json::Value;

/// A model's price, in dollars for a million tokens.
struct Price {
    model: &'static str,
    input: f64,
    output: f64,
}

const PRICES: [Price; 4] = [
    Price { model: "claude-sonnet-5-6", input: 2.0, output: 10.0 },
    Price { model: "claude-sonnet-5", input: 2.0, output: 10.0 },
    Price { model: "claude-opus-5-6", input: 4.0, output: 20.0 },
    Price { model: "claude-haiku-5-5", input: 0.1, output: 0.5 },
];
/// What a token that is read from the prompt cache costs, against one of plain input.
const CACHE_READ_RATE: f64 = 0.1;
/// What a token that is written to the prompt cache costs, against one of plain input.
const CACHE_WRITE_RATE: f64 = 1.25;

/// Turns, tokens and cost. A count that a server leaves out is 0.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Usage {
    pub turns: u64,
    /// All of the input, cached or not.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub estimated_cost_usd: Option<f64>,
}

impl Usage {
    /// Reads one turn's usage in Anthropic's format, whose `input_tokens` leaves out the cached ones.
    pub(crate) fn from_anthropic(usage: &Value) -> Self {
        let cache_read_tokens = token_count(&usage["cache_read_input_tokens"]);
        let cache_write_tokens = token_count(&usage["cache_creation_input_tokens"]);
        let cached_tokens = cache_read_tokens.saturating_add(cache_write_tokens);
        Self {
            turns: 1,
            input_tokens: token_count(&usage["input_tokens"]).saturating_add(cached_tokens),
            cache_read_tokens,
            cache_write_tokens,
            output_tokens: token_count(&usage["output_tokens"]),
            estimated_cost_usd: None,
        }
    }

    /// Reads one turn's usage in either of OpenAI's formats, which differ only in the names of two fields.
    pub(crate) fn from_openai(usage: &Value, input_field: &str, output_field: &str) -> Self {
        let input_details = &usage[format!("{input_field}_details")];
        Self {
            turns: 1,
            input_tokens: token_count(&usage[input_field]),
            cache_read_tokens: token_count(&input_details["cached_tokens"]),
            output_tokens: token_count(&usage[output_field]),
            ..Self::default()
        }
    }

    /// Adds the turns and tokens of `more`. The cost stays as it was.
    pub(crate) fn add(&mut self, more: Self) {
        self.turns = self.turns.saturating_add(more.turns);
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }

    /// Returns the input and the output together.
    pub(crate) fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// Returns the cost in dollars, if the price of `model` is known and tokens were counted.
    pub(crate) fn cost_with(&self, model: &str) -> Option<f64> {
        if self.tokens() == 0 {
            return None;
        }
        let price = PRICES.iter().find(|price| price.model == model)?;
        let read = self.cache_read_tokens as f64;
        let written = self.cache_write_tokens as f64;
        let uncached = (self.input_tokens as f64 - read - written).max(0.0);
        let weighted_input = uncached + read * CACHE_READ_RATE + written * CACHE_WRITE_RATE;
        Some((weighted_input * price.input + self.output_tokens as f64 * price.output) / 1e6)
    }
}

fn token_count(field: &Value) -> u64 {
    field.as_u64().unwrap_or(0)
}
