//! `postern ask`: a model's answer from the tracker, with its claims checked.

use jiff::ZonedDateTime;
use postern_app::error::{Context, Error, Result};
use postern_app::read_scope::ReadScope;
use postern_ask::{Answer, Backend, Error as Cause, Ledger, Request};
use postern_probe::Program;
use postern_tracker::{Forge, RepoName};
use serde_json::{Value, json};

use super::{RepoArg, until_interrupted};
use crate::flags::ForgeFlag;
use crate::{front_end, model, terminal};

const CHECKED: &str = "Checked against the tracker: item numbers, links, and plainly worded states, authors and \
    figures. Not checked: dates, descriptions, omissions and judgement.";
const CHECKED_IN_PART: &str = "Checked against the tracker: item numbers, links, states in parentheses, and that \
    each figure in digits was returned. Not checked in this language: what a figure counts, authors, or any other prose.";

/// Ask a model about issues and pull requests, and check its answer
///
/// A model reads the tracker through three read-only tools. The items, links, states, authors and figures in its
/// answer are compared with what they returned. The request and what the tools return are sent to the model's server:
/// Anthropic's with ANTHROPIC_API_KEY, OpenAI's with OPENAI_API_KEY, or any compatible one at OPENAI_BASE_URL. The
/// tracker is set up as for `postern report`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  postern ask \"which bugs are open in acme/shop?\"
  postern ask \"update de acme/shop de octubre 2022\" --backend claude-code")]
pub struct Args {
    /// A question, or the report that you want
    #[arg(required = true)]
    request: Vec<String>,
    /// Let the model read this repository, and no others [default: those that the request names, else origin]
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
    let forge = args.forge.map(Forge::from);
    ReadScope::require_tracker(&text, &args.allow, forge, || repo.open_if_any())?;
    let backend = args.model.backend()?;
    until_interrupted(async {
        let reporter = front_end::reporter();
        let scope =
            ReadScope::find(&text, &args.allow, forge, || repo.open_if_any(), &reporter).await?;
        let repos: Vec<_> = scope.repositories.iter().map(RepoName::to_string).collect();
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
            terminal::print_json(&json_record(&outcome, &repos, &backend, &ledger))?;
        }
        if let Ok(answer) = &outcome {
            if !args.json {
                terminal::print(answer.markdown())?;
            }
            model::warn_of_removals(answer);
            if !ledger.has_data() {
                terminal::warn(
                    "the model read nothing from the tracker, so its answer rests on no data",
                );
            }
        }
        model::show_usage(&ledger);
        let answer = outcome.map_err(|cause| model::failure(&cause, &backend))?;
        if !ledger.has_data() {
            terminal::note("Nothing in this answer was checked against the tracker.");
        } else if answer.is_understood {
            terminal::note(CHECKED);
        } else {
            terminal::note(CHECKED_IN_PART);
        }
        Ok(())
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

fn json_record(
    outcome: &postern_ask::Result<Answer>,
    repos: &[String],
    backend: &Backend,
    ledger: &Ledger,
) -> Value {
    let answer = outcome.as_ref().ok();
    let problems = match outcome {
        Err(Cause::Unsupported(problems)) => problems.iter().map(ToString::to_string).collect(),
        _ => Vec::new(),
    };
    json!({
        "answer": answer.map(Answer::markdown),
        "error": outcome.as_ref().err().map(ToString::to_string),
        "problems": problems,
        "citations": answer.map_or(&[][..], |answer| &answer.citations),
        "removed": answer.map_or(&[][..], |answer| &answer.removed),
        "repos": repos,
        "model": backend.model(),
        "calls": ledger.calls,
        "usage": ledger.usage,
    })
}
