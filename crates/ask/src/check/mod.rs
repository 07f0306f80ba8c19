//! The check: an answer's items, links, states, people and figures are compared with what the tools returned.
//!
//! 1. [`layout`] takes the model's Markdown apart into lines.
//! 2. Each line has its [`placeholders`] filled in and its [`links`] settled.
//! 3. [`reading`] turns it into tokens, and [`passage`] looks its items up in the [`evidence`].
//! 4. Its [`claims`] are judged. One that the evidence doesn't support is a [`Problem`], and fails the whole answer.
//! 5. [`rewrite`] writes it out afresh, so that none of the model's own markup reaches the reader.
//!
//! The check is code and not a second model, so the text of an issue can't talk it round. The price is that it reads
//! only plain wordings. Where an item's state isn't plainly given, the tracker's is put in, so the reader still has the
//! truth beside the prose. It can't check:
//!
//! - how an item is described, what is left out, or a judgement such as "most" or "the main risk";
//! - a date or a title that the model typed itself, in place of a placeholder;
//! - a claim in words that the vocabulary lacks;
//! - whether what people wrote in an issue is true.
//!
//! In a language with no word list, it checks only items, links, states in parentheses, and that each figure in digits
//! is one of the returned counts or is in a returned text. `tests/labelled.rs` measures how often it is wrong.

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
mod passage;
mod placeholders;
mod problem;
mod reading;
mod rewrite;
#[cfg(test)]
mod tests;
mod titles;

pub use answer::Answer;
use context::Context;
pub use evidence::Citation;
pub(crate) use evidence::Evidence;
use evidence::{Item, TextContents};
use layout::{AnswerLine, LineRole, Part};
use passage::PassageReader;
use problem::Findings;
pub use problem::Problem;
use titles::TitleFinder;

/// Why an answer is not shown.
#[derive(Debug)]
pub(crate) enum Refusal {
    Unsupported(Vec<Problem>),
    /// No words are left once links and images are taken out.
    Empty,
}

/// Checks a model's `markdown`, and returns it as it may be shown.
pub(crate) fn check(markdown: &str, evidence: &Evidence) -> Result<Answer, Refusal> {
    let mut findings = Findings::default();
    let mut parts = layout::parse(markdown);
    let mut placeholder_items = Vec::new();
    for part in &mut parts {
        placeholder_items.push(match part {
            Part::Line(line) => complete_line(line, evidence, &mut findings),
            Part::Markup(_) | Part::Image { .. } => Vec::new(),
        });
    }

    let titles = TitleFinder::new(evidence);
    let known_language = evidence
        .language
        .or_else(|| language::detect(&own_words(&parts, &titles), &evidence.request));
    let is_understood = known_language.is_some_and(reading::vocabulary::has_word_list);
    let language = known_language.unwrap_or_default();
    let reader = PassageReader { evidence, titles, language };
    let mut request = TextContents::default();
    request.add(&evidence.request);

    let mut answer = Answer { is_understood, ..Answer::default() };
    let mut context = Context::default();
    for (part, placeholder_items) in parts.iter().zip(&placeholder_items) {
        match part {
            Part::Image { url } => findings.removed_urls.push(url.clone()),
            Part::Markup(markup) => answer.push_markup(markup),
            Part::Line(line) => {
                context.enter(line);
                let passage = reader.read(line, placeholder_items, &context, &mut findings);
                let state_words = claims::states::judge(&passage, &mut findings);
                claims::done::judge(&passage, &mut findings);
                claims::people::judge(&passage, &mut findings);
                claims::figures::judge(&passage, &request, is_understood, &mut findings);
                rewrite::write_line(&passage, &state_words, language, &mut answer);

                let passage::Passage { tokens, cited, .. } = passage;
                context.leave(line, &tokens, cited);
            }
        }
    }

    if !findings.problems.is_empty() {
        return Err(Refusal::Unsupported(findings.problems));
    }
    if !answer.has_words() {
        return Err(Refusal::Empty);
    }
    answer.removed = findings.removed_urls;
    Ok(answer)
}

/// Fills in a line's placeholders and settles its links. Returns the items that the placeholders were about.
fn complete_line<'a>(
    line: &mut AnswerLine,
    evidence: &'a Evidence,
    findings: &mut Findings,
) -> Vec<&'a Item> {
    if line.role == LineRole::Code {
        line.text = links::settle_in_code(&line.text, evidence, findings);
        return Vec::new();
    }
    let filled = placeholders::fill(&line.text, evidence, findings);
    line.text = links::settle(&filled.text, evidence, findings);
    if matches!(line.role, LineRole::TableHead | LineRole::TableRow) {
        // In a table a bar ends the cell even within code, which would let the rest of that code out.
        line.text = line.text.replace('|', "¦");
    }
    filled.items
}

/// Returns an answer's text without its code and the titles that it quotes, which are in the tracker's language.
fn own_words(parts: &[Part], titles: &TitleFinder) -> String {
    let mut words = String::new();
    for part in parts {
        if let Part::Line(line) = part
            && line.role != LineRole::Code
        {
            words += &titles.remove_from(&line.text);
            words.push('\n');
        }
    }
    words
}
