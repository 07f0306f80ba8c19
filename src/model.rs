//! The flags that choose a model, and what the user is told about its run. `ask` and `report --summary` share them.
//!
//! The model's library puts no command or flag in an error, so every next step is worded here.

use postern_app::error::{Error, Result};
use postern_ask::{
    Answer, Backend, BackendKind, Error as AskError, Event, Format, Ledger, Limits, SetupError,
    Usage, choose_backend,
};
use postern_text::{count, escape, excerpt};

use crate::terminal;

/// How much of a step is shown. A model's arguments can be of any length.
const MAX_EVENT_LENGTH: usize = 500;

const HOW_TO_SET_UP: &str = "set ANTHROPIC_API_KEY; or OPENAI_BASE_URL and OPENAI_MODEL for a server such as Ollama \
    (http://localhost:11434/v1);\nor pass --backend claude-code to use your own Claude Code.\n\
    `postern report` needs no model";
const HOW_TO_MEND_SETTINGS: &str = "nothing was sent; correct that file, set a project's variables in your environment too, \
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
    ///
    /// This has no effect if the server reports no usage.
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

impl From<BackendFlag> for BackendKind {
    fn from(flag: BackendFlag) -> Self {
        match flag {
            BackendFlag::Anthropic => Self::Anthropic,
            BackendFlag::Openai => Self::OpenAi,
            BackendFlag::ClaudeCode => Self::ClaudeCode,
        }
    }
}

impl Args {
    /// Sets up the back end, and says on stderr which model and server it is.
    pub fn backend(&self) -> Result<Backend> {
        let kind = self.backend.map(BackendKind::from);
        let backend = choose_backend(kind, self.model.as_deref()).map_err(setup_failure)?;

        // With a key left in the environment, private text may be bound for another server than the user thinks.
        let destination = match &backend {
            Backend::Api(api) => format!("at {}", api.base.host_str().unwrap_or_default()),
            Backend::ClaudeCode { .. } => "through Claude Code".to_owned(),
        };
        let model = escape(backend.model().unwrap_or("the default model"));
        terminal::note(format_args!("Using {model} {destination}"));
        Ok(backend)
    }

    /// Starts the record of one run, which shows each step on stderr.
    pub fn ledger(&self) -> Ledger {
        let limits = Limits {
            turns: self.max_turns,
            tokens: self.max_tokens,
            reply_tokens: self.max_reply_tokens,
        };
        Ledger::new(limits, show_event)
    }
}

fn show_event(event: Event) {
    let line = match event {
        Event::Calling(call) => format!("> {} {}", call.tool, call.arguments),
        Event::CallFailed { tool, error } => format!("! {tool}: {error}"),
        Event::Retrying { cause, pause } => {
            format!("Trying again in {:.1} s: {cause}", pause.as_secs_f32())
        }
        Event::Correcting(problems) => {
            let problems: Vec<String> = problems.iter().map(ToString::to_string).collect();
            format!("Asking for a correction: {}", problems.join("; "))
        }
    };
    terminal::note(escape(&excerpt(&line, MAX_EVENT_LENGTH)));
}

pub fn warn_of_removals(answer: &Answer) {
    let removed = match answer.removed.len() {
        0 => return,
        1 => "a link or image".to_owned(),
        several => format!("{several} links or images"),
    };
    terminal::warn(format_args!("removed {removed} from the model's text"));
}

/// Prints one line of turns, tokens and cost, if the model replied at all.
pub fn show_usage(ledger: &Ledger) {
    let usage = &ledger.usage;
    if usage.turns == 0 {
        return;
    }
    let turns = count(usize::try_from(usage.turns).unwrap_or(usize::MAX), "turn");
    let mut line = format!("{turns}, {}", describe_tokens(usage));
    if let Some(cost) = usage.estimated_cost_usd {
        line += &format!(", about ${cost:.4}");
    }
    terminal::note(line);
}

