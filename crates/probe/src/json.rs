//! Reading a server's JSON, and looking into values whose shape is not promised.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;

/// Matches an escaped backslash, a surrogate pair, or `half` of a pair. The first two are matched to be stepped over.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<half>\\ud[89a-f][0-9a-f]{2})";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Parses JSON, reading half of a surrogate pair as U+FFFD.
///
/// JavaScript that cuts a string inside an emoji writes such a half. That is valid JSON, and the TypeScript SDK takes
/// it, but no Rust string can hold it.
pub(crate) fn parse(text: &str) -> Option<Value> {
    if let Ok(value) = serde_json::from_str(text) {
        return Some(value);
    }
    let mended = ESCAPES.replace_all(text, |escape: &Captures| match escape.name("half") {
        Some(_) => r"\ufffd".to_owned(),
        None => escape[0].to_owned(),
    });
    serde_json::from_str(&mended).ok()
}

/// Returns the elements of an array. Any other value has none.
pub(crate) fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Returns the elements of an array, or any other value by itself.
pub(crate) fn one_or_each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Returns the fields of an object. Any other value has none.
pub(crate) fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(crate) fn has_fields(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| !fields.is_empty())
}

/// Returns the path of a field, such as `items[0].name`. The path of the whole value is empty.
pub(crate) fn field_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Object {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_surrogate_without_its_other_half_is_replaced() {
        let text = r#""\udf89 \ud83c\uD83C\uDF89 \\ud83c \\\ud83c""#;
        assert_eq!(parse(text).unwrap(), "\u{fffd} \u{fffd}🎉 \\ud83c \\\u{fffd}");
    }
}
