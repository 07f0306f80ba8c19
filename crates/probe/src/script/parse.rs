//! Reads a script, and finds every mistake that can be found before a server is started.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use toml::Spanned;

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
    #[serde(default)]
    error: bool,
    #[serde(default)]
    save: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "time_limit")]
    timeout: Option<Duration>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`contains` takes a string or an array of strings")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

impl FromStr for Script {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let breaks: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_at = |offset| breaks.partition_point(|it| *it < offset) + 1;
        let table: ScriptTable = toml::from_str(text).map_err(|error| ParseError {
            line: line_at(error.span().map_or(0, |span| span.start)),
            message: error.message().to_owned(),
        })?;
        let mut steps = Vec::new();
        let mut saved = Saved::default();
        for table in table.step {
            let line = line_at(table.span().start);
            let step = table.into_inner().into_step(line).and_then(|step| step.check_names(&saved));
            let step = step.map_err(|message| ParseError { line, message })?;
            saved.0.extend(step.save.keys().map(|name| (name.clone(), Value::Null)));
            steps.push(step);
        }
        let (line, message) = match steps.last() {
            None => (1, "the script has no steps; start one with [[step]]"),
            Some(Step { action: Action::Notify(_), line, .. }) => {
                (*line, "a notification gets no reply; follow it with a step that shows its effect")
            }
            Some(_) => {
                let handshake = table.handshake.unwrap_or(true);
                return Ok(Self { steps, handshake, time_limit: table.timeout });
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
        let contains = match self.contains {
            None => Vec::new(),
            Some(Texts::One(text)) if !text.is_empty() => vec![text],
            Some(Texts::Many(texts)) if !texts.is_empty() && !texts.contains(&String::new()) => {
                texts
            }
            Some(_) => return Err("an empty `contains` matches anything; give it some text".into()),
        };
        let reads_reply =
            self.expect.is_some() || !contains.is_empty() || self.error || !self.save.is_empty();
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
            arguments: to_json(self.args.unwrap_or_default().into())?,
            expect: self.expect.map(to_json).transpose()?,
            contains,
            expects_error: self.error,
            save: self.save,
            time_limit: self.timeout,
        })
    }
}

impl Step {
    /// Checks that each `${name}` is saved by an earlier step.
    fn check_names(self, saved: &Saved) -> Result<Self, String> {
        for value in self.expect.iter().chain([&self.arguments]) {
            saved.fill(value)?;
        }
        for text in &self.contains {
            saved.fill_text(text)?;
        }
        if let Action::Raw(line) | Action::Notify(line) = &self.action {
            saved.fill_text(line)?;
        }
        Ok(self)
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
            ("raw = \"a\\nb\"", 3, "one line"),
            (notify, 3, "follow it with a step"),
            (&format!("{notify}\nerror = true"), 3, "give the line an id"),
        ] {
            let error =
                format!("[[step]]\ncall = 'a'\n[[step]]\n{step}").parse::<Script>().err().unwrap();
            assert!(error.line == line && error.message.contains(words), "{step}: {error}");
        }
    }

    #[test]
    fn date_is_sent_as_its_text() {
        let script: Script = "[[step]]\ncall = 'a'\nargs = { day = 2026-07-01 }".parse().unwrap();
        assert_eq!(script.steps[0].arguments["day"], "2026-07-01");
    }
}
