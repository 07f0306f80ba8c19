//! Reading a server's JSON, and looking into values whose shape is not promised.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;

/// JavaScript that cuts a string inside an emoji writes half of a surrogate pair. That is valid JSON, but no Rust
/// string can hold it, so it becomes U+FFFD.
pub(crate) fn parse(text: &str) -> Option<Value> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<half>\\ud[89a-f][0-9a-f]{2})";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mend = |escape: &Captures| escape.name("half").map_or(&escape[0], |_| r"\ufffd").to_owned();
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&ESCAPES.replace_all(text, mend)))
        .ok()
}

/// The elements of an array. Any other value has none.
pub(crate) fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The elements of an array, or any other value by itself.
pub(crate) fn one_or_each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The fields of an object. Any other value has none.
pub(crate) fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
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
