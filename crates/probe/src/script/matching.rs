//! What a step expects, and how a result differs from it.
//!
//! An object may have more fields than were asked for, and an array must match item for item. A table whose keys are
//! those of a matcher, such as `$matches`, stands for a kind of value. Only the script's own text can
//! make one: a saved value that looks like a matcher is still a value.

use regex::Regex;
use serde_json::{Value, json};

use super::toml_values::NULL_KEY;
use super::variables::Variables;
use crate::Object;
use crate::json::field_path;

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
pub(super) struct Difference {
    /// Where the values differ, such as `items[0].number`. Empty for the whole result.
    pub path: String,
    /// The expectation as a script would write it. `None` for an array item too many.
    pub expected: Option<Value>,
    /// The result's value. `None` for a field or item that is missing.
    pub found: Option<Value>,
}

impl Expected {
    /// Reads what a script has written, and fills in each `${name}`.
    pub fn new(written: &Value, variables: &Variables) -> Result<Self, String> {
        match written {
            Value::Object(table) if is_matcher(table) => Self::matcher(table, variables),
            Value::Object(table) => {
                let mut fields = Vec::new();
                for (name, value) in table {
                    fields.push((name.clone(), Self::new(value, variables)?));
                }
                Ok(Self::Fields(fields))
            }
            Value::Array(array) => {
                let mut items = Vec::new();
                for item in array {
                    items.push(Self::new(item, variables)?);
                }
                Ok(Self::Items(items))
            }
            plain => Ok(Self::literal(variables.fill(plain)?)),
        }
    }

    /// Expects `value` itself, in which no key is taken for a matcher.
    fn literal(value: Value) -> Self {
        match value {
            Value::Object(fields) => Self::Fields(
                fields.into_iter().map(|(name, value)| (name, Self::literal(value))).collect(),
            ),
            Value::Array(items) => Self::Items(items.into_iter().map(Self::literal).collect()),
            plain => Self::Plain(plain),
        }
    }

    fn matcher(table: &Object, variables: &Variables) -> Result<Self, String> {
        if table.len() == 2
            && let Some(number) = table.get(NEAR)
            && let Some(within) = table.get(WITHIN)
        {
            return Self::near(number, within, variables);
        }
        let entries: Vec<(&str, &Value)> =
            table.iter().map(|(key, value)| (key.as_str(), value)).collect();
        match entries[..] {
            [(NULL_KEY, Value::Bool(true))] => Ok(Self::Plain(Value::Null)),
            [(NULL_KEY, Value::Bool(false))] => Ok(Self::NotNull),
            [(MATCHES, Value::String(pattern))] => {
                Ok(Self::Pattern(variables.fill_pattern(pattern)?))
            }
            [(HAS, item)] => Ok(Self::Has(Box::new(Self::new(item, variables)?))),
            _ => Err(MATCHER_FORMS.into()),
        }
    }

    fn near(number: &Value, within: &Value, variables: &Variables) -> Result<Self, String> {
        let Some(within) = within.as_f64().filter(|within| *within >= 0.0) else {
            return Err(MATCHER_FORMS.into());
        };
        if !number.is_number() && !number.is_string() {
            return Err(MATCHER_FORMS.into());
        }
        // A saved value is null until the script runs, and an environment variable is text.
        let mut number = variables.fill(number)?;
        if let Value::String(text) = &number {
            let parsed = text.trim().parse().map_err(|_| format!("`{NEAR}` takes a number"))?;
            number = Value::Number(parsed);
        }
        Ok(Self::Near { number, within })
    }

    /// Returns the expectation as a script would write it.
    pub fn as_written(&self) -> Value {
        match self {
            Self::Plain(value) => value.clone(),
            Self::Fields(fields) => {
                fields.iter().map(|(name, value)| (name, value.as_written())).collect()
            }
            Self::Items(items) => items.iter().map(Self::as_written).collect(),
            Self::NotNull => json!({NULL_KEY: false}),
            Self::Pattern(regex) => json!({MATCHES: regex.as_str()}),
            Self::Has(item) => json!({HAS: item.as_written()}),
            Self::Near { number, within } => json!({NEAR: number, WITHIN: within}),
        }
    }

