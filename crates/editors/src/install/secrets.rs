//! Tells whether a value that the user gave, or one in a host's file, seems to hold a secret: by its form, or by the
//! name that it is given.
//!
//! This guards against a slip. A secret with a plain name and no known prefix gets through.

use std::cmp::Reverse;
use std::env;
use std::path::Path;

use postern_relay::redact;
use reqwest::Url;
use serde_json::Value;

use crate::variables::{has_placeholder, is_name_character};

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
const HARMLESS_VALUES: [&str; 5] = ["", "true", "false", "0", "1"];
const HIDDEN: &str = "[hidden]";

fn has_known_token(text: &str) -> bool {
    redact(text) != text
}

pub fn has_postern_token(text: &str) -> bool {
    text.match_indices("pstn_").any(|(start, _)| {
        let word = text[start..].split(|character| !is_name_character(character)).next();
        word.is_some_and(has_known_token)
    })
}

/// Whether the user's shell seems to have filled in `$NAME` where `NAME` was wanted.
pub fn is_value_in_place_of_name(name: &str) -> bool {
    if has_known_token(name) {
        return true;
    }
    env::var_os(name).is_none() && env::vars_os().any(|(_, value)| value == name)
}

pub fn is_in_value(text: &str) -> bool {
    has_known_token(text) || !secrets_in_text(text).is_empty()
}

/// Returns the index of the first word that seems to hold a secret, alone or as the value of the flag before it.
pub fn position_in_command(words: &[String]) -> Option<usize> {
    let mut previous = "";
    for (index, word) in words.iter().enumerate() {
        if has_known_token(word) {
            return Some(index);
        }
        if !ends_with_shell_variable(word) && (is_secret_flag(previous, word) || is_in_value(word))
        {
            return Some(index);
        }
        previous = word;
    }
    None
}

/// Whether a word ends with a `$NAME`. A shell that the command starts fills that in, so the file holds only the name.
fn ends_with_shell_variable(word: &str) -> bool {
    let last_part = word.rsplit([' ', '=', '"']).find(|part| !part.is_empty());
    last_part.is_some_and(|part| part.starts_with('$'))
}

/// Returns `text` without the secrets that these parsed files hold.
pub fn hide(text: &str, files: [&Value; 2]) -> String {
    let mut secrets = Vec::new();
    for file in files {
        collect_secrets("", file, &mut secrets);
    }
    // One secret may be part of another.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    let mut hidden = redact(text);
    for secret in secrets {
        let quoted = Value::from(secret.as_str()).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        hidden = hidden.replace(escaped, HIDDEN).replace(&secret, HIDDEN);
    }
    hidden
}

fn collect_secrets(name: &str, value: &Value, secrets: &mut Vec<String>) {
    match value {
        // This table holds the names of variables.
        Value::Object(_) if name == "env_http_headers" => {}
        Value::Object(fields) => {
            for (name, field) in fields {
                collect_secrets(name, field, secrets);
            }
        }
        Value::Array(items) => {
            for item in items {
                collect_secrets("", item, secrets);
            }
            for pair in items.windows(2) {
                if let [Value::String(flag), Value::String(word)] = pair
                    && is_secret_flag(flag, word)
                {
                    secrets.push(word.clone());
                }
            }
        }
        Value::String(text) if text.starts_with('$') => {}
        Value::String(text) if is_secret(name, text) => secrets.push(text.clone()),
        Value::String(text) => secrets.extend(secrets_in_text(text)),
        _ => {}
    }
}

/// Returns the secrets in any `NAME=VALUE`, `NAME: VALUE`, JSON or URL within `text`, however they are nested.
fn secrets_in_text(text: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    for (separator, _) in text.match_indices([':', '=']) {
        let name = name_at_end(&text[..separator]);
        if !is_secret_name(name) {
            continue;
        }
        let rest = &text[separator + 1..];
        let value = match rest.strip_prefix('-').and_then(|default| default.split_once('}')) {
            // In `${NAME:-default}`, only the default can be a secret.
            Some((default, _)) if text[..separator].ends_with(&format!("${{{name}")) => default,
            _ => value_at_start(rest),
        };
        if !is_harmless(value) {
            secrets.push(value.to_owned());
        }
    }
    for word in text.split(['=', ' ', '"']) {
        if let Ok(url) = Url::parse(word)
            && let Some(password) = url.password()
            && !password.starts_with('$')
        {
            secrets.push(password.to_owned());
        }
    }
    secrets
}

fn name_at_end(text: &str) -> &str {
    let ends_name = |character| !is_name_character(character) && character != '-';
    text.trim_end_matches(['"', '\'', ' ']).rsplit(ends_name).next().unwrap_or_default()
}

fn value_at_start(text: &str) -> &str {
    text.trim_start_matches(['"', '\'', ' ']).split(['"', '\'', '&']).next().unwrap_or_default()
}

/// Whether `word` is the secret value of `flag`, as in `--token sesame`.
fn is_secret_flag(flag: &str, word: &str) -> bool {
    flag.starts_with('-')
        && !flag.starts_with("--no-")
        && !word.starts_with('-')
        && is_secret(flag, word)
}

fn is_secret(name: &str, value: &str) -> bool {
    is_secret_name(name) && !is_harmless(value)
}

fn is_harmless(value: &str) -> bool {
    let value = value.trim();
    let is_filled_in_by_host = value.contains("${") || has_placeholder(value);
    HARMLESS_VALUES.contains(&value) || is_filled_in_by_host || Path::new(value).exists()
}

fn is_secret_name(name: &str) -> bool {
    let name = format!("_{}", name.trim().to_lowercase().replace('-', "_"));
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
