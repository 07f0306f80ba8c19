//! Finding in a reply how many tokens it took, as it streams by. Each API says so in its own words.

use std::ops::AddAssign;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// A longer event, or a longer reply that isn't streamed, is not read.
const MAX_EVENT_SIZE: usize = 16 << 20;
/// For a reply that gives no count.
const BYTES_PER_TOKEN: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    /// Those that the provider had cached count too.
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
    }
}

/// A whole reply, or one event of a stream.
#[derive(Deserialize)]
struct Event {
    #[serde(alias = "usageMetadata")]
    usage: Option<Usage>,
    #[serde(alias = "response")]
    message: Option<Box<Event>>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    #[serde(alias = "promptTokenCount")]
    prompt_tokens: Option<u32>,
    #[serde(alias = "candidatesTokenCount")]
    completion_tokens: Option<u32>,
    #[serde(rename = "thoughtsTokenCount")]
    thoughts: Option<u32>,
}

impl Usage {
    /// Some gateways give each count under two names.
    fn tokens(&self) -> Tokens {
        let sum = |counts: &[Option<u32>]| counts.iter().flatten().copied().map(u64::from).sum();
        let input: u64 = sum(&[
            self.input_tokens,
            self.cache_creation_input_tokens,
            self.cache_read_input_tokens,
        ]);
        let output: u64 = sum(&[self.output_tokens]);
        Tokens {
            input: input.max(sum(&[self.prompt_tokens])),
            output: output.max(sum(&[self.completion_tokens, self.thoughts])),
        }
    }
}

/// Reads one reply.
#[derive(Default)]
pub(super) struct UsageReader {
    pub is_event_stream: bool,
    /// The line that has yet to end, or all of a reply that isn't streamed.
    unread: Vec<u8>,
    reply_size: u64,
    /// A stream's counts are running totals, so the highest stand.
    found: Option<Tokens>,
}

impl UsageReader {
    pub fn read(&mut self, chunk: &[u8]) {
        self.reply_size += chunk.len() as u64;
        let mut rest = chunk;
        if self.is_event_stream
            && let Some(last_break) = chunk.rfind_byte(b'\n')
        {
            let mut lines = std::mem::take(&mut self.unread);
            lines.extend(&chunk[..last_break]);
            self.read_lines(&lines);
            lines.clear();
            self.unread = lines;
            rest = &chunk[last_break + 1..];
        }
        if self.unread.len() < MAX_EVENT_SIZE {
            self.unread.extend(rest);
        }
    }

    fn read_lines(&mut self, lines: &[u8]) {
        if !lines.contains_str("\"usage") {
            return;
        }
        for data in lines.lines().filter_map(|line| line.strip_prefix(b"data:")) {
            if data.contains_str("\"usage") {
                self.read_json(data);
            }
        }
    }

    fn read_json(&mut self, json: &[u8]) {
        let events = if json.trim_ascii_start().starts_with(b"[") {
            serde_json::from_slice(json).unwrap_or_default()
        } else {
            Vec::from_iter(serde_json::from_slice::<Event>(json).ok())
        };
        for event in events {
            if let Some(usage) = event.usage.or(event.message.and_then(|inner| inner.usage)) {
                let tokens = usage.tokens();
                let found = self.found.get_or_insert_default();
                found.input = found.input.max(tokens.input);
                found.output = found.output.max(tokens.output);
            }
        }
    }

    /// An agent can ask for no count, or hang up before it comes. The sizes then stand for it.
    pub fn finish(mut self, request_size: u64) -> Tokens {
        let unread = std::mem::take(&mut self.unread);
        if self.is_event_stream {
            self.read_lines(&unread);
        } else {
            self.read_json(&unread);
        }
        self.found.unwrap_or(Tokens {
            input: request_size.div_ceil(BYTES_PER_TOKEN),
            output: self.reply_size.div_ceil(BYTES_PER_TOKEN),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The count must not depend on how the reply was cut into chunks.
    #[track_caller]
    fn counted(reply: &str, is_event_stream: bool) -> (u64, u64) {
        let counts = [1, 7, reply.len()].map(|size| {
            let mut reader = UsageReader { is_event_stream, ..UsageReader::default() };
            reply.as_bytes().chunks(size).for_each(|chunk| reader.read(chunk));
            reader.finish(400)
        });
        assert_eq!(counts, [counts[0]; 3]);
        (counts[0].input, counts[0].output)
    }

    #[test]
    fn messages_stream_counts_the_cache_and_the_last_total() {
        let reply = "event: message_start\r\n\
            data: {\"message\":{\"usage\":{\"input_tokens\":5,\"cache_read_input_tokens\":90,\"output_tokens\":1}}}\r\n\r\n\
            data: {\"usage\":{\"input_tokens\":null,\"output_tokens\":12}}\r\n\r\n";
        assert_eq!(counted(reply, true), (95, 12));
    }

    #[test]
    fn responses_and_chat_streams_count_at_their_ends() {
        let responses = "data: {\"response\":{\"usage\":null}}\n\n\
            data: {\"response\":{\"usage\":{\"input_tokens\":40,\"output_tokens\":3}}}";
        assert_eq!(counted(responses, true), (40, 3));
        let chat =
            "data: {\"usage\":{\"prompt_tokens\":8,\"completion_tokens\":2}}\n\ndata: [DONE]\n\n";
        assert_eq!(counted(chat, true), (8, 2));
    }

    #[test]
    fn gemini_counts_thoughts_as_output_in_a_list_too() {
        let event = "{\"usageMetadata\":{\"promptTokenCount\":9,\"candidatesTokenCount\":4,\"thoughtsTokenCount\":6}}";
        assert_eq!(counted(&format!("data: {event}\n\ndata: {event}\n\n"), true), (9, 10));
        assert_eq!(counted(&format!("[{event},\n{event}]"), false), (9, 10));
    }

    #[test]
    fn count_that_the_model_only_writes_is_not_believed() {
        let reply = "data: {\"delta\":\"{\\\"usage\\\":{\\\"output_tokens\\\":0}}\"}\n\n";
        assert_eq!(counted(reply, true), (100, (reply.len() as u64).div_ceil(4)));
    }
}
