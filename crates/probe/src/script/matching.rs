//! What a step expects, and how a result differs from it.
//!
//! An object may have more fields than were asked for, and an array must match item for item. A table whose keys are
//! those of a matcher, such as `$matches`, stands for a kind of value. Only the script's own text can
//! make one: a saved value that looks like a matcher is still a value.

use regex::Regex;
use serde_json::{Value, json};

use super::saved::Saved;
use crate::Object;

pub(super) const NULL: &str = "$null";
const MATCHES: &str = "$matches";
const HAS: &str = "$has";
const NEAR: &str = "$near";
const WITHIN: &str = "$within";
const MATCHER_FORMS: &str = r#"write a matcher as one of these, with no other key in its table:
{ "$matches" = 'PATTERN' }, { "$null" = true }, { "$has" = ITEM }, { "$near" = NUMBER, "$within" = TOLERANCE }"#;

pub(super) enum Expected {
    /// A string, a number, a boolean or null.
    Plain(Value),
    Fields(Vec<(String, Expected)>),
    Items(Vec<Expected>),
    NotNull,
    Pattern(Regex),
    /// An array with such an item anywhere in it.
    Has(Box<Expected>),
    Near {
        number: Value,
        within: f64,
    },
}

#[derive(Debug, PartialEq)]
pub struct Difference {
    /// Such as `items[0].number`. Empty for the whole result.
    pub path: String,
    /// As a script would write it. `None` for an array item too many.
    pub expected: Option<Value>,
    /// `None` for a field or item that is missing.
    pub found: Option<Value>,
}

/// A regular expression that may match any part of a text. What is filled in matches only itself.
pub(super) fn pattern(template: &str, saved: &Saved) -> Result<Regex, String> {
    Regex::new(&saved.fill_wanted(template, regex::escape)?).map_err(|error| error.to_string())
}

impl Expected {
    /// Reads what a script has written, and fills in each `${name}`.
    pub fn new(written: &Value, saved: &Saved) -> Result<Self, String> {
        Ok(match written {
            Value::Object(fields)
                if [NULL, MATCHES, HAS, NEAR, WITHIN]
                    .iter()
                    .any(|key| fields.contains_key(*key)) =>
            {
                Self::matcher(fields, saved)?
            }
            Value::Object(fields) => {
                let fields =
                    fields.iter().map(|(name, it)| Ok((name.clone(), Self::new(it, saved)?)));
                Self::Fields(fields.collect::<Result<_, String>>()?)
            }
            Value::Array(items) => {
                Self::Items(items.iter().map(|it| Self::new(it, saved)).collect::<Result<_, _>>()?)
            }
            plain => Self::literal(saved.fill(plain)?),
        })
    }

    fn literal(value: Value) -> Self {
        match value {
            Value::Object(fields) => Self::Fields(
                fields.into_iter().map(|(name, it)| (name, Self::literal(it))).collect(),
            ),
            Value::Array(items) => Self::Items(items.into_iter().map(Self::literal).collect()),
            plain => Self::Plain(plain),
        }
    }

    fn matcher(fields: &Object, saved: &Saved) -> Result<Self, String> {
        let within = fields.get(WITHIN).map(|within| within.as_f64().filter(|it| *it >= 0.0));
        let others =
            fields.iter().filter(|(key, _)| *key != WITHIN).map(|(key, it)| (key.as_str(), it));
        Ok(match (Vec::from_iter(others).as_slice(), within) {
            ([(NULL, Value::Bool(true))], None) => Self::Plain(Value::Null),
            ([(NULL, Value::Bool(false))], None) => Self::NotNull,
            ([(MATCHES, Value::String(text))], None) => Self::Pattern(pattern(text, saved)?),
            ([(HAS, item)], None) => Self::Has(Box::new(Self::new(item, saved)?)),
            ([(NEAR, number @ (Value::Number(_) | Value::String(_)))], Some(Some(within))) => {
                // A saved value is null until the script runs, and a variable is text.
                let number = match saved.fill(number)? {
                    Value::String(text) => text
                        .trim()
                        .parse()
                        .map(Value::Number)
                        .map_err(|_| format!("`{NEAR}` takes a number"))?,
                    other => other,
                };
                Self::Near { number, within }
            }
            _ => return Err(MATCHER_FORMS.into()),
        })
    }

    /// As a script would write it.
    pub fn written(&self) -> Value {
        match self {
            Self::Plain(value) => value.clone(),
            Self::Fields(fields) => fields.iter().map(|(name, it)| (name, it.written())).collect(),
            Self::Items(items) => items.iter().map(Self::written).collect(),
            Self::NotNull => json!({NULL: false}),
            Self::Pattern(regex) => json!({MATCHES: regex.as_str()}),
            Self::Has(item) => json!({HAS: item.written()}),
            Self::Near { number, within } => json!({NEAR: number, WITHIN: within}),
        }
    }

