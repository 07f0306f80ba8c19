//! A model that reads a tracker and writes an answer, and the check that stands between that answer and its reader.
//!
//! The model is not trusted. It reaches data only through the tracker server, which holds the scope, and what it
//! writes is parsed, compared with what the tools returned, and written out afresh.

mod api;
mod check;
mod claude_code;
mod error;
mod ledger;
mod setup;
mod toolbox;
mod usage;

use std::time::Duration;

use jiff::ZonedDateTime;
use postern_probe::Program;
use postern_report::Language;
use postern_tracker::RepoName;
use serde_json::Value;

pub use api::{Api, Credential, Format};
#[cfg(fuzzing)]
pub use check::fuzz;
pub use check::{Answer, Citation, Problem};
pub use claude_code::Provider;
pub use error::{Error, Result};
pub use ledger::{Call, Event, Ledger, Limits};
pub use setup::{BackendKind, SetupError, choose_backend};
pub use usage::Usage;

/// How long a model may say nothing. A local one can take minutes to read a long prompt.
const SILENCE_LIMIT: Duration = Duration::from_secs(600);
/// The most that one reply may hold.
const REPLY_LIMIT: usize = 16 << 20;
const RULES: &str = include_str!("prompts/rules.md");

pub enum Backend {
    Api(Api),
    /// The `claude` on PATH, with its own default model unless one is named.
    ClaudeCode {
        model: Option<String>,
        provider: Provider,
    },
}

pub struct Request<'a> {
    pub text: &'a str,
    pub now: ZonedDateTime,
    /// The tracker server. It is what enforces the scope.
    pub server: Program,
    /// That scope, for the model's information.
    pub repos: &'a [RepoName],
}

impl Backend {
    pub fn model(&self) -> Option<&str> {
        match self {
            Self::Api(api) => api.model.as_deref(),
            Self::ClaudeCode { model, .. } => model.as_deref(),
        }
    }

    /// Answers a request. `ledger` has what was called and spent, whether or not this succeeds.
    pub async fn ask(&self, request: Request<'_>, ledger: &mut Ledger) -> Result<Answer> {
        let repos: Vec<_> = request.repos.iter().map(RepoName::to_string).collect();
        let offset = request.now.strftime("%:z").to_string();
        let prompt = include_str!("prompts/ask.md")
            .replace("{today}", &request.now.strftime("%A, %Y-%m-%d").to_string())
            .replace("{zone}", request.now.time_zone().iana_name().unwrap_or(&offset))
            .replace("{repos}", &repos.join(", "));
        ledger.evidence.learn_request(request.text, &request.now, repos);
        self.write(&prompt, Some(request.server), request.text, ledger).await
    }

    /// Writes a paragraph about `facts`, which have the shape of `get_activity`'s result. The model gets no tools.
    pub async fn summarize(
        &self,
        facts: &Value,
        language: Language,
        ledger: &mut Ledger,
    ) -> Result<Answer> {
        ledger.evidence.learn(&Value::Null, facts);
        ledger.evidence.language = Some(language);
        let prompt =
            include_str!("prompts/summary.md").replace("{language}", &language.english_name());
        self.write(&prompt, None, &facts.to_string(), ledger).await
    }

    async fn write(
        &self,
        prompt: &str,
        server: Option<Program>,
        text: &str,
        ledger: &mut Ledger,
    ) -> Result<Answer> {
        let prompt = format!("{prompt}\n{RULES}");
        match self {
            Self::Api(api) => {
                let mut chat = api::Chat::start(api, prompt, server).await?;
                checked(text, ledger, async |text, ledger| chat.say(text, ledger).await).await
            }
            Self::ClaudeCode { model, provider } => {
                let mut chat = claude_code::Chat::start(
                    model.as_deref(),
                    provider,
                    &prompt,
                    server,
                    ledger.limits,
                )?;
                checked(text, ledger, async |text, ledger| chat.say(text, ledger).await).await
            }
        }
    }
}

/// The model's answer to `text`, after at most one correction.
async fn checked(
    text: &str,
    ledger: &mut Ledger,
    mut say: impl AsyncFnMut(&str, &mut Ledger) -> Result<String>,
) -> Result<Answer> {
    let draft = say(text, ledger).await?;
    let problems = match check::check(&draft, &ledger.evidence) {
        Err(Error::Unsupported(problems)) => problems,
        outcome => return outcome,
    };
    ledger.tell(Event::Correcting(&problems));
    let list: String = problems.iter().map(|problem| format!("- {problem}\n")).collect();
    let correction = format!(
        "Your answer failed the check:\n{list}\nCorrect or remove those claims, and what you said about \
         them. Send the whole answer again, in the same language, with no word about this check."
    );
    let draft = say(&correction, ledger).await?;
    check::check(&draft, &ledger.evidence)
}
