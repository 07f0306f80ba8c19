//! Property tests on generated projects: an answer of true facts passes, and is refused once any one is made false.
//!
//! The truth comes from the generated [`project`], and never from the check's own reading of it.

mod project;
mod statements;
mod wordings;

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::seeded_runner;
use crate::check::{Evidence, Refusal, check};
use project::Project;
use statements::Statement;
use wordings::WORDINGS;

const CASES: u32 = 300;

/// A project, and some statements about it in one language.
#[derive(Debug)]
struct Case {
    project: Project,
    statements: Vec<Statement>,
}

impl Case {
    fn evidence(&self) -> Evidence {
        self.project.evidence()
    }

    /// Returns the statements as paragraphs. All are true but the one at `false_position`.
    fn answer(&self, false_position: Option<usize>) -> String {
        let mut paragraphs = Vec::new();
        for (position, statement) in self.statements.iter().enumerate() {
            let is_false = false_position == Some(position);
            paragraphs.push(if is_false { &*statement.falsehood } else { &*statement.truth });
        }
        paragraphs.join("\n\n")
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let recipes = vec(statements::recipes(), 1..6);
    (project::projects(), select(&WORDINGS), recipes).prop_map(|(project, wording, recipes)| {
        let statements = recipes.iter().map(|recipe| recipe.write(&project, &wording)).collect();
        Case { project, statements }
    })
}

#[test]
fn an_answer_of_true_facts_passes_and_cites_its_items() {
    let result = seeded_runner(CASES).run(&cases(), |case| {
        let text = case.answer(None);
        let answer = match check(&text, &case.evidence()) {
            Ok(answer) => answer,
            Err(refusal) => panic!("{text:?} was refused: {refusal:?}"),
        };
        let cited: BTreeSet<u64> = answer.citations.iter().map(|item| item.number).collect();
        let named: BTreeSet<u64> =
            case.statements.iter().filter_map(|statement| statement.item_number).collect();
        prop_assert_eq!(cited, named, "in {:?}", text);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_same_answer_with_any_one_fact_made_false_is_refused_for_that_fact() {
    let result = seeded_runner(CASES).run(&cases(), |case| {
        let evidence = case.evidence();
        for (position, statement) in case.statements.iter().enumerate() {
            let text = case.answer(Some(position));
            let Err(Refusal::Unsupported(problems)) = check(&text, &evidence) else {
                panic!("{text:?} was not refused for {:?}", statement.falsehood);
            };
            prop_assert_eq!(problems.len(), 1, "{:?} has {:?}", text, problems);
            prop_assert!(statement.fact.is_denied_by(&problems[0]), "{text:?} has {problems:?}");
        }
        Ok(())
    });
    result.unwrap();
}
