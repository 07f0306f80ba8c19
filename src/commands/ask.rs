//! `postern ask`: a model's answer from the tracker, with its claims checked.
//!
//! Only a checked answer goes to stdout. The model, its calls, its cost and what was checked go to stderr.

use jiff::ZonedDateTime;
use postern_app::error::{Context, Error, Result};
use postern_app::read_scope::ReadScope;
use postern_ask::{Answer, Backend, Call, Citation, Error as AskError, Ledger, Request, Usage};
use postern_probe::Program;
use postern_tracker::{Forge, RepoName};
use serde::Serialize;

use super::{RepoArg, until_interrupted};
use crate::flags::ForgeFlag;
use crate::{front_end, model, terminal};

const CHECKED: &str = "Checked against the tracker: item numbers, links, and plainly worded states, authors and \
    figures. Not checked: dates, descriptions, omissions and judgement.";
const CHECKED_IN_PART: &str = "Checked against the tracker: item numbers, links, states in parentheses, and that \
    each figure in digits was returned. Not checked in this language: what a figure counts, authors, or any other prose.";
const NOTHING_CHECKED: &str = "Nothing in this answer was checked against the tracker.";

const DETAILS: &str = "\
Back ends:
  anthropic    Set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN, and ANTHROPIC_BASE_URL for a proxy.
  openai       Set OPENAI_API_KEY, or OPENAI_BASE_URL (with its /v1) for a compatible server. A
               server with one model needs no --model. OpenAI itself is sent the Responses API and
               asked to store nothing, and any other server Chat Completions. To choose, set
               POSTERN_OPENAI_API to responses or chat. A proxy to OpenAI's models, such as Azure,
               needs responses.
  claude-code  Runs the `claude` on PATH with your sign-in, but with only the tracker's tools. From
               settings.json in CLAUDE_CONFIG_DIR or ~/.claude, it gets `env` and the settings about
               signing in, a cloud or a model. If the project's .claude/ chooses another provider,
               nothing is sent until you set the same variable in your environment.

Local models:
  The model must be able to call tools, and needs a context of about 32,000 tokens.
  Ollama     Set OLLAMA_CONTEXT_LENGTH=32768 for the server.
  llama.cpp  Pass --jinja -c 32768, and use a chat template that has tools.
  vLLM       Pass --enable-auto-tool-choice --tool-call-parser NAME.

Tracker:
  It is set up as for `postern report`. No tool can write to it, but the token from `gh auth token`
  could, so a read-only one in GH_TOKEN or GITEA_TOKEN is safer.

Limits:
  No answer is printed if it fails the check twice, is cut off, or is empty. A run also ends if the
  model makes the same call four times, or says nothing for 10 minutes. A busy or unreachable server
  is tried five more times.

JSON:
  Once the model has been asked, one object is printed even if the run fails.
  answer     The answer in Markdown, or null
  error      Why there is no answer
  problems   Each claim that failed the check
  citations  The repo, number, state and url of each item that the answer cites
  removed    The URLs that were taken out of the answer
  repos      The repositories that the model could read
  model      The model that was asked for
  calls      Each call's tool and arguments, and its error if it failed
  usage      turns, input_tokens (cached or not), cache_read_tokens, cache_write_tokens,
             output_tokens and estimated_cost_usd
";

const EXAMPLES: &str = "\
Examples:
  postern ask \"which bugs are open in acme/shop?\"
  postern ask \"update de acme/shop de octubre 2022\" --backend claude-code";

