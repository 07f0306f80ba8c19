//! Web addresses in plain text.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// It is ASCII, since Chinese and Japanese put no space after an address.
pub const PATTERN: &str =
    r#"(?i:[a-z][a-z0-9+]*://|(?-u:\b)www\.)[[!-~]--[<>()\[\]"`]]*[A-Za-z0-9/=_-]"#;

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(PATTERN).expect("the pattern is valid"));

pub fn find(text: &str) -> impl Iterator<Item = &str> {
    ADDRESS.find_iter(text).map(|it| it.as_str())
}

pub fn replace(text: &str, mut with: impl FnMut(&str) -> String) -> String {
    ADDRESS.replace_all(text, |found: &Captures| with(&found[0])).into_owned()
}
