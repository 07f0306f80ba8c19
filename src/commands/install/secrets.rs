//! Tells whether something typed on the command line seems to hold a secret, by its form or by the name that it is given.
//!
//! This guards against a slip. A secret with a plain name and no known prefix gets through.

use std::path::Path;

use postern_relay::redact;
use postern_tracker::Url;

/// How the name of a header, a variable, a flag or a URL's parameter ends if its value is secret.
const SECRET_ENDINGS: [&str; 11] = [
    "apikey",
    "authorization",
    "cookie",
    "credentials",
    "passphrase",
    "passwd",
    "password",
    "secret",
    "token",
    "_key",
    "_pat",
];

pub fn has_known_token(text: &str) -> bool {
    redact(text) != text
}

pub fn has_postern_token(text: &str) -> bool {
    text.match_indices("pstn_").any(|(start, _)| {
        text[start..]
            .split(|it: char| it != '_' && !it.is_ascii_alphanumeric())
            .next()
            .is_some_and(has_known_token)
    })
}

/// `text` is a URL, `NAME: VALUE` or `NAME=VALUE`.
pub fn is_in_value(text: &str) -> bool {
    let is_in_pair = |(name, value): (&str, &str)| is_secret(name, value) || is_in_url(value);
    has_known_token(text) || is_in_url(text) || text.split_once([':', '=']).is_some_and(is_in_pair)
}

/// The index of the first word that seems to hold one, alone or as the value of the flag before it.
pub fn position_in_command(words: &[String]) -> Option<usize> {
    let before = std::iter::once("").chain(words.iter().map(String::as_str));
    before.zip(words).position(|(flag, word)| {
        // A shell that the command starts fills in `$NAME`.
        let is_for_a_shell = word
            .rsplit([' ', '=', '"'])
            .find(|it| !it.is_empty())
            .is_some_and(|it| it.starts_with('$'));
        let follows_flag = flag.starts_with('-') && !word.starts_with('-') && is_secret(flag, word);
        has_known_token(word) || !is_for_a_shell && (follows_flag || is_in_value(word))
    })
}

fn is_in_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| {
        url.password().is_some_and(|password| !password.starts_with('$'))
            || url.query_pairs().any(|(name, value)| is_secret(&name, &value))
    })
}

fn is_secret(name: &str, value: &str) -> bool {
    let (name, value) =
        (format!("_{}", name.trim().to_lowercase().replace('-', "_")), value.trim());
    let is_harmless = ["", "true", "false", "0", "1"].contains(&value)
        || value.contains("${")
        || Path::new(value).exists();
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)) && !is_harmless
}
