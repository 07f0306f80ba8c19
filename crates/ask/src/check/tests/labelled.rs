//! How often the check is wrong, on model-written and model-labelled answers about [`july`] in four languages.
//!
//! | set | true answers refused | false answers passed |
//! |---|---|---|
//! | `tuning.toml`, on which the check was tuned. Some are there because they are known to fail | 4 of 102 | 7 of 118 |
//! | `fresh.toml`, which the same model wrote afterwards | 2 of 32 | 5 of 32 |
//!
//! The second is the better guide. Both hold short answers, and none is from a real run of `postern ask`. These tests
//! fail if the verdict on any answer changes. docs/reports.md reports the rates too.

use serde::Deserialize;

use super::{july, outcome};

/// Answers, filed by whether they are true and by what the check does with them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LabelledSet {
    true_and_passed: Vec<String>,
    true_but_refused: Vec<String>,
    false_and_refused: Vec<String>,
    false_but_passed: Vec<String>,
}

fn assert_each_is_filed_by_its_verdict(toml: &str) {
    let set: LabelledSet = toml::from_str(toml).unwrap();
    let evidence = july::evidence();
    let mut misfiled = Vec::new();
    for answer in set.true_and_passed.iter().chain(&set.false_but_passed) {
        if let Err(refusal) = outcome(&evidence, answer) {
            misfiled.push(format!("{answer:?} is now refused: {refusal:?}"));
        }
    }
    for answer in set.true_but_refused.iter().chain(&set.false_and_refused) {
        if outcome(&evidence, answer).is_ok() {
            misfiled.push(format!("{answer:?} now passes"));
        }
    }
    assert!(
        misfiled.is_empty(),
        "move these, and update the rates in this file and in docs/reports.md:\n{}",
        misfiled.join("\n")
    );
}

#[test]
fn the_answers_that_the_check_was_tuned_on_have_their_recorded_verdicts() {
    assert_each_is_filed_by_its_verdict(include_str!("tuning.toml"));
}

#[test]
fn the_answers_that_were_written_afterwards_have_their_recorded_verdicts() {
    assert_each_is_filed_by_its_verdict(include_str!("fresh.toml"));
}
