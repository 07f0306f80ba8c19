//! Finds web addresses in plain text.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Matches an address. It takes only ASCII, since Chinese and Japanese put no space after an address.
pub const PATTERN: &str =
    r#"(?i:[a-z][a-z0-9+]*://|(?-u:\b)www\.)[[!-~]--[<>()\[\]"`]]*[A-Za-z0-9/=_-]"#;

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(PATTERN).expect("the pattern is valid"));

pub fn find_all(text: &str) -> impl Iterator<Item = &str> {
    ADDRESS.find_iter(text).map(|found| found.as_str())
}

/// Replaces each address in `text` by what `replacement` makes of it.
pub fn replace_all(text: &str, mut replacement: impl FnMut(&str) -> String) -> String {
    ADDRESS.replace_all(text, |found: &Captures| replacement(&found[0])).into_owned()
}
