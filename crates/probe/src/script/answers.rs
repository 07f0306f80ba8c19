//! A step's answers to what the server asks. Each must be used, and each question must have one.

use std::collections::VecDeque;

use serde_json::Value;

use super::saved::Saved;
use super::{Failure, Step};
use crate::arguments::only_known;
use crate::{Answer, Error, Feature, Form, Question, excerpt};

#[derive(Default)]
pub(super) struct Answers {
    elicitation: VecDeque<Value>,
    sampling: VecDeque<Value>,
    /// The first question that found no answer.
    unanswered: Option<Failure>,
    /// Names in the answers that the forms don't have.
    pub warnings: Vec<Error>,
}

impl Answers {
    pub fn new(step: &Step, saved: &Saved) -> Result<Self, String> {
        let is_action = |it: &Value| it == "accept" || it == "decline" || it == "cancel";
        if !step.elicitation.iter().all(|it| it.is_object() || is_action(it)) {
            return Err(r#"`elicitation` takes a table of the form's fields, or "accept", "decline" or "cancel""#.into());
        }
        if !step.sampling.iter().all(|it| it.get("content").is_some() || it.is_string()) {
            return Err(
                "`sampling` takes the model's reply as a string, or the result as a table with a `content`"
                    .into(),
            );
        }
        let fill =
            |answers: &[Value]| answers.iter().map(|it| saved.fill(it)).collect::<Result<_, _>>();
        Ok(Self {
            elicitation: fill(&step.elicitation)?,
            sampling: fill(&step.sampling)?,
            ..Self::default()
        })
    }

    pub fn answer(&mut self, question: &Question) -> Option<Answer> {
        let answer = match question {
            // A script that has roots never gets here.
            Question::Roots => return Some(Answer::roots(&[])),
            Question::Sampling(_) => self.sampling.pop_front().map(|reply| match reply {
                Value::Object(fields) => Answer::reply_with(fields),
                Value::String(text) => Answer::reply(&text),
                other => Answer::reply(&other.to_string()),
            }),
            // A page has no fields to take.
            Question::Page { .. } if self.elicitation.front().is_some_and(Value::is_object) => None,
            Question::Page { .. } => self
                .elicitation
                .pop_front()
                .map(|given| refusal(&given).unwrap_or_else(Answer::agree)),
            Question::Form(form) => self
                .elicitation
                .pop_front()
                .map(|given| refusal(&given).unwrap_or_else(|| self.fill_in(form, &given))),
        };
        if answer.is_none() {
            self.unanswered.get_or_insert_with(|| Failure::Unanswered {
                feature: question.feature(),
                asked: gist(question),
            });
        }
        answer
    }

    fn fill_in(&mut self, form: &Form, given: &Value) -> Answer {
        let values = given.as_object().cloned().unwrap_or_default();
        self.warnings.extend(only_known("the form", &form.fields(), &values).err());
        form.accept(values)
    }

    /// The server's failure is then only its reaction to that.
    pub fn unanswered(&mut self) -> Option<Failure> {
        self.unanswered.take()
    }

    pub fn unused(&self) -> Option<Failure> {
        let left = [(Feature::Elicitation, &self.elicitation), (Feature::Sampling, &self.sampling)];
        left.into_iter()
            .find(|(_, answers)| !answers.is_empty())
            .map(|(feature, _)| Failure::NotAsked(feature))
    }
}

fn refusal(given: &Value) -> Option<Answer> {
    match given.as_str()? {
        "decline" => Some(Answer::decline()),
        "cancel" => Some(Answer::cancel()),
        _ => None,
    }
}

fn gist(question: &Question) -> String {
    excerpt(&match question {
        Question::Form(form) => {
            let names = Vec::from_iter(form.fields().iter().map(|field| field.name));
            format!("{} (fields: {})", form.message, names.join(", "))
        }
        Question::Page { message, url } => format!("{message} (it wants {url} opened)"),
        Question::Sampling(sampling) => sampling.conversation().pop().unwrap_or_default().1,
        Question::Roots => String::new(),
    })
}
