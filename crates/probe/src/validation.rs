//! JSON Schema, applied as the official clients apply it: formats count, and a `$ref` never leaves its document.
//!
//! It differs from them in two ways. The formats `url` and `int32` are not checked, though the TypeScript SDK checks
//! them, and `multipleOf` is worked out exactly, where the SDKs round.

use std::sync::LazyLock;
use std::time::Duration;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::excerpt;

const MAX_VIOLATIONS: usize = 10;
/// Explaining why no branch of a recursive `anyOf` fits takes time and memory that multiply with each level.
const EXPLAIN_TIMEOUT: Duration = Duration::from_secs(1);
/// What SDKs leave bare in a `$ref` or an `$id`, as in `#/$defs/Page<Item>`, although a URI may not hold it.
const NOT_IN_A_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
/// Only the TypeScript SDK checks formats, and for these it takes other texts than their RFCs do.
/// An empty pattern leaves the format unchecked.
const FORMATS: [(&str, &str); 16] = [
    ("date-time", r"^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])[Tt ]CLOCK$"),
    ("time", "^CLOCK$"),
    ("duration", "^P[0-9T][0-9YMWDTHS]+$"),
    ("uuid", "(?i-u)^(urn:uuid:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"),
    ("email", r"^[!-?A-~]+@[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)+$"),
    ("byte", "^([0-9A-Za-z+/]{4})*([0-9A-Za-z+/]{2}[0-9A-Za-z+/=]=)?$"),
    ("hostname", r"^[0-9A-Za-z.-]+$"),
    ("idn-email", ""),
    ("idn-hostname", ""),
    ("iri", ""),
    ("iri-reference", ""),
    ("json-pointer", ""),
    ("regex", ""),
    ("relative-json-pointer", ""),
    ("uri-reference", ""),
    ("uri-template", ""),
];
/// A time of day with its offset, which stands for CLOCK above.
const CLOCK: &str =
    r"([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[+-][0-9]{2}(:?[0-9]{2})?)";

/// Says what is wrong, if a schema didn't compile because a `$ref` leads nowhere.
pub(crate) fn unresolved_reference(error: &ValidationError) -> Option<String> {
    match error.kind() {
        ValidationErrorKind::Referencing(_) => Some(excerpt(&error.to_string())),
        _ => None,
    }
}

/// Returns the first ways in which `value` breaks the schema.
pub(crate) fn violations(validator: &Validator, value: &Value) -> Vec<String> {
    validator.iter_errors(value).take(MAX_VIOLATIONS).map(|error| describe(&error)).collect()
}

/// As [`violations`], for a value of any depth. It works on a thread of its own, so that it can be given up on.
pub(crate) async fn violations_within(
    limit: Duration,
    validator: Validator,
    value: Value,
) -> Vec<String> {
    let (tell_verdict, verdict) = oneshot::channel();
    let (tell_reasons, reasons) = oneshot::channel();
    std::thread::spawn(move || {
        let is_valid = validator.is_valid(&value);
        if tell_verdict.send(is_valid).is_ok() && !is_valid {
            let _ = tell_reasons.send(violations(&validator, &value));
        }
    });
    match timeout(limit, verdict).await {
        Ok(Ok(true)) => Vec::new(),
        Ok(Ok(false)) => match timeout(EXPLAIN_TIMEOUT, reasons).await {
            Ok(Ok(reasons)) => reasons,
            _ => vec!["finding where would take too long".to_owned()],
        },
        _ => vec![format!("it could not be checked within {limit:?}")],
    }
}

/// Builds a validator. An error says why the schema itself can't be used.
pub(crate) fn compile(schema: &Value) -> Result<Validator, ValidationError<'static>> {
    let mut options = jsonschema::options()
        .should_validate_formats(true)
        .without_content_media_type_support("application/json")
        .without_content_encoding_support("base64");
    for (name, pattern) in FORMATS {
        // Most schemas use no format, so each pattern is compiled when it is first needed.
        let regex = LazyLock::new(move || {
            Regex::new(&pattern.replace("CLOCK", CLOCK)).expect("the pattern is valid")
        });
        options = options.with_format(name, move |text| regex.is_match(text));
    }
    let mut schema = schema.clone();
    encode_references(&mut schema);
    options.build(&schema)
}

/// Percent-encodes each `$ref` and `$id`, so that it is a valid URI.
fn encode_references(schema: &mut Value) {
    for key in ["$ref", "$id"] {
        if let Some(Value::String(uri)) = schema.get_mut(key) {
            *uri = utf8_percent_encode(uri, NOT_IN_A_URI).to_string();
        }
    }
    match schema {
        Value::Object(fields) => fields.values_mut().for_each(encode_references),
        Value::Array(items) => items.iter_mut().for_each(encode_references),
        _ => {}
    }
}

/// Words an error, as in `items.0.count: "three" is not of type "integer"`.
pub(crate) fn describe(error: &ValidationError) -> String {
    let path = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    // The value at fault may be huge, and the reason comes after it.
    let reason = error.masked_with(excerpt(&error.instance().to_string()));
    if path.is_empty() { reason.to_string() } else { format!("{}: {reason}", excerpt(&path)) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn formats_are_those_of_the_typescript_sdk() {
        for (format, taken, refused) in [
            ("date-time", "2025-01-01 10:00:00.5+0100", "2025-01-01T10:00:00"),
            ("time", "23:59:60Z", "24:00:00Z"),
            ("duration", "PT1H5S", "5 s"),
            ("uuid", "urn:uuid:123E4567-e89b-12d3-a456-426614174000", "123"),
            ("email", "a.b@example.org", "root@localhost"),
            ("byte", "aGk=", "aGk"),
            ("hostname", "example.org.", "a b"),
        ] {
            let validator = compile(&json!({"format": format})).unwrap();
            assert!(validator.is_valid(&taken.into()), "{taken}");
            assert!(!validator.is_valid(&refused.into()), "{refused}");
        }
    }

    #[test]
    fn reference_may_hold_what_a_uri_may_not() {
        for (name, written) in
            [("Page<Größe>[]", "Page<Größe>[]"), ("a b", "a b"), ("a b", "a%20b")]
        {
            let schema = json!({"$id": "A Page", "$ref": format!("#/$defs/{written}"), "$defs": {name: {"type": "string"}}});
            assert!(!compile(&schema).unwrap().is_valid(&json!(1)), "{written}");
        }
    }
}
