//! Tests of the check as a whole: each gives it a model's answer, and looks at what comes out.
//!
//! In an answer and in what comes out, `~` stands for the address of the invented repository.

mod counts_of_people;
mod figures;
mod generated_answers;
mod items_and_links;
mod july;
mod labelled;
mod random_markup;
mod rewriting;

use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::fuzz::SHOP;
use super::{Answer, Evidence, Refusal, check};

fn outcome(evidence: &Evidence, text: &str) -> Result<Answer, Refusal> {
    check(&text.replace('~', SHOP), evidence)
}

/// Returns the Markdown of an answer that has to pass.
#[track_caller]
fn passed(evidence: &Evidence, text: &str) -> String {
    match outcome(evidence, text) {
        Ok(answer) => answer.markdown().replace(SHOP, "~"),
        Err(refusal) => panic!("{text:?} was refused: {refusal:?}"),
    }
}

/// Returns the problems, one on each line, of an answer that has to be refused for its claims.
#[track_caller]
fn refused(evidence: &Evidence, text: &str) -> String {
    let problems = match outcome(evidence, text) {
        Err(Refusal::Unsupported(problems)) => problems,
        other => panic!("{text:?} was not refused for its claims: {other:?}"),
    };
    let lines: Vec<String> = problems.iter().map(ToString::to_string).collect();
    lines.join("\n").replace(SHOP, "~")
}

/// Returns a runner of property tests that tries the same cases every time.
fn seeded_runner(cases: u32) -> TestRunner {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}