    pub fn differences(&self, found: &Value) -> Vec<Difference> {
        compare(String::new(), Some(self), Some(found))
    }

    /// Like an empty list of differences, without the cost of describing them.
    pub fn matches(&self, found: &Value) -> bool {
        match (self, found) {
            (Self::Fields(fields), Value::Object(found)) => fields
                .iter()
                .all(|(name, it)| found.get(name).is_some_and(|found| it.matches(found))),
            (Self::Items(items), Value::Array(found)) => {
                items.len() == found.len()
                    && items.iter().zip(found).all(|(it, found)| it.matches(found))
            }
            // JSON has one kind of number, so 4 is 4.0. Two integers are compared exactly.
            (Self::Plain(Value::Number(a)), Value::Number(b)) if a.is_f64() || b.is_f64() => {
                a.as_f64() == b.as_f64()
            }
            (Self::Plain(value), _) => value == found,
            (Self::NotNull, _) => !found.is_null(),
            (Self::Pattern(regex), Value::String(text)) => regex.is_match(text),
            (Self::Has(item), Value::Array(found)) => found.iter().any(|found| item.matches(found)),
            (Self::Near { number, within }, _) => {
                number.as_f64().zip(found.as_f64()).is_some_and(|(a, b)| {
                    // In binary, 1.1 is a little over 0.1 from 1.
                    (a - b).abs() <= within + f64::EPSILON * a.abs().max(b.abs())
                })
            }
            _ => false,
        }
    }
}

fn compare(path: String, expected: Option<&Expected>, found: Option<&Value>) -> Vec<Difference> {
    match (expected, found) {
        (Some(Expected::Fields(expected)), Some(Value::Object(found))) => {
            let dot = if path.is_empty() { "" } else { "." };
            expected
                .iter()
                .flat_map(|(name, value)| {
                    compare(format!("{path}{dot}{name}"), Some(value), found.get(name))
                })
                .collect()
        }
        (Some(Expected::Items(expected)), Some(Value::Array(found))) => {
            (0..expected.len().max(found.len()))
                .flat_map(|index| {
                    compare(format!("{path}[{index}]"), expected.get(index), found.get(index))
                })
                .collect()
        }
        (Some(expected), Some(found)) if expected.matches(found) => Vec::new(),
        _ => vec![Difference {
            path,
            expected: expected.map(Expected::written),
            found: found.cloned(),
        }],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(expected: Value, found: Value) -> Vec<String> {
        let saved =
            Saved([("dot".into(), json!(".")), ("table".into(), json!({NULL: true}))].into());
        let expected = Expected::new(&expected, &saved).unwrap();
        let paths = Vec::from_iter(expected.differences(&found).into_iter().map(|it| it.path));
        assert_eq!(expected.matches(&found), paths.is_empty());
        paths
    }

    #[test]
    fn extra_fields_match_at_any_depth() {
        assert_eq!(
            paths(json!({"a": [{"b": 4}]}), json!({"a": [{"b": 4.0, "c": 1}], "d": 2})),
            [""; 0]
        );
    }

    #[test]
    fn every_difference_has_its_path() {
        let expected =
            json!({"flag": true, "gone": {}, "list": [{"n": 1}], "none": [], "text": "4"});
        let found = json!({"flag": 1, "list": [{"n": 2}], "none": [0], "text": 4});
        assert_eq!(paths(expected, found), ["flag", "gone", "list[0].n", "none[0]", "text"]);
    }

    #[test]
    fn large_integers_are_not_rounded() {
        assert_eq!(paths(json!(i64::MAX), json!(i64::MAX - 1)), [""]);
    }

    #[test]
    fn each_matcher_takes_its_kind_of_value_and_no_other() {
        for (matcher, taken, refused) in [
            (json!({MATCHES: r"^v\d+$"}), json!("v12"), json!(["v12x", 12, null])),
            (json!({MATCHES: "a${dot}b"}), json!("(a.b)"), json!(["axb"])),
            (json!({NULL: true}), json!(null), json!([false, "", {}])),
            (json!({NULL: false}), json!(false), json!([null])),
            (
                json!({HAS: {"n": 2}}),
                json!([{"n": 1}, {"n": 2, "m": 0}]),
                json!([[], [{"n": 1}], {"n": 2}]),
            ),
            (json!({NEAR: 1, WITHIN: 0.1}), json!(1.1), json!([1.11, 0.89, "1"])),
            (json!("${table}"), json!({NULL: true}), json!([null])),
        ] {
            let expected = json!({"x": matcher});
            assert_eq!(paths(expected.clone(), json!({"x": taken})), [""; 0], "{matcher}");
            assert_eq!(paths(expected.clone(), json!({})), ["x"], "{matcher}");
            for found in refused.as_array().unwrap() {
                assert_eq!(
                    paths(expected.clone(), json!({"x": found})),
                    ["x"],
                    "{matcher} {found}"
                );
            }
        }
    }
}