    pub fn differences(&self, found: &Value) -> Vec<Difference> {
        let mut differences = Vec::new();
        compare("", Some(self), Some(found), &mut differences);
        differences
    }

    /// Whether `found` has no differences, without the cost of describing them.
    pub fn matches(&self, found: &Value) -> bool {
        match (self, found) {
            (Self::Fields(fields), Value::Object(found)) => {
                fields.iter().all(|(name, expected)| {
                    found.get(name).is_some_and(|value| expected.matches(value))
                })
            }
            (Self::Items(items), Value::Array(found)) => {
                items.len() == found.len()
                    && items.iter().zip(found).all(|(expected, item)| expected.matches(item))
            }
            // JSON has one kind of number, so 4 is 4.0. Two integers are compared exactly.
            (Self::Plain(Value::Number(expected)), Value::Number(found))
                if expected.is_f64() || found.is_f64() =>
            {
                expected.as_f64() == found.as_f64()
            }
            (Self::Plain(expected), _) => expected == found,
            (Self::NotNull, _) => !found.is_null(),
            (Self::Pattern(regex), Value::String(text)) => regex.is_match(text),
            (Self::Has(expected), Value::Array(found)) => {
                found.iter().any(|item| expected.matches(item))
            }
            (Self::Near { number, within }, _) => is_near(number, found, *within),
            _ => false,
        }
    }
}

fn is_matcher(table: &Object) -> bool {
    [NULL_KEY, MATCHES, HAS, NEAR, WITHIN].iter().any(|key| table.contains_key(*key))
}

fn is_near(expected: &Value, found: &Value, tolerance: f64) -> bool {
    let Some((expected, found)) = expected.as_f64().zip(found.as_f64()) else {
        return false;
    };
    // In binary, 1.1 is a little over 0.1 from 1.
    let rounding = f64::EPSILON * expected.abs().max(found.abs());
    (expected - found).abs() <= tolerance + rounding
}

/// Adds the differences at `path` and below it to `differences`.
fn compare(
    path: &str,
    expected: Option<&Expected>,
    found: Option<&Value>,
    differences: &mut Vec<Difference>,
) {
    match (expected, found) {
        (Some(Expected::Fields(fields)), Some(Value::Object(found))) => {
            for (name, expected) in fields {
                compare(&field_path(path, name), Some(expected), found.get(name), differences);
            }
        }
        (Some(Expected::Items(items)), Some(Value::Array(found))) => {
            for index in 0..items.len().max(found.len()) {
                compare(
                    &format!("{path}[{index}]"),
                    items.get(index),
                    found.get(index),
                    differences,
                );
            }
        }
        (Some(expected), Some(found)) if expected.matches(found) => {}
        _ => differences.push(Difference {
            path: path.to_owned(),
            expected: expected.map(Expected::as_written),
            found: found.cloned(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(expected: Value, found: Value) -> Vec<String> {
        let mut variables = Variables::default();
        variables.set("dot", json!("."));
        variables.set("table", json!({NULL_KEY: true}));
        let expected = Expected::new(&expected, &variables).unwrap();
        let differences = expected.differences(&found);
        let paths: Vec<String> =
            differences.into_iter().map(|difference| difference.path).collect();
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
            (json!({NULL_KEY: true}), json!(null), json!([false, "", {}])),
            (json!({NULL_KEY: false}), json!(false), json!([null])),
            (
                json!({HAS: {"n": 2}}),
                json!([{"n": 1}, {"n": 2, "m": 0}]),
                json!([[], [{"n": 1}], {"n": 2}]),
            ),
            (json!({NEAR: 1, WITHIN: 0.1}), json!(1.1), json!([1.11, 0.89, "1"])),
            (json!("${table}"), json!({NULL_KEY: true}), json!([null])),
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
