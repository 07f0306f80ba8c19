//! What a run has spent.

use serde::Serialize;
use serde_json::Value;

/// Dollars for a million tokens, in and out.
const PRICES: [(&str, f64, f64); 4] = [
    ("claude-sonnet-5-6", 2.0, 10.0),
    ("claude-sonnet-5", 2.0, 10.0),
    ("claude-opus-5-6", 4.0, 20.0),
    ("claude-haiku-5-5", 0.1, 0.5),
];
/// What reading and writing the prompt cache cost, against plain input.
const CACHE_RATES: (f64, f64) = (0.1, 1.25);

/// A count that a server leaves out is 0.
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
    /// One turn in Anthropic's format, whose `input_tokens` leaves out the cached ones.
    pub(crate) fn anthropic(usage: &Value) -> Self {
        let count = |name| usage[name].as_u64().unwrap_or(0);
        let (read, written) =
            (count("cache_read_input_tokens"), count("cache_creation_input_tokens"));
        Self {
            turns: 1,
            input_tokens: count("input_tokens").saturating_add(read).saturating_add(written),
            cache_read_tokens: read,
            cache_write_tokens: written,
            output_tokens: count("output_tokens"),
            estimated_cost_usd: None,
        }
    }

    /// One turn in either of OpenAI's formats, which differ in what they name the `input` and the `output`.
    pub(crate) fn openai(usage: &Value, input: &str, output: &str) -> Self {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        Self {
            turns: 1,
            input_tokens: count(&usage[input]),
            cache_read_tokens: count(&usage[format!("{input}_details")]["cached_tokens"]),
            output_tokens: count(&usage[output]),
            ..Self::default()
        }
    }

    pub(crate) fn plus(self, more: Self) -> Self {
        Self {
            turns: self.turns.saturating_add(more.turns),
            input_tokens: self.input_tokens.saturating_add(more.input_tokens),
            cache_read_tokens: self.cache_read_tokens.saturating_add(more.cache_read_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_add(more.cache_write_tokens),
            output_tokens: self.output_tokens.saturating_add(more.output_tokens),
            ..self
        }
    }

    pub(crate) fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// With its cost, if the model's price is known and tokens were counted.
    pub(crate) fn priced(self, model: Option<&str>) -> Self {
        let price = PRICES.iter().find(|(name, ..)| Some(*name) == model && self.tokens() > 0);
        let (read, written) = (self.cache_read_tokens as f64, self.cache_write_tokens as f64);
        let plain = (self.input_tokens as f64 - read - written).max(0.0);
        let input = plain + read * CACHE_RATES.0 + written * CACHE_RATES.1;
        let cost =
            price.map(|(_, r#in, out)| (input * r#in + self.output_tokens as f64 * out) / 1e6);
        Self { estimated_cost_usd: cost, ..self }
    }
}
