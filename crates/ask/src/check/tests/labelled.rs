//! The check's two error rates, on model-labelled answers about [`july`]. docs/ask.md reports them.

use serde::Deserialize;

use super::{checked_against, july};

/// Answers, filed by whether they are true and by what the check does with them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Set {
    true_and_passed: Vec<String>,
    true_but_refused: Vec<String>,
    false_and_refused: Vec<String>,
    false_but_passed: Vec<String>,
}

fn assert_each_is_filed_by_its_outcome(file: &str) {
    let (set, evidence) = (toml::from_str::<Set>(file).unwrap(), july::evidence());
    let passed = set.true_and_passed.iter().chain(&set.false_but_passed).map(|it| (it, false));
    let refused = set.true_but_refused.iter().chain(&set.false_and_refused).map(|it| (it, true));
    let misfiled = passed.chain(refused).filter_map(|(answer, is_refused)| {
        let outcome = checked_against(&evidence, answer);
        (outcome.starts_with("! ") != is_refused).then(|| format!("{answer:?}\n    {outcome:?}\n"))
    });
    let misfiled: String = misfiled.collect();
    assert!(misfiled.is_empty(), "move these, and update the rates in docs/ask.md:\n{misfiled}");
}

#[test]
fn the_answers_that_the_check_was_tuned_on_have_their_recorded_outcomes() {
    assert_each_is_filed_by_its_outcome(include_str!("tuning.toml"));
}

#[test]
fn the_answers_that_were_written_afterwards_have_their_recorded_outcomes() {
    assert_each_is_filed_by_its_outcome(include_str!("fresh.toml"));
}
