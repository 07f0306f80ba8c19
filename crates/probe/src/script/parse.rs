//! Reads a script, and finds every mistake that can be found before a server is started.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use toml::Spanned;

use super::answers::Answers;
use super::matching::{Expected, NULL, pattern};
use super::notifications::Awaited;
use super::saved::Saved;
use super::{Action, Script, Step};
use crate::{excerpt, parse_time_limit};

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
    /// `variables` are the environment's.
    pub fn parse(
        text: &str,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, ParseError> {
        // A text of several lines must mean the same after a checkout on Windows.
        let text = &text.replace("\r\n", "\n");
        let breaks: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_at = |offset| breaks.partition_point(|it| *it < offset) + 1;
        let table: ScriptTable = toml::from_str(text).map_err(|error| ParseError {
            line: line_at(error.span().map_or(0, |span| span.start)),
            message: error.message().to_owned(),
        })?;
        let mut steps = Vec::new();
        let variables = Saved::new(variables);
        let roots = table.roots.map(|roots| {
            let line = line_at(roots.span().start);
            let roots = roots
                .into_inner()
                .into_vec()
                .into_iter()
                .map(|it| variables.fill_text(&it)?.parse());
            roots.collect::<Result<_, _>>().map_err(|message| ParseError { line, message })
        });
        let roots = roots.transpose()?;
        let mut saved = variables.clone();
        for table in table.step {
            let line = line_at(table.span().start);
            let step = table.into_inner().into_step(line).and_then(|step| step.rehearse(&saved));
            let step = step.map_err(|message| ParseError { line, message })?;
            saved.0.extend(step.save.keys().map(|name| (name.clone(), Value::Null)));
            steps.push(step);
        }
        let (line, message) = match steps.last() {
            None => (1, "the script has no steps; start one with [[step]]"),
            Some(Step { action: Action::Notify(_), line, notifications, .. })
                if notifications.is_empty() =>
            {
                (*line, "a notification gets no reply; follow it with a step that shows its effect")
            }
            Some(_) => {
                let handshake = table.handshake.unwrap_or(true);
                return Ok(Self { steps, handshake, roots, variables, time_limit: table.timeout });
            }
        };
        Err(ParseError { line, message: message.to_owned() })
    }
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
        let (contains, matches) =
            (texts("contains", self.contains)?, texts("matches", self.matches)?);
        let reads_text = !contains.is_empty() || !matches.is_empty();
        let reads_reply =
            self.expect.is_some() || reads_text || self.error || !self.save.is_empty();
        if reads_reply && matches!(action, Action::Notify(_)) {
            return Err("a notification gets no reply to look at; give the line an id".into());
        }
        let (Action::Call(subject)
        | Action::Request(subject)
        | Action::Raw(subject)
        | Action::Notify(subject)) = &action;
        Ok(Step {
            name: self.name.unwrap_or_else(|| excerpt(subject)),
            line,
            action,
            arguments: with_nulls(to_json(self.args.unwrap_or_default().into())?),
            expect: self.expect.map(to_json).transpose()?,
            contains,
            matches,
            notifications: one_or_more("notification", self.notification)?,
            elicitation: one_or_more("elicitation", self.elicitation)?
                .into_iter()
                .map(with_nulls)
                .collect(),
            sampling: one_or_more("sampling", self.sampling)?,
            expects_error: self.error,
            save: self.save,
            time_limit: self.timeout,
        })
    }
}

impl Step {
    /// Builds all that the step will need, to find a bad pattern, or a `${name}` that no earlier step saves.
    fn rehearse(self, saved: &Saved) -> Result<Self, String> {
        saved.fill(&self.arguments)?;
        Answers::new(&self, saved)?;
        Awaited::new(&self.notifications, saved)?;
        if let Some(written) = &self.expect {
            Expected::new(written, saved)?;
        }
        for template in &self.matches {
            pattern(template, saved)?;
        }
        for text in &self.contains {
            saved.fill_wanted(text, str::to_owned)?;
        }
        if let Action::Raw(line) | Action::Notify(line) = &self.action {
            saved.fill_text(line)?;
        }
        Ok(self)
    }
}

fn texts(key: &str, written: Option<Texts>) -> Result<Vec<String>, String> {
    match written.map(Texts::into_vec) {
        Some(texts) if texts.is_empty() || texts.contains(&String::new()) => {
            Err(format!("an empty `{key}` matches anything; give it some text"))
        }
        texts => Ok(texts.unwrap_or_default()),
    }
}

fn one_or_more(key: &str, written: Option<toml::Value>) -> Result<Vec<Value>, String> {
    match written.map(to_json).transpose()? {
        Some(Value::Array(items)) if items.is_empty() => {
            Err(format!("`{key}` is empty; fill it in, or leave it out"))
        }
        Some(Value::Array(items)) => Ok(items),
        one => Ok(one.into_iter().collect()),
    }
}

/// TOML has no null, so a script sends one as `{ "$null" = true }`.
fn with_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields)
            if fields.len() == 1 && fields.get(NULL) == Some(&Value::Bool(true)) =>
        {
            Value::Null
        }
        Value::Object(fields) => {
            fields.into_iter().map(|(name, it)| (name, with_nulls(it))).collect()
        }
        Value::Array(items) => items.into_iter().map(with_nulls).collect(),
        plain => plain,
    }
}

fn raw_action(line: &str) -> Result<Action, String> {
    if line.contains('\n') {
        return Err("`raw` is one line; make a step for each".into());
    }
    let message: Value = serde_json::from_str(line).unwrap_or_default();
    let is_notification =
        message["jsonrpc"] == "2.0" && message["method"].is_string() && message.get("id").is_none();
    Ok(if is_notification { Action::Notify(line.to_owned()) } else { Action::Raw(line.to_owned()) })
}

/// Serde would turn a date into a private table, and `nan` into `null`.
fn to_json(value: toml::Value) -> Result<Value, String> {
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => return Err(format!("JSON has no number {number}")),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect::<Result<_, _>>()?,
        toml::Value::Table(table) => {
            let fields = table.into_iter().map(|(name, value)| Ok((name, to_json(value)?)));
            Value::Object(fields.collect::<Result<_, String>>()?)
        }
    })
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
            assert!(error.line == line && error.message.contains(words), "{step}: {error}");
        }
    }

    #[test]
    fn date_is_sent_as_its_text() {
        let script =
            Script::parse("[[step]]\ncall = 'a'\nargs = { day = 2026-07-01 }", []).unwrap();
        assert_eq!(script.steps[0].arguments["day"], "2026-07-01");
    }
}
