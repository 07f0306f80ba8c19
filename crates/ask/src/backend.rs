//! One run from start to end: prompt a model, let it use its tools, check its answer, and ask once for a correction.
//!
//! There is one correction and no more. It mends a slip, while a model that is wrong twice is unlikely to be right the
//! third time, and each try gives it another chance at a wording that the check can't read.
//!
//! The model is sent the request, the date and time zone, the repositories' names, and all that the tools return, from
//! private repositories too. For a summary it is sent only the report's facts. It never gets the user's files, commits
//! or token for the tracker.

use jiff::ZonedDateTime;
use postern_probe::Program;
use postern_report::Language;
use postern_tracker::RepoName;
use serde_json::Value;

use crate::api::{self, Api};
use crate::check::{Answer, Problem, Refusal, check};
use crate::claude_code::{self, Provider};
use crate::error::Result;
use crate::ledger::{Event, Ledger};

const ASK_PROMPT: &str = include_str!("prompts/ask.md");
const SUMMARY_PROMPT: &str = include_str!("prompts/summary.md");
/// What the model is told about the check, after either prompt.
const RULES: &str = include_str!("prompts/rules.md");

/// A way to reach a model.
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
    /// The tracker server, which is what enforces the scope.
    pub server: Program,
    /// That scope, for the model's information.
    pub repos: &'a [RepoName],
}

impl Backend {
    /// Returns the name of the model that is asked for, unless that is left to the back end.
    pub fn model(&self) -> Option<&str> {
        match self {
            Self::Api(api) => api.model.as_deref(),
            Self::ClaudeCode { model, .. } => model.as_deref(),
        }
    }

    /// Answers a request. Afterwards `ledger` has what was called and spent, whether or not this succeeds.
    pub async fn ask(&self, request: Request<'_>, ledger: &mut Ledger) -> Result<Answer> {
        let repos: Vec<String> = request.repos.iter().map(RepoName::to_string).collect();
        ledger.evidence.learn_request(request.text, &request.now, &repos);

        let utc_offset = request.now.strftime("%:z").to_string();
        let prompt = ASK_PROMPT
            .replace("{today}", &request.now.strftime("%A, %Y-%m-%d").to_string())
            .replace("{zone}", request.now.time_zone().iana_name().unwrap_or(&utc_offset))
            .replace("{repos}", &repos.join(", "));
        let mut chat = self.start_chat(&prompt, Some(request.server), ledger).await?;
        chat.checked_answer(request.text, ledger).await
    }

    /// Writes a paragraph about `facts`, which have the shape of `get_activity`'s result. The model gets no tools.
    pub async fn summarize(
        &self,
        facts: &Value,
        language: Language,
        ledger: &mut Ledger,
    ) -> Result<Answer> {
        ledger.evidence.learn_result(&Value::Null, facts);
        ledger.evidence.language = Some(language);

        let prompt = SUMMARY_PROMPT.replace("{language}", &language.english_name());
        let mut chat = self.start_chat(&prompt, None, ledger).await?;
        chat.checked_answer(&facts.to_string(), ledger).await
    }

    async fn start_chat(
        &self,
        prompt: &str,
        server: Option<Program>,
        ledger: &Ledger,
    ) -> Result<Chat<'_>> {
        let prompt = format!("{prompt}\n{RULES}");
        match self {
            Self::Api(api) => {
                let chat = api::ApiChat::start(api, prompt, server).await?;
                Ok(Chat::Api(Box::new(chat)))
            }
            Self::ClaudeCode { model, provider } => {
                let chat = claude_code::ClaudeCodeChat::start(&claude_code::Launch {
                    model: model.as_deref(),
                    provider,
                    prompt: &prompt,
                    server: server.as_ref(),
                    max_turns: ledger.limits.turns,
                })?;
                Ok(Chat::ClaudeCode(Box::new(chat)))
            }
        }
    }
}

/// A conversation with a model, through any back end.
enum Chat<'a> {
    Api(Box<api::ApiChat<'a>>),
    ClaudeCode(Box<claude_code::ClaudeCodeChat>),
}

impl Chat<'_> {
    /// Returns the model's answer to `message`, after at most one correction.
    async fn checked_answer(&mut self, message: &str, ledger: &mut Ledger) -> Result<Answer> {
        let draft = self.reply_to(message, ledger).await?;
        let problems = match check(&draft, &ledger.evidence) {
            Ok(answer) => return Ok(answer),
            Err(Refusal::Unsupported(problems)) => problems,
            Err(refusal) => return Err(refusal.into()),
        };
        ledger.announce(Event::Correcting(&problems));
        let corrected = self.reply_to(&request_for_correction(&problems), ledger).await?;
        Ok(check(&corrected, &ledger.evidence)?)
    }

    async fn reply_to(&mut self, message: &str, ledger: &mut Ledger) -> Result<String> {
        match self {
            Self::Api(chat) => chat.reply_to(message, ledger).await,
            Self::ClaudeCode(chat) => chat.reply_to(message, ledger).await,
        }
    }
}

fn request_for_correction(problems: &[Problem]) -> String {
    let list: String = problems.iter().map(|problem| format!("- {problem}\n")).collect();
    format!(
        "Your answer failed the check:\n{list}\nCorrect or remove those claims, and what you said about \
         them. Send the whole answer again, in the same language, with no word about this check."
    )
}
