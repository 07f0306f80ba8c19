//! The check: an answer's items, links, states, people and figures are compared with what the tools returned.
//!
//! An answer is taken apart into lines (`layout`). Code fills in its `marks` and settles its `links`. Each line is then
//! read as a `passage`, its `claims` are judged, and it is written out afresh (`rewrite`).
//!
//! Code can't read all prose. So where an item's state isn't plainly given, the tracker's is put in, and the reader
//! still has the truth beside the prose.

mod answer;
mod claims;
mod code_block;
mod context;
mod evidence;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod language;
mod layout;
mod links;
mod marks;
mod passage;
mod problem;
mod reading;
mod rewrite;
#[cfg(test)]
mod tests;
mod titles;

use crate::{Error, Result};
pub use answer::Answer;
use answer::Piece;
use context::Context;
pub use evidence::Citation;
pub(crate) use evidence::Evidence;
use evidence::{Item, Text};
use layout::{Line, Part, Role};
use passage::Reader;
use problem::Findings;
pub use problem::Problem;
use titles::Titles;

pub(crate) fn check(markdown: &str, evidence: &Evidence) -> Result<Answer> {
    let (mut parts, mut findings) = (layout::parts(markdown), Findings::default());
    let (titles, mut prose) = (Titles::new(evidence), String::new());
    let mut complete = |part: &mut Part| match part {
        Part::Line(line) => {
            let marked = fill_in(line, evidence, &mut findings);
            if line.role != Role::Code {
                prose += &format!("{}\n", titles.remove(&line.text));
            }
            marked
        }
        _ => Vec::new(),
    };
    let marked: Vec<_> = parts.iter_mut().map(&mut complete).collect();

    let detected = evidence.language.or_else(|| language::detect(&prose, &evidence.request));
    let is_understood = detected.is_some_and(reading::vocabulary::covers);
    let reader = Reader { evidence, titles, language: detected.unwrap_or_default() };
    let mut asked = Text::default();
    asked.add(&evidence.request);

    let (mut answer, mut context) =
        (Answer { is_understood, ..Answer::default() }, Context::default());
    for (part, marked) in parts.iter().zip(&marked) {
        match part {
            Part::Image(url) => findings.removed.push(url.clone()),
            Part::Markup(markup) => answer.pieces.push(Piece::Markup(markup.clone())),
            Part::Line(line) => {
                context.enter(line);
                let passage = reader.read(line, marked, &context, &mut findings);
                let stated = claims::states::judge(&passage, &mut findings);
                claims::done::judge(&passage, &mut findings);
                claims::people::judge(&passage, &mut findings);
                claims::figures::judge(&passage, &asked, is_understood, &mut findings);
                rewrite::write(&passage, &stated, reader.language, &mut answer);
                let (tokens, cited) = (passage.tokens, passage.cited);
                context.leave(line, &tokens, cited);
            }
        }
    }
    if !findings.problems.is_empty() {
        return Err(Error::Unsupported(findings.problems));
    }
    answer.removed = findings.removed;
    Some(answer).filter(Answer::has_words).ok_or(Error::Empty)
}

/// Gives a line its final text. Returns the items that its marks were about.
fn fill_in<'a>(line: &mut Line, evidence: &'a Evidence, findings: &mut Findings) -> Vec<&'a Item> {
    if line.role == Role::Code {
        line.text = links::in_code(&line.text, evidence, findings);
        return Vec::new();
    }
    let (filled, marked) = marks::fill(&line.text, evidence, findings);
    line.text = links::resolve(&filled, evidence, findings);
    if matches!(line.role, Role::TableHead | Role::Row) {
        // In a table a bar ends the cell even within code, which would let the rest of that code out.
        line.text = line.text.replace('|', "¦");
    }
    marked
}
