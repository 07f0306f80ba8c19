//! The regular expressions of this folder, which match bytes rather than characters.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// The start of a mail.
pub static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?m)^From ([0-9a-f]{40}|[0-9a-f]{64}) Mon Sep 17 00:00:00 2001 *\n[A-Za-z-]+: ")
});

pub fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is a constant, and valid")
}
