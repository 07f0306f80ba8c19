//! Which model to talk to, and what to tell the user about its run. Each key is read beside its own address.

use postern_ask::{
    Answer, Api, Backend, Credential, Error as Cause, Event, Format, Ledger, Limits, Provider,
};
use postern_text::{count, escape, excerpt};
use postern_tracker::Url;

use crate::environment::{address, folder, variable};
use crate::error::{Error, Result};
use crate::terminal;

const DEFAULT_CLAUDE: &str = "claude-sonnet-5-6";
const OPENAI_HOST: &str = "api.openai.com";
const SET_UP: &str = "set ANTHROPIC_API_KEY; or OPENAI_BASE_URL and OPENAI_MODEL for a server such as Ollama \
    (http://localhost:11434/v1);\nor pass --backend claude-code to use your own Claude Code.\n\
    `postern report` needs no model";
const MEND_SETTINGS: &str = "nothing was sent; correct that file, set a project's variables in your environment too, \
    or choose another --backend";

#[derive(clap::Args)]
#[group(id = "model_flags")]
#[command(next_help_heading = "Model")]
pub struct Args {
    /// Where the model runs [default: anthropic, else openai, whichever has a key or an address set]
    #[arg(long)]
    backend: Option<Choice>,
    /// The model's name [default: ANTHROPIC_MODEL or claude-sonnet-5-6; OPENAI_MODEL]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Give up after this many replies from the model
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u64).range(1..))]
    max_turns: u64,
    /// Start no further turn once this many tokens are spent, in and out together
    #[arg(long, value_name = "N", default_value_t = 500_000, value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: u64,
    /// The most tokens in one reply, except with claude-code [default: 16000 for anthropic, the server's for openai]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_reply_tokens: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    Anthropic,
    Openai,
    ClaudeCode,
}

impl Args {
    pub fn backend(&self) -> Result<Backend> {
        let model = self.model.clone().filter(|name| !name.trim().is_empty());
        let found = match self.backend {
            Some(Choice::ClaudeCode) => claude_code(model).map(Some),
            Some(Choice::Anthropic) => anthropic(model),
            Some(Choice::Openai) => openai(model),
            None => anthropic(model.clone())?.map_or_else(|| openai(model), |it| Ok(Some(it))),
        };
        let message = match self.backend {
            Some(Choice::Anthropic) => "the anthropic back end has no key or address",
            Some(Choice::Openai) => "the openai back end has no key or address",
            _ => "no model is set up",
        };
        let backend = found?.ok_or_else(|| Error::usage(message).hint(SET_UP))?;
        // With a key left in the environment, private text may be bound for another server than the user thinks.
        let place = match &backend {
            Backend::Api(api) => format!("at {}", api.base.host_str().unwrap_or_default()),
            Backend::ClaudeCode { .. } => "through Claude Code".to_owned(),
        };
        let name = escape(backend.model().unwrap_or("the default model"));
        terminal::note(format_args!("Using {name} {place}"));
        Ok(backend)
    }

    /// A record for one run, which shows each step on stderr.
    pub fn ledger(&self) -> Ledger {
        Ledger::new(
            Limits {
                turns: self.max_turns,
                tokens: self.max_tokens,
                reply_tokens: self.max_reply_tokens,
            },
            show,
        )
    }
}

fn anthropic(model: Option<String>) -> Result<Option<Backend>> {
    let key = variable("ANTHROPIC_API_KEY").map(Credential::Key);
    let token = variable("ANTHROPIC_AUTH_TOKEN").map(Credential::Bearer);
    let credentials: Vec<_> = key.into_iter().chain(token).collect();
    let base = match address("ANTHROPIC_BASE_URL")? {
        Some(base) => base,
        None if credentials.is_empty() => return Ok(None),
        None => Url::parse("https://api.anthropic.com").expect("this is a URL"),
    };
    let model = model.or_else(|| variable("ANTHROPIC_MODEL")).or(Some(DEFAULT_CLAUDE.to_owned()));
    Ok(Some(Backend::Api(Api { format: Format::Anthropic, base, credentials, model })))
}

fn openai(model: Option<String>) -> Result<Option<Backend>> {
    let credentials = Vec::from_iter(variable("OPENAI_API_KEY").map(Credential::Bearer));
    let model = model.or_else(|| variable("OPENAI_MODEL"));
    let base = match address("OPENAI_BASE_URL")? {
        Some(base) => base,
        None if credentials.is_empty() => return Ok(None),
        None if model.is_none() => {
            return Err(Error::usage("OPENAI_API_KEY is set, but no model is named")
                .hint("set OPENAI_MODEL, or pass --model"));
        }
        None => Url::parse(&format!("https://{OPENAI_HOST}/v1")).expect("this is a URL"),
    };
    let format = openai_format(&base, variable("POSTERN_OPENAI_API").as_deref())?;
    Ok(Some(Backend::Api(Api { format, base, credentials, model })))
}

/// OpenAI's own models call tools only through Responses, which most other servers lack.
fn openai_format(base: &Url, chosen: Option<&str>) -> Result<Format> {
    let host = base.host_str().unwrap_or_default().trim_end_matches('.');
    // A region has a host of its own, such as eu.api.openai.com.
    let is_openai = format!(".{host}").ends_with(&format!(".{OPENAI_HOST}"));
    match chosen.map(str::to_lowercase).as_deref() {
        Some("responses") => Ok(Format::Responses),
        None if is_openai => Ok(Format::Responses),
        Some("chat") | None => Ok(Format::Completions),
        Some(_) => Err(Error::usage("POSTERN_OPENAI_API names no format that Postern knows")
            .hint("set it to responses or chat, or unset it")),
    }
}

