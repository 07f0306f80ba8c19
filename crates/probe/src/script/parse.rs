//! Reads a script, and finds every mistake that can be found before a server is started.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use toml::Spanned;

use super::answers::Answers;
use super::matching::Expected;
use super::notifications::AwaitedNotifications;
use super::toml_values::{restore_nulls, table_to_json, to_json};
use super::variables::Variables;
use super::{Action, Script, Step};
use crate::protocol::is_notification;
use crate::{Root, excerpt, parse_time_limit};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScriptTable {
    #[serde(default)]
    step: Vec<Spanned<StepTable>>,
    handshake: Option<bool>,
    roots: Option<Spanned<Texts>>,
    #[serde(default, deserialize_with = "time_limit")]
    timeout: Option<Duration>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[step]] table")]
struct StepTable {
    name: Option<String>,
    call: Option<String>,
    request: Option<String>,
    raw: Option<String>,
    args: Option<toml::Table>,
    expect: Option<toml::Value>,
    contains: Option<Texts>,
    matches: Option<Texts>,
    notification: Option<toml::Value>,
    elicitation: Option<toml::Value>,
    sampling: Option<toml::Value>,
    #[serde(default)]
    error: bool,
    #[serde(default)]
    save: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "time_limit")]
    timeout: Option<Duration>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "this key takes a string or an array of strings")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Texts {
    fn into_vec(self) -> Vec<String> {
        match self {
            Self::One(text) => vec![text],
            Self::Many(texts) => texts,
        }
    }
}

impl Script {
    /// Parses a script, in which `${env:NAME}` is looked up in `environment`.
    pub fn parse(
        text: &str,
        environment: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, ParseError> {
        // A text of several lines must mean the same after a checkout on Windows.
        let text = text.replace("\r\n", "\n");
        let newlines: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_at = |offset| newlines.partition_point(|newline| *newline < offset) + 1;
        let table: ScriptTable = toml::from_str(&text).map_err(|error| ParseError {
            line: line_at(error.span().map_or(0, |span| span.start)),
            message: error.message().to_owned(),
        })?;
        let variables = Variables::from_environment(environment);

        let mut roots = None;
        if let Some(written) = table.roots {
            let line = line_at(written.span().start);
            let parsed = parse_roots(written.into_inner(), &variables);
            roots = Some(parsed.map_err(|message| ParseError { line, message })?);
        }

        let mut steps = Vec::new();
        // What a step saves is null here. Only its name is known before the script runs.
        let mut known_variables = variables.clone();
        for step_table in table.step {
            let line = line_at(step_table.span().start);
            let at_line = |message| ParseError { line, message };
            let step = step_table.into_inner().into_step(line).map_err(at_line)?;
            step.validate(&known_variables).map_err(at_line)?;
            for name in step.save.keys() {
                known_variables.set(name, Value::Null);
            }
            steps.push(step);
        }
        require_meaningful_end(&steps)?;

        let handshake = table.handshake.unwrap_or(true);
        Ok(Self { steps, handshake, roots, variables, time_limit: table.timeout })
    }
}

fn parse_roots(written: Texts, variables: &Variables) -> Result<Vec<Root>, String> {
    written.into_vec().iter().map(|template| variables.fill_text(template)?.parse()).collect()
}

/// Fails if there is no last step, or if it would pass whatever the server does.
fn require_meaningful_end(steps: &[Step]) -> Result<(), ParseError> {
    let Some(last) = steps.last() else {
        let message = "the script has no steps; start one with [[step]]";
        return Err(ParseError { line: 1, message: message.to_owned() });
    };
    if matches!(last.action, Action::Notify(_)) && last.notifications.is_empty() {
        let message = "a notification gets no reply; follow it with a step that shows its effect";
        return Err(ParseError { line: last.line, message: message.to_owned() });
    }
    Ok(())
}

impl StepTable {
    fn into_step(self, line: usize) -> Result<Step, String> {
        let action = match (self.call, self.request, self.raw) {
            (Some(tool), None, None) => Action::Call(tool),
            (None, Some(method), None) => Action::Request(method),
            (None, None, Some(_)) if self.args.is_some() => {
                return Err("a `raw` step takes no `args`; put them in the line".into());
            }
            (None, None, Some(line)) => raw_action(line.trim_end_matches(['\r', '\n']))?,
            _ => return Err("a step needs exactly one of `call`, `request` and `raw`".into()),
        };
        let mut arguments = table_to_json(self.args.unwrap_or_default())?;
        arguments.values_mut().for_each(restore_nulls);
        let mut elicitation = one_or_more("elicitation", self.elicitation)?;
        elicitation.iter_mut().for_each(restore_nulls);
        Ok(Step {
            name: self.name.unwrap_or_else(|| excerpt(action.subject())),
            line,
            action,
            arguments,
            expect: self.expect.map(to_json).transpose()?,
            contains: search_texts("contains", self.contains)?,
            matches: search_texts("matches", self.matches)?,
            notifications: one_or_more("notification", self.notification)?,
            elicitation,
            sampling: one_or_more("sampling", self.sampling)?,
            expects_error: self.error,
            save: self.save,
            time_limit: self.timeout,
        })
    }
}

impl Action {
    fn subject(&self) -> &str {
        match self {
            Self::Call(tool) => tool,
            Self::Request(method) => method,
            Self::Raw(line) | Self::Notify(line) => line,
        }
    }
}

impl Step {
    /// Builds all that the step will need, to find a bad pattern, or a `${name}` that no earlier step saves.
    fn validate(&self, variables: &Variables) -> Result<(), String> {
        if matches!(self.action, Action::Notify(_)) && self.reads_reply() {
            return Err("a notification gets no reply to look at; give the line an id".into());
        }
        variables.fill_object(&self.arguments)?;
        Answers::new(self, variables)?;
        AwaitedNotifications::new(&self.notifications, variables)?;
        if let Some(written) = &self.expect {
            Expected::new(written, variables)?;
        }
        for template in &self.matches {
            variables.fill_pattern(template)?;
        }
        for template in &self.contains {
            variables.fill_search_text(template)?;
        }
        if let Action::Raw(line) | Action::Notify(line) = &self.action {
            variables.fill_text(line)?;
        }
        Ok(())
    }

