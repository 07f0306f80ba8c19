//! Wording a step's failure together with its evidence, such as a diff.

use postern_text::{Labelled, diff};
use serde_json::Value;

use super::failure::Failure;
use super::matching::Difference;
use crate::{Error, excerpt};

const MAX_DIFFERENCES_SHOWN: usize = 20;

pub(super) fn explain(failure: &Failure, hint: fn(&Error) -> String) -> String {
    let quote_result = |result: &Value| format!("result: {}", excerpt(&result.to_string()));
    let mut lines = vec![failure.to_string()];
    match failure {
        Failure::Connection(error) => {
            let causes =
                std::iter::successors(std::error::Error::source(error), |cause| cause.source());
            lines.extend(causes.map(ToString::to_string));
            lines.push(format!("hint: {}", hint(error)));
        }
        Failure::Template(_) | Failure::Unanswered { .. } | Failure::NotAsked(_) => {}
        Failure::NotNotified { others, .. } => {
            lines.extend(others.iter().map(|other| format!("came instead: {other}")));
        }
        Failure::UnexpectedError { text }
        | Failure::UnexpectedSuccess { text }
        | Failure::Unmatched { text, .. }
        | Failure::MissingText { text, .. } => {
            lines.push(format!("answer: {}", excerpt(text)));
        }
        Failure::Differs { differences, result } => {
            lines.extend(differences.iter().take(MAX_DIFFERENCES_SHOWN).map(describe));
            if differences.len() > MAX_DIFFERENCES_SHOWN {
                lines.push(format!("and {} more", differences.len() - MAX_DIFFERENCES_SHOWN));
            }
            lines.push(quote_result(result));
        }
        Failure::NothingToSave { result, .. } => lines.push(quote_result(result)),
    }
    lines.join("\n")
}

fn describe(difference: &Difference) -> String {
    let Difference { path, expected, found } = difference;
    let place = if path.is_empty() { "the top" } else { path };
    if let Some(Value::String(expected)) = expected
        && let Some(Value::String(found)) = found
        && (expected.contains('\n') || found.contains('\n'))
    {
        let expected = Labelled { label: "expected", text: expected };
        let found = Labelled { label: "found", text: found };
        return format!("at {place}\n{}", diff(expected, found));
    }
    let show = |value: &Option<Value>| {
        value.as_ref().map_or("nothing".into(), |value| excerpt(&value.to_string()))
    };
    format!("at {place}\n  - expected {}\n  + found    {}", show(expected), show(found))
}
