//! Subset matching. An object may have more fields than were asked for; an array must match item for item.

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Difference {
    /// Such as `items[0].number`. Empty for the whole result.
    pub path: String,
    /// `None` for an array item too many.
    pub expected: Option<Value>,
    /// `None` for a field or item that is missing.
    pub found: Option<Value>,
}

pub(super) fn differences(expected: &Value, found: &Value) -> Vec<Difference> {
    compare(String::new(), Some(expected), Some(found))
}

fn compare(path: String, expected: Option<&Value>, found: Option<&Value>) -> Vec<Difference> {
    match (expected, found) {
        (Some(Value::Object(expected)), Some(Value::Object(found))) => {
            let dot = if path.is_empty() { "" } else { "." };
            expected
                .iter()
                .flat_map(|(name, value)| {
                    compare(format!("{path}{dot}{name}"), Some(value), found.get(name))
                })
                .collect()
        }
        (Some(Value::Array(expected)), Some(Value::Array(found))) => {
            (0..expected.len().max(found.len()))
                .flat_map(|index| {
                    compare(format!("{path}[{index}]"), expected.get(index), found.get(index))
                })
                .collect()
        }
        // JSON has one kind of number, so 4 is 4.0. Two integers are compared exactly, below.
        (Some(Value::Number(a)), Some(Value::Number(b)))
            if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() =>
        {
            Vec::new()
        }
        _ if expected == found => Vec::new(),
        _ => vec![Difference { path, expected: expected.cloned(), found: found.cloned() }],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(expected: Value, found: Value) -> Vec<String> {
        differences(&expected, &found).into_iter().map(|it| it.path).collect()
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
}