    fn reads_reply(&self) -> bool {
        self.expect.is_some()
            || self.expects_error
            || !self.contains.is_empty()
            || !self.matches.is_empty()
            || !self.save.is_empty()
    }
}

/// Returns the texts of `key`, which an answer is searched for.
fn search_texts(key: &str, written: Option<Texts>) -> Result<Vec<String>, String> {
    let Some(written) = written else {
        return Ok(Vec::new());
    };
    let texts = written.into_vec();
    if texts.is_empty() || texts.iter().any(String::is_empty) {
        return Err(format!("an empty `{key}` matches anything; give it some text"));
    }
    Ok(texts)
}

/// Returns the values of `key`, which takes one value or an array of them.
fn one_or_more(key: &str, written: Option<toml::Value>) -> Result<Vec<Value>, String> {
    let Some(written) = written else {
        return Ok(Vec::new());
    };
    match to_json(written)? {
        Value::Array(items) if items.is_empty() => {
            Err(format!("`{key}` is empty; fill it in, or leave it out"))
        }
        Value::Array(items) => Ok(items),
        value => Ok(vec![value]),
    }
}

fn raw_action(line: &str) -> Result<Action, String> {
    if line.contains('\n') {
        return Err("`raw` is one line; make a step for each".into());
    }
    let message: Value = serde_json::from_str(line).unwrap_or_default();
    if is_notification(&message) {
        Ok(Action::Notify(line.to_owned()))
    } else {
        Ok(Action::Raw(line.to_owned()))
    }
}

fn time_limit<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    let value = toml::Value::deserialize(input)?;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    parse_time_limit(&text).map(Some).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_is_named_with_its_line() {
        let notify = r#"raw = '{"jsonrpc":"2.0","method":"notifications/initialized"}'"#;
        for (step, line, words) in [
            ("call = 'a'\nexpct = {}", 5, "unknown field `expct`"),
            ("call = 'a'\ntimeout = 'soon'", 5, "not a time limit"),
            ("call = 'a'\ncontains = 4", 5, "takes a string"),
            ("call = 'a'\ncontains = ''", 3, "matches anything"),
            ("call = 'a'\nraw = 'b'", 3, "exactly one of"),
            ("args = {}", 3, "exactly one of"),
            ("call = 'a'\nargs = { x = nan }", 3, "no number NaN"),
            (
                "call = 'a'\nargs = { x = '${y}' }\nsave = { y = 'y' }",
                3,
                "no earlier step saves `y`",
            ),
            ("call = 'a'\nargs.key = '${env:KEY}'", 3, "variable KEY is not set"),
            ("call = 'a'\nmatches = '('", 3, "unclosed group"),
            ("call = 'a'\nexpect.x.'$matches' = ''", 3, "matches anything"),
            ("call = 'a'\nexpect.x.'$near' = 1", 3, "write a matcher as"),
            ("call = 'a'\nexpect.x = { '$has' = 1, y = 2 }", 3, "write a matcher as"),
            ("call = 'a'\nnotification = { level = 'info' }", 3, "takes a method"),
            ("call = 'a'\nnotification = []", 3, "is empty"),
            ("call = 'a'\nelicitation = 'yes'", 3, "takes a table"),
            ("call = 'a'\nsampling.txt = 'a'", 3, "with a `content`"),
            ("call = 'a'\ncontains = '${env:EMPTY}'", 3, "matches anything"),
            ("call = 'a'\nexpect = { '$near' = 'a', '$within' = 1 }", 3, "takes a number"),
            ("call = 'a'\nsampling = 4", 3, "as a string"),
            ("raw = \"a\\nb\"", 3, "one line"),
            (notify, 3, "follow it with a step"),
            (&format!("{notify}\nerror = true"), 3, "give the line an id"),
        ] {
            let error = Script::parse(
                &format!("[[step]]\ncall = 'a'\n[[step]]\n{step}"),
                [("EMPTY".into(), String::new())],
            )
            .err()
            .unwrap();
            assert_eq!(error.line, line, "{step}: {error}");
            assert!(error.message.contains(words), "{step}: {error}");
        }
    }

    #[test]
    fn date_is_sent_as_its_text() {
        let script =
            Script::parse("[[step]]\ncall = 'a'\nargs = { day = 2026-07-01 }", []).unwrap();
        assert_eq!(script.steps[0].arguments["day"], "2026-07-01");
    }
}