/// Ask a model about issues and pull requests, and check its answer
///
/// A model reads the tracker through three read-only tools, and answers in the language that you ask in. The items,
/// links, states, authors and figures in its answer are compared with what the tools returned. Your request and all
/// that the tools return are sent to the model's server.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, after_long_help = format!("{DETAILS}\n{EXAMPLES}"))]
pub struct Args {
    /// A question, or the report that you want
    #[arg(required = true)]
    request: Vec<String>,
    /// Let the model read this repository, and no others [default: those that the request names, else origin]
    ///
    /// Repeat it for several. Without it, the request can name any repository that your token can read, as owner/name
    /// or by its URL. A word such as CI/CD is ignored if the tracker has no such repository.
    #[arg(long, value_name = "OWNER/NAME")]
    allow: Vec<RepoName>,
    /// The tracker to use [default: as for `postern report`]
    #[arg(long)]
    forge: Option<ForgeFlag>,
    /// Print the answer, its citations, the tool calls and the usage as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: model::Args,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let text = args.request.join(" ");
    if text.trim().is_empty() {
        return Err(Error::usage("the request is empty")
            .hint("ask something, as in `postern ask \"which bugs are open?\"`"));
    }
    // This comes first, so that nobody sets up a model only to learn that there is nothing to read.
    let forge = args.forge.map(Forge::from);
    ReadScope::require_tracker(&text, &args.allow, forge, || repo.open_if_any())?;
    let backend = args.model.backend()?;

    until_interrupted(async {
        let reporter = front_end::reporter();
        let scope =
            ReadScope::find(&text, &args.allow, forge, || repo.open_if_any(), &reporter).await?;
        let repos: Vec<String> = scope.repositories.iter().map(RepoName::to_string).collect();
        terminal::note(format_args!("Reading {}", repos.join(", ")));

        let request = Request {
            text: &text,
            now: ZonedDateTime::now(),
            server: tracker_server(&scope)?,
            repos: &scope.repositories,
        };
        let mut ledger = args.model.ledger();
        let outcome = backend.ask(request, &mut ledger).await;

        if args.json {
            terminal::print_json(&JsonRecord::new(&outcome, &repos, &backend, &ledger))?;
        } else if let Ok(answer) = &outcome {
            terminal::print(answer.markdown())?;
        }
        match outcome {
            Ok(answer) => {
                show_closing_notes(&answer, &ledger);
                Ok(())
            }
            Err(cause) => {
                model::show_usage(&ledger);
                Err(model::failure(&cause, &backend))
            }
        }
    })
}

/// Returns this program, as a tracker server that reads only the scope.
fn tracker_server(scope: &ReadScope) -> Result<Program> {
    let forge = match scope.forge {
        Forge::GitHub => "--forge=github",
        Forge::Gitea => "--forge=gitea",
    };
    let path = std::env::current_exe().context("cannot find Postern's own path")?;
    let mut program = Program::new(path, ["serve", "tracker", forge]);
    for name in scope.repositories.iter().chain(&scope.former_names) {
        program.args.push(format!("--allow={name}").into());
    }
    Ok(program)
}

/// Prints any warnings about an answer, what it cost, and how much of it was checked.
fn show_closing_notes(answer: &Answer, ledger: &Ledger) {
    model::warn_of_removals(answer);
    if !ledger.has_data() {
        terminal::warn("the model read nothing from the tracker, so its answer rests on no data");
    }
    model::show_usage(ledger);
    if !ledger.has_data() {
        terminal::note(NOTHING_CHECKED);
    } else if answer.is_understood {
        terminal::note(CHECKED);
    } else {
        terminal::note(CHECKED_IN_PART);
    }
}

/// What `--json` prints. [`DETAILS`] describes each field.
#[derive(Default, Serialize)]
struct JsonRecord<'a> {
    answer: Option<String>,
    error: Option<String>,
    problems: Vec<String>,
    citations: &'a [Citation],
    removed: &'a [String],
    repos: &'a [String],
    model: Option<&'a str>,
    calls: &'a [Call],
    usage: Usage,
}

impl<'a> JsonRecord<'a> {
    fn new(
        outcome: &'a postern_ask::Result<Answer>,
        repos: &'a [String],
        backend: &'a Backend,
        ledger: &'a Ledger,
    ) -> Self {
        let mut record = Self {
            repos,
            model: backend.model(),
            calls: &ledger.calls,
            usage: ledger.usage,
            ..Self::default()
        };
        match outcome {
            Ok(answer) => {
                record.answer = Some(answer.markdown());
                record.citations = &answer.citations;
                record.removed = &answer.removed;
            }
            Err(error) => {
                record.error = Some(error.to_string());
                if let AskError::Unsupported(problems) = error {
                    record.problems = problems.iter().map(ToString::to_string).collect();
                }
            }
        }
        record
    }
}
