//! The citation check: every number, link and marked state in an answer is compared with what the tools returned.
//!
//! Code can't read prose in every language, so the model marks a state as `#12 (merged)`. Where it leaves the mark
//! out, the tracker's is put in, and the reader still has the truth beside the prose.

mod answer;
mod evidence;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod layout;
mod scan;
#[cfg(test)]
mod tests;

use postern_tracker::excerpt;

use crate::{Error, Result};
pub use answer::Answer;
use answer::Piece;
pub use evidence::Citation;
pub(crate) use evidence::Evidence;
use layout::Part;
use scan::Token;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("{0} is not among the items that the tracker returned")]
    UnknownItem(String),
    #[error("{0} is not among the links that the tracker returned")]
    UnknownLink(String),
    #[error("#{0} is in more than one repository, so it needs owner/name before it")]
    Ambiguous(u64),
    #[error("{item} is called {claimed}, but it is {actual}")]
    WrongState { item: String, claimed: String, actual: String },
    #[error("#{written} links to another item, {target}")]
    WrongLink { written: u64, target: String },
}

pub(crate) fn check(markdown: &str, evidence: &Evidence) -> Result<Answer> {
    let mut check = Check {
        evidence,
        answer: Answer::default(),
        problems: Vec::new(),
        last: None,
        on_line: Vec::new(),
        unknown: Vec::new(),
    };
    for part in layout::parts(markdown) {
        match part {
            Part::Line(line) => scan::tokens(&line).into_iter().for_each(|it| check.token(it)),
            Part::Image(url) => check.answer.removed.push(url),
            Part::Markup(markup) => {
                // A table's row is one line, so a state may have a cell of its own.
                if markup.contains('\n') {
                    check.end_line();
                }
                check.answer.pieces.push(Piece::Markup(markup));
            }
        }
    }
    check.end_line();
    if !check.problems.is_empty() {
        return Err(Error::Unsupported(check.problems));
    }
    Some(check.answer).filter(Answer::has_words).ok_or(Error::Empty)
}

struct Check<'a> {
    evidence: &'a Evidence,
    answer: Answer,
    problems: Vec<Problem>,
    /// What a state on this line would be about.
    last: Option<Subject<'a>>,
    on_line: Vec<&'a Citation>,
    /// Numbers on this line that no tool returned. Each must be from the title of an item on the line.
    unknown: Vec<u64>,
}

enum Subject<'a> {
    /// With the place of its link among the answer's pieces.
    Item(&'a Citation, usize),
    /// A number that was only seen in a title, so its state is unknown.
    Quoted(String),
}

impl<'a> Check<'a> {
    fn token(&mut self, token: Token) {
        match token {
            Token::Text(text) => self.answer.push_text(text),
            Token::Number { repo, number } => self.number(repo, number),
            Token::Link { url, label } => self.link(url, label),
            Token::State { state, written } => {
                self.state(state);
                self.answer.push_text(written);
            }
        }
    }

    fn number(&mut self, repo: Option<&str>, number: u64) {
        let written = format!("{}#{number}", repo.unwrap_or_default());
        match self.evidence.numbered(repo, number)[..] {
            [item] => self.cite(item, &item.url),
            [] if repo.is_none() => {
                self.answer.push_text(&written);
                self.unknown.push(number);
                // After an item's title, a state is still that item's.
                if !matches!(self.last, Some(Subject::Item(item, _)) if self.evidence.is_quotable(number, item))
                {
                    self.last = Some(Subject::Quoted(written));
                }
            }
            ref found => {
                self.last = None;
                self.fail(if found.is_empty() {
                    Problem::UnknownItem(written)
                } else {
                    Problem::Ambiguous(number)
                });
            }
        }
    }

    fn end_line(&mut self) {
        let items = std::mem::take(&mut self.on_line);
        for number in std::mem::take(&mut self.unknown) {
            if !items.iter().any(|item| self.evidence.is_quotable(number, item)) {
                self.fail(Problem::UnknownItem(format!("#{number}")));
            }
        }
        self.last = None;
    }

    fn link(&mut self, url: &str, label: &str) {
        let Some((item, target)) = self.evidence.at(url) else {
            match self.evidence.covers(url) {
                true => self.fail(Problem::UnknownLink(excerpt(url, 200))),
                false => self.answer.removed.push(url.to_owned()),
            }
            self.last = None;
            let label = if label.is_empty() { "…" } else { label };
            return scan::tokens(label).into_iter().for_each(|token| self.token(token));
        };
        let written = scan::numbers(label).next();
        let is_named = scan::numbers(label).any(|number| number == item.number);
        if let Some(written) =
            written.filter(|it| !is_named && !self.evidence.is_quotable(*it, item))
        {
            self.fail(Problem::WrongLink { written, target: self.name(item) });
        }
        for token in scan::tokens(label) {
            match token {
                Token::Number { number, .. } if number == item.number => self.cite(item, target),
                token => self.token(token),
            }
        }
        if !is_named {
            self.answer.push_text(if label.is_empty() { "" } else { " " });
            self.cite(item, target);
        }
    }

    fn cite(&mut self, item: &'a Citation, url: &str) {
        self.on_line.push(item);
        if !self.answer.citations.contains(item) {
            self.answer.citations.push(item.clone());
        }
        self.last = Some(Subject::Item(item, self.answer.pieces.len()));
        let state = Some(item.state.clone());
        self.answer.pieces.push(Piece::Item { name: self.name(item), url: url.to_owned(), state });
    }

    fn state(&mut self, claimed: String) {
        match self.last.take() {
            Some(Subject::Item(item, _)) if item.state != claimed => {
                let actual = item.state.clone();
                self.fail(Problem::WrongState { item: self.name(item), claimed, actual });
            }
            Some(Subject::Item(_, place)) => {
                if let Piece::Item { state, .. } = &mut self.answer.pieces[place] {
                    *state = None;
                }
            }
            Some(Subject::Quoted(written)) => self.fail(Problem::UnknownItem(written)),
            None => {}
        }
    }

    fn name(&self, item: &Citation) -> String {
        let repo = if self.evidence.spans_repos() { &item.repo } else { "" };
        format!("{repo}#{}", item.number)
    }

    fn fail(&mut self, problem: Problem) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}
