//! A step's answers to what the server asks. Each must be used, and each question must have one.

use std::collections::VecDeque;

use serde_json::Value;

use super::variables::Variables;
use super::{Failure, Step};
use crate::arguments::refuse_unknown_names;
use crate::{Answer, Error, Feature, Form, Object, Question, excerpt};

#[derive(Default)]
pub(super) struct Answers {
    elicitation: VecDeque<Value>,
    sampling: VecDeque<Value>,
    /// The failure for the first question that found no answer.
    pub unanswered: Option<Failure>,
    /// Names in the answers that the forms don't have.
    pub warnings: Vec<Error>,
}

impl Answers {
    pub fn new(step: &Step, variables: &Variables) -> Result<Self, String> {
        let mut answers = Self::default();
        for written in &step.elicitation {
            let is_action = matches!(written.as_str(), Some("accept" | "decline" | "cancel"));
            if !written.is_object() && !is_action {
                return Err(r#"`elicitation` takes a table of the form's fields, or "accept", "decline" or "cancel""#.into());
            }
            answers.elicitation.push_back(variables.fill(written)?);
        }
        for written in &step.sampling {
            if !written.is_string() && written.get("content").is_none() {
                return Err("`sampling` takes the model's reply as a string, or the result as a table with a `content`".into());
            }
            answers.sampling.push_back(variables.fill(written)?);
        }
        Ok(answers)
    }

    /// Uses up the next answer that fits `question`. If there is none, the step will fail.
    pub fn answer(&mut self, question: &Question) -> Option<Answer> {
        let answer = match question {
            // A script that has roots never gets here.
            Question::Roots => Some(Answer::roots(&[])),
            Question::Sampling(_) => self.answer_sampling(),
            Question::Page { .. } => self.answer_page(),
            Question::Form(form) => self.answer_form(form),
        };
        if answer.is_none() && self.unanswered.is_none() {
            let asked = excerpt(&summarise(question));
            self.unanswered = Some(Failure::Unanswered { feature: question.feature(), asked });
        }
        answer
    }

    /// Returns the failure for an answer that the server never asked for.
    pub fn unused(&self) -> Option<Failure> {
        if !self.elicitation.is_empty() {
            return Some(Failure::NotAsked(Feature::Elicitation));
        }
        if !self.sampling.is_empty() {
            return Some(Failure::NotAsked(Feature::Sampling));
        }
        None
    }

    fn answer_sampling(&mut self) -> Option<Answer> {
        match self.sampling.pop_front()? {
            Value::Object(fields) => Some(Answer::reply_with(fields)),
            Value::String(text) => Some(Answer::reply(&text)),
            other => Some(Answer::reply(&other.to_string())),
        }
    }

    fn answer_page(&mut self) -> Option<Answer> {
        // A page has no fields to take.
        let action = self.elicitation.pop_front_if(|written| !written.is_object())?;
        Some(as_refusal(&action).unwrap_or_else(Answer::agree))
    }

    fn answer_form(&mut self, form: &Form) -> Option<Answer> {
        let written = self.elicitation.pop_front()?;
        if let Some(refusal) = as_refusal(&written) {
            return Some(refusal);
        }
        let values: Object = written.as_object().cloned().unwrap_or_default();
        if let Err(warning) = refuse_unknown_names("the form", &form.fields(), &values) {
            self.warnings.push(warning);
        }
        Some(form.accept(values))
    }
}

fn as_refusal(written: &Value) -> Option<Answer> {
    match written.as_str()? {
        "decline" => Some(Answer::decline()),
        "cancel" => Some(Answer::cancel()),
        _ => None,
    }
}

fn summarise(question: &Question) -> String {
    match question {
        Question::Form(form) => {
            let names: Vec<&str> = form.fields().iter().map(|field| field.name).collect();
            format!("{} (fields: {})", form.message, names.join(", "))
        }
        Question::Page { message, url } => format!("{message} (it wants {url} opened)"),
        Question::Sampling(sampling) => {
            let (_, last_message) = sampling.conversation().pop().unwrap_or_default();
            last_message
        }
        Question::Roots => String::new(),
    }
}
