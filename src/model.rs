//! The flags that choose a model, and what to tell the user about its run.

use postern_app::error::{Error, Result};
use postern_ask::{
    Answer, Api, Backend, BackendKind, Error as Cause, Event, Format, Ledger, Limits, SetupError,
    choose_backend,
};
use postern_text::{count, escape, excerpt};

use crate::terminal;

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
    backend: Option<BackendFlag>,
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
enum BackendFlag {
    Anthropic,
    Openai,
    ClaudeCode,
}

impl Args {
    pub fn backend(&self) -> Result<Backend> {
        let kind = self.backend.map(|flag| match flag {
            BackendFlag::Anthropic => BackendKind::Anthropic,
            BackendFlag::Openai => BackendKind::OpenAi,
            BackendFlag::ClaudeCode => BackendKind::ClaudeCode,
        });
        let backend = choose_backend(kind, self.model.as_deref()).map_err(setup_failure)?;
        // With a key left in the environment, private text may be bound for another server than the user thinks.
        let place = match &backend {
            Backend::Api(api) => format!("at {}", api.base.host_str().unwrap_or_default()),
            Backend::ClaudeCode { .. } => "through Claude Code".to_owned(),
        };
        let name = escape(backend.model().unwrap_or("the default model"));
        terminal::note(format_args!("Using {name} {place}"));
        Ok(backend)
    }

    /// Starts the record of one run, which shows each step on stderr.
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

fn setup_failure(cause: SetupError) -> Error {
    let hint = match cause {
        SetupError::BadAddress(cause) => return cause.into(),
        SetupError::NoHomeFolder(cause) => return cause.into(),
        SetupError::NoBackend | SetupError::NoKeyOrAddress(_) => SET_UP,
        SetupError::NoModelName => "set OPENAI_MODEL, or pass --model",
        SetupError::UnknownFormat => "set it to responses or chat, or unset it",
        SetupError::ClaudeCodeSettings(_) => MEND_SETTINGS,
    };
    Error::usage(cause).hint(hint)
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

/// Prints one line of turns, tokens and cost, if the model replied at all.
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

/// The variables that set up a back end, as hints name them.
struct BackendVariables {
    key: &'static str,
    base: &'static str,
    model: &'static str,
}

const OPENAI: BackendVariables = BackendVariables {
    key: "OPENAI_API_KEY",
    base: "OPENAI_BASE_URL (most end in /v1)",
    model: "OPENAI_MODEL",
};
const ANTHROPIC: BackendVariables = BackendVariables {
    key: "ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN",
    base: "ANTHROPIC_BASE_URL",
    model: "ANTHROPIC_MODEL",
};

pub fn failure(cause: &Cause, backend: &Backend) -> Error {
    let BackendVariables { key, base, model } = match backend {
        Backend::Api(Api { format: Format::Completions | Format::Responses, .. }) => OPENAI,
        _ => ANTHROPIC,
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
