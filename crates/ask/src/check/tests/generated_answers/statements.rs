//! Generates a statement about a project in two forms: true, and the same but for one false fact.

use postern_tracker::State;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::project::{PEOPLE, Project};
use super::wordings::Wording;
use crate::check::Problem;

/// What a statement is about.
#[derive(Clone, Copy, Debug)]
pub enum Fact {
    Existence,
    State,
    Done,
    Author,
    Assignee,
    MergedCount,
    ClosedIssueCount,
    CommentCount,
}

const FACTS: [Fact; 8] = [
    Fact::Existence,
    Fact::State,
    Fact::Done,
    Fact::Author,
    Fact::Assignee,
    Fact::MergedCount,
    Fact::ClosedIssueCount,
    Fact::CommentCount,
];

impl Fact {
    /// Returns whether `problem` is the kind that a false statement of this fact has to be refused with.
    pub fn is_denied_by(self, problem: &Problem) -> bool {
        match self {
            Self::Existence => matches!(problem, Problem::UnknownItem(_)),
            Self::State => matches!(problem, Problem::WrongState { .. }),
            Self::Done => matches!(problem, Problem::NotDone { .. }),
            Self::Author | Self::Assignee => matches!(problem, Problem::WrongPerson { .. }),
            Self::MergedCount | Self::ClosedIssueCount | Self::CommentCount => {
                matches!(problem, Problem::WrongFigure { .. })
            }
        }
    }

    fn templates(self, wording: &Wording) -> &'static [&'static str] {
        match self {
            Self::Existence => wording.existence,
            Self::State => wording.state,
            Self::Done => wording.done,
            Self::Author => wording.author,
            Self::Assignee => wording.assignee,
            Self::MergedCount => wording.merged_count,
            Self::ClosedIssueCount => wording.closed_issue_count,
            Self::CommentCount => wording.comment_count,
        }
    }
}

#[derive(Debug)]
pub struct Statement {
    pub fact: Fact,
    pub truth: String,
    pub falsehood: String,
    /// The item that the truth names, if it names one.
    pub item_number: Option<u64>,
}

/// The random choices that make a statement out of any project and wording.
#[derive(Debug)]
pub struct Recipe {
    fact: Fact,
    template: Index,
    item: Index,
    wrong_value: Index,
}

prop_compose! {
    pub fn recipes()(fact in select(&FACTS), template: Index, item: Index, wrong_value: Index) -> Recipe {
        Recipe { fact, template, item, wrong_value }
    }
}

/// What is put in a template.
struct Filling {
    item_number: u64,
    value: String,
}

impl Recipe {
    pub fn write(&self, project: &Project, wording: &Wording) -> Statement {
        let template = self.template.get(self.fact.templates(wording));
        let fill = |filling: &Filling| {
            template
                .replace("ITEM", &filling.item_number.to_string())
                .replace("VALUE", &filling.value)
        };
        let truth = self.true_filling(project, wording);
        let falsehood = self.falsify(&truth, project, wording);
        Statement {
            fact: self.fact,
            truth: fill(&truth),
            falsehood: fill(&falsehood),
            item_number: template.contains("ITEM").then_some(truth.item_number),
        }
    }

    fn true_filling(&self, project: &Project, wording: &Wording) -> Filling {
        let merged = project.items_in_state(State::Merged);
        let item = match self.fact {
            Fact::Done => self.item.get(&merged),
            _ => self.item.get(&project.items),
        };
        let value = match self.fact {
            Fact::Existence | Fact::Done => String::new(),
            Fact::State => match item.state {
                State::Merged => wording.merged.to_owned(),
                State::Closed => wording.closed.to_owned(),
                State::Open => wording.open.to_owned(),
            },
            Fact::Author => item.author.to_owned(),
            Fact::Assignee => item.assignee.to_owned(),
            Fact::MergedCount => merged.len().to_string(),
            Fact::ClosedIssueCount => project.closed_issues().len().to_string(),
            Fact::CommentCount => item.comment_count.to_string(),
        };
        Filling { item_number: item.number, value }
    }

    /// Changes either the item or the value of `truth`.
    ///
    /// The wrong value is a likely one: another of the project's people, or a small count, which is often true of
    /// something else.
    fn falsify(&self, truth: &Filling, project: &Project, wording: &Wording) -> Filling {
        let with_item = |item_number| Filling { item_number, value: truth.value.clone() };
        let mut candidates: Vec<String> = match self.fact {
            Fact::Existence => return with_item(truth.item_number + project.items.len() as u64),
            Fact::Done => {
                return with_item(self.item.get(&project.items_in_state(State::Open)).number);
            }
            Fact::State => {
                [wording.merged, wording.closed, wording.open].map(String::from).to_vec()
            }
            Fact::Author | Fact::Assignee => PEOPLE.map(String::from).to_vec(),
            Fact::MergedCount | Fact::ClosedIssueCount | Fact::CommentCount => {
                (0..=project.items.len()).map(|count| count.to_string()).collect()
            }
        };
        candidates.retain(|candidate| *candidate != truth.value);
        Filling { item_number: truth.item_number, value: self.wrong_value.get(&candidates).clone() }
    }
}
