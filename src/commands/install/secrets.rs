//! Tells whether a word of the command line, or a value in a host's file, seems to hold a secret, by its form or by the name that it is given.
//!
//! This guards against a slip. A secret with a plain name and no known prefix gets through.

use std::path::Path;

use postern_relay::redact;
use postern_tracker::Url;
use serde_json::Value;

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

const HIDDEN: &str = "[hidden]";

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

pub fn is_in_value(text: &str) -> bool {
    has_known_token(text) || !in_text(text).is_empty()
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
        has_known_token(word) || !is_for_a_shell && (follows_flag(flag, word) || is_in_value(word))
    })
}

/// `text` without the secrets that these parsed files hold. A diff shows other servers' lines too.
pub fn hide(text: &str, files: [&Value; 2]) -> String {
    let mut secrets = Vec::new();
    files.into_iter().for_each(|file| collect("", file, &mut secrets));
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.iter().fold(redact(text), |text, secret| {
        let quoted = Value::from(secret.as_str()).to_string();
        text.replace(&quoted[1..quoted.len() - 1], HIDDEN).replace(secret, HIDDEN)
    })
}

fn collect(name: &str, value: &Value, secrets: &mut Vec<String>) {
    match value {
        // Codex's `env_http_headers` holds the names of variables.
        Value::Object(_) if name == "env_http_headers" => {}
        Value::Object(fields) => fields.iter().for_each(|(name, it)| collect(name, it, secrets)),
        Value::Array(items) => {
            items.iter().for_each(|item| collect("", item, secrets));
            let pairs = items.windows(2).filter_map(|pair| pair[0].as_str().zip(pair[1].as_str()));
            secrets.extend(
                pairs.filter(|(flag, word)| follows_flag(flag, word)).map(|it| it.1.to_owned()),
            );
        }
        Value::String(text) if text.starts_with('$') => {}
        Value::String(text) if is_secret(name, text) => secrets.push(text.clone()),
        Value::String(text) => secrets.extend(in_text(text)),
        _ => {}
    }
}

/// The secrets in any `NAME=VALUE`, `NAME: VALUE`, JSON or URL within `text`, however they are nested.
fn in_text(text: &str) -> Vec<String> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
    let named = text.match_indices([':', '=']).filter_map(|(at, _)| {
        let name =
            text[..at].trim_end_matches(['"', '\'', ' ']).rsplit(|it| !is_in_name(it)).next()?;
        let rest = text[at + 1..].trim_start_matches(['"', '\'', ' ']);
        let value = is_secret_name(name).then(|| rest.split(['"', '\'', '&']).next())??;
        is_secret(name, value).then(|| value.to_owned())
    });
    let urls = text.split(['=', ' ', '"']).filter_map(|word| Url::parse(word).ok());
    let passwords = urls.filter_map(|url| url.password().map(str::to_owned));
    named.chain(passwords.filter(|password| !password.starts_with('$'))).collect()
}

fn follows_flag(flag: &str, word: &str) -> bool {
    flag.starts_with('-')
        && !flag.starts_with("--no-")
        && !word.starts_with('-')
        && is_secret(flag, word)
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_harmless = |value: &str| {
        ["", "true", "false", "0", "1"].contains(&value)
            || value.contains("${")
            || Path::new(value).exists()
    };
    is_secret_name(name) && !is_harmless(value.trim())
}

fn is_secret_name(name: &str) -> bool {
    let name = format!("_{}", name.trim().to_lowercase().replace('-', "_"));
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