fn claude_code(model: Option<String>) -> Result<Backend> {
    let here = std::env::current_dir().unwrap_or_default();
    let provider = Provider::read(&folder("CLAUDE_CONFIG_DIR", ".claude")?, &here, variable);
    let provider = provider.map_err(|cause| Error::usage(cause).hint(MEND_SETTINGS))?;
    Ok(Backend::ClaudeCode { model, provider })
}

fn show(event: Event) {
    let line = match event {
        Event::Calling(call) => format!("> {} {}", call.tool, call.arguments),
        Event::CallFailed { tool, error } => format!("! {tool}: {error}"),
        Event::Retrying { cause, pause } => {
            format!("Trying again in {:.1} s: {cause}", pause.as_secs_f32())
        }
        Event::Correcting(problems) => {
            let problems: Vec<_> = problems.iter().map(ToString::to_string).collect();
            format!("Asking for a correction: {}", problems.join("; "))
        }
    };
    terminal::note(escape(&excerpt(&line, 500)));
}

pub fn warn_of_removals(answer: &Answer) {
    match answer.removed.len() {
        0 => {}
        1 => terminal::warn("removed a link or image from the model's text"),
        many => {
            terminal::warn(format_args!("removed {many} links or images from the model's text"))
        }
    }
}

/// One line of turns, tokens and cost, if the model replied at all.
pub fn show_usage(ledger: &Ledger) {
    let usage = &ledger.usage;
    if usage.turns == 0 {
        return;
    }
    let tokens = match (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) {
        (0, _, 0) => "tokens not reported".to_owned(),
        (input, 0, output) => format!("{input} tokens in, {output} out"),
        (input, cached, output) => format!("{input} tokens in ({cached} cached), {output} out"),
    };
    let cost = usage.estimated_cost_usd.map(|cost| format!(", about ${cost:.4}"));
    let turns = count(usize::try_from(usage.turns).unwrap_or(usize::MAX), "turn");
    terminal::note(format_args!("{turns}, {tokens}{}", cost.unwrap_or_default()));
}

pub fn failure(cause: &Cause, backend: &Backend) -> Error {
    let (key, base, model) = match backend {
        Backend::Api(Api { format: Format::Completions | Format::Responses, .. }) => {
            ("OPENAI_API_KEY", "OPENAI_BASE_URL (most end in /v1)", "OPENAI_MODEL")
        }
        _ => ("ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL"),
    };
    let proxy = match backend {
        Backend::Api(Api { format: Format::Completions, .. }) => {
            ";\nfor a proxy to OpenAI's own models, set POSTERN_OPENAI_API=responses"
        }
        _ => "",
    };
    let hint = match cause {
        Cause::BadCredential | Cause::Status { status: 401 | 403, .. } => &format!("check {key}"),
        Cause::Status { status: 408 | 429 | 500.., .. } | Cause::Silent => {
            "try again later, or look at the server's log"
        }
        Cause::Status { status: 400 | 413 | 422, .. } => &format!(
            "check --model or {model}, that the model can call tools, and that its context is large enough{proxy}"
        ),
        Cause::Status { .. } => &format!("check {base}, and --model or {model}"),
        Cause::Unreachable(_) => &format!("check that the server is running, and {base}"),
        Cause::Malformed(_) | Cause::TooLarge => &format!("check --backend, and {base}"),
        Cause::CutOff(_) => {
            "ask for less, raise --max-reply-tokens, or give a local server a larger context"
        }
        Cause::Refused | Cause::Stopped(_) | Cause::Empty => {
            "reword the request, or try another --model"
        }
        Cause::Turns(_) => "ask for less, or raise --max-turns",
        Cause::Tokens(_) => "ask for less, or raise --max-tokens",
        Cause::Repeating(_) | Cause::Unsupported(_) => {
            "try a larger --model; `postern report` computes an update with no model"
        }
        Cause::Tools(_) => "see what `postern mcp check -- postern serve tracker` says",
        Cause::Program(_) => "install Claude Code and put it on PATH, or choose another --backend",
        Cause::ClaudeCode(_) => "check that `claude` runs by itself and is signed in",
        Cause::NotIsolated(_) => "update Claude Code, or choose another --backend",
        Cause::UnknownProvider { .. } => MEND_SETTINGS,
    };
    let error = Error::failed(cause).hint(hint);
    match (cause, std::error::Error::source(cause)) {
        (Cause::Program(source), _) => error.because(source).at_start_up(),
        (Cause::BadCredential, _) => error.at_start_up(),
        (_, Some(source)) => error.because(source),
        (_, None) => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_openais_own_hosts_get_responses_unless_the_user_chooses() {
        let is_responses = |base: &str, chosen| {
            matches!(openai_format(&base.parse().unwrap(), chosen), Ok(Format::Responses))
        };
        assert!(is_responses("https://api.openai.com/v1", None));
        assert!(is_responses("https://eu.api.openai.com/v1/", None));
        assert!(is_responses("https://proxy.test/v1", Some("Responses")));
        assert!(!is_responses("https://api.openai.com/v1", Some("chat")));
        assert!(!is_responses("https://api.openai.com.proxy.test/v1", None));
        assert!(!is_responses("http://localhost:11434/v1", None));
    }
}