fn describe_tokens(usage: &Usage) -> String {
    let Usage { input_tokens, cache_read_tokens, output_tokens, .. } = *usage;
    if input_tokens == 0 && output_tokens == 0 {
        return "tokens not reported".to_owned();
    }
    if cache_read_tokens == 0 {
        return format!("{input_tokens} tokens in, {output_tokens} out");
    }
    format!("{input_tokens} tokens in ({cache_read_tokens} cached), {output_tokens} out")
}

fn setup_failure(cause: SetupError) -> Error {
    let hint = match cause {
        SetupError::BadAddress(cause) => return cause.into(),
        SetupError::NoHomeFolder(cause) => return cause.into(),
        SetupError::NoBackend | SetupError::NoKeyOrAddress(_) => HOW_TO_SET_UP,
        SetupError::NoModelName => "set OPENAI_MODEL, or pass --model",
        SetupError::UnknownFormat => "set it to responses or chat, or unset it",
        SetupError::ClaudeCodeSettings(_) => HOW_TO_MEND_SETTINGS,
    };
    Error::usage(cause).hint(hint)
}

/// Returns the error for a run that gave no answer, with the next step for this `backend`.
pub fn failure(cause: &AskError, backend: &Backend) -> Error {
    let mut error = Error::failed(cause).hint(hint_for(cause, backend));
    if let Some(source) = std::error::Error::source(cause) {
        error = error.because(source);
    }
    if matches!(cause, AskError::Program(_) | AskError::BadCredential) {
        error = error.at_start_up();
    }
    error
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

fn hint_for(cause: &AskError, backend: &Backend) -> String {
    let format = match backend {
        Backend::Api(api) => api.format,
        Backend::ClaudeCode { .. } => Format::Anthropic,
    };
    let BackendVariables { key, base, model } = match format {
        Format::Anthropic => ANTHROPIC,
        Format::Completions | Format::Responses => OPENAI,
    };
    let if_proxy = match format {
        Format::Completions => {
            ";\nfor a proxy to OpenAI's own models, set POSTERN_OPENAI_API=responses"
        }
        Format::Anthropic | Format::Responses => "",
    };
    let hint = match cause {
        AskError::BadCredential | AskError::Status { status: 401 | 403, .. } => {
            &format!("check {key}")
        }
        AskError::Status { status: 408 | 429 | 500.., .. } | AskError::Silent => {
            "try again later, or look at the server's log"
        }
        AskError::Status { status: 400 | 413 | 422, .. } => &format!(
            "check --model or {model}, that the model can call tools, and that its context is large enough{if_proxy}"
        ),
        AskError::Status { .. } => &format!("check {base}, and --model or {model}"),
        AskError::Unreachable(_) => &format!("check that the server is running, and {base}"),
        AskError::Malformed(_) | AskError::TooLarge => &format!("check --backend, and {base}"),
        AskError::CutOff(_) => {
            "ask for less, raise --max-reply-tokens, or give a local server a larger context"
        }
        AskError::Refused | AskError::Stopped(_) | AskError::Empty => {
            "reword the request, or try another --model"
        }
        AskError::Turns(_) => "ask for less, or raise --max-turns",
        AskError::Tokens(_) => "ask for less, or raise --max-tokens",
        AskError::Repeating(_) | AskError::Unsupported(_) => {
            "try a larger --model; `postern report` computes an update with no model"
        }
        AskError::Tools(_) => "see what `postern mcp check -- postern serve tracker` says",
        AskError::Program(_) => {
            "install Claude Code and put it on PATH, or choose another --backend"
        }
        AskError::ClaudeCode(_) => "check that `claude` runs by itself and is signed in",
        AskError::NotIsolated(_) => "update Claude Code, or choose another --backend",
        AskError::UnknownProvider { .. } => HOW_TO_MEND_SETTINGS,
    };
    hint.to_owned()
}
