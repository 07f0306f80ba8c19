//! Writes a checked line out again: each item as a link, with its state said once, in the answer's language.
//!
//! This is what limits the harm of a claim that the check can't read. An item that is given no state gets the
//! tracker's. One that ended outside every period that was looked up gets its day too, as in "#12 (merged 2026-08-20)",
//! so that it can't pass for the period's work.

use jiff::civil::Date;
use postern_report::Language;

use super::answer::Answer;
use super::claims::state_wording::{StateWords, is_mark, state_named_by};
use super::evidence::{Item, LinkedItem};
use super::layout::LineRole;
use super::passage::{Passage, Subject};
use super::reading::markers::{CELL, EMPHASIS, STRONG};
use super::reading::neighbours::Neighbours;
use super::reading::token::{Token, TokenKind};

/// Adds `passage` to `answer`. `state_words` are the states that it gives itself.
pub fn write_line(
    passage: &Passage,
    state_words: &StateWords,
    language: Language,
    answer: &mut Answer,
) {
    if passage.line.role == LineRole::Code {
        answer.push_code(&passage.line.text);
        return;
    }
    let mut writer = LineWriter { passage, state_words, language, answer, written_up_to: 0 };
    for (index, token) in passage.tokens.iter().enumerate() {
        if let Some(subject) = passage.subjects.get(&index) {
            writer.write_item(index, subject);
        } else if let Some(reworded) = writer.reworded_mark(index) {
            writer.copy_up_to_and_skip(token);
            writer.answer.push_text(&reworded);
        }
    }
    writer.finish();
}

/// Copies a line's text to the answer, apart from the tokens that are replaced.
struct LineWriter<'a> {
    passage: &'a Passage<'a, 'a>,
    state_words: &'a StateWords,
    language: Language,
    answer: &'a mut Answer,
    /// How many bytes of the line have been copied or replaced.
    written_up_to: usize,
}

impl LineWriter<'_> {
    fn copy_up_to_and_skip(&mut self, token: &Token) {
        let before = self.passage.line.text.get(self.written_up_to..token.span.start);
        self.answer.push_text(before.unwrap_or_default());
        self.written_up_to = token.span.end;
    }

    fn finish(self) {
        let text = &self.passage.line.text;
        let rest = &text[self.written_up_to..];
        // A row's last bar has no space after it.
        self.answer.push_text(rest.strip_suffix(CELL).unwrap_or(rest));
        if text.ends_with(CELL) {
            self.answer.push_markup(" |");
        }
    }

    fn write_item(&mut self, item_index: usize, subject: &Subject) {
        let token = &self.passage.tokens[item_index];
        self.copy_up_to_and_skip(token);
        // Emphasis that opens within the token, as in "#**12**", still has to open.
        for emphasis in token.text.matches([STRONG, EMPHASIS]) {
            self.answer.push_text(emphasis);
        }
        match subject {
            Subject::Mentioned(name) => self.answer.push_text(name),
            Subject::Returned(LinkedItem { item, url }) => {
                self.answer.push_citation(&item.citation, self.passage.evidence.name_of(item), url);
                let missing_day = self.missing_day(item_index, item);
                if self.needs_state(item_index, item, missing_day) {
                    self.write_state(item_index, item, missing_day);
                }
            }
        }
    }

    /// Returns whether a state has to be added after an item, because the line lacks either that or a place for its day.
    fn needs_state(&self, item_index: usize, item: &Item, missing_day: Option<Date>) -> bool {
        let tokens = &self.passage.tokens;
        let state_word = self.state_words.word_for(item_index);
        if missing_day.is_some() {
            // The day is added to the model's own state, if that follows the item and stands alone.
            return !state_word.is_some_and(|word| word > item_index && stands_alone(tokens, word));
        }
        let names_state = |word: &Token| state_named_by(word) == Some(item.state());
        state_word.is_none() && !words_about_item(tokens, item_index).iter().any(names_state)
    }

    fn write_state(&mut self, item_index: usize, item: &Item, day: Option<Date>) {
        let state = with_day(self.language.state(item.state()), day);
        // One parenthesis reads better than two in a row.
        match self.parenthesis_after(item_index) {
            Some(opening) => {
                self.answer.push_text(&format!("{opening}{state}; "));
                self.written_up_to += opening.len();
            }
            None => self.answer.push_text(&format!(" ({state})")),
        }
    }

    /// Returns the text that opens a parenthesis right after an item, unless that is the start of a quoted title.
    fn parenthesis_after(&self, item_index: usize) -> Option<&'static str> {
        let tokens = &self.passage.tokens;
        if !tokens.next_is(item_index, |next| next.is_sign("(")) {
            return None;
        }
        let rest = &self.passage.line.text[tokens[item_index].span.end..];
        [" (", "（"].into_iter().find(|opening| rest.starts_with(opening))
    }

    /// Returns a state that the model gave, translated and dated as far as it has to be.
    ///
    /// Only an item's mark, or a state that stands alone, is reworded. One within a sentence belongs to its grammar.
    fn reworded_mark(&self, word_index: usize) -> Option<String> {
        let tokens = &self.passage.tokens;
        let word = &tokens[word_index];
        let state = state_named_by(word)?;
        let text = if is_foreign(word, self.language) {
            self.language.state(state)
        } else {
            word.text.to_owned()
        };

        let item_index = self.item_given_state_by(word_index);
        if stands_alone(tokens, word_index) {
            let day = item_index.and_then(|item_index| {
                let item = self.passage.subjects.get(&item_index)?.item()?;
                self.missing_day(item_index, item)
            });
            return Some(with_day(text, day));
        }
        let is_mark_of_item = item_index.is_some() && is_mark(tokens, word_index);
        is_mark_of_item.then_some(text)
    }

    /// Returns the index of the item before a word, if that word gives its state.
    fn item_given_state_by(&self, word_index: usize) -> Option<usize> {
        let item_index = self.passage.item_before(word_index)?;
        (self.state_words.word_for(item_index) == Some(word_index)).then_some(item_index)
    }

    /// Returns the day on which an item ended, if that was outside the periods and the model hasn't given it.
    fn missing_day(&self, item_index: usize, item: &Item) -> Option<Date> {
        let day = self.passage.evidence.end_outside_periods(item)?;
        let words = words_about_item(&self.passage.tokens, item_index);
        if words.iter().any(|word| word.is_date() && has_day_of_month(word.text, day)) {
            return None;
        }
        Some(day)
    }
}

/// Returns what follows an item, up to the next one or the end of the sentence.
fn words_about_item<'t, 'a>(tokens: &'t [Token<'a>], item_index: usize) -> &'t [Token<'a>] {
    let stretch = tokens.stretch_around(item_index, |token| token.is_sign(".") || token.is_item());
    &tokens[item_index + 1..stretch.end]
}

/// Returns whether a word has only signs beside it, as in "(merged)" or a table's cell.
fn stands_alone(tokens: &[Token], word_index: usize) -> bool {
    tokens.previous_is(word_index, |previous| previous.is_sign("(,-:|"))
        && tokens.get(word_index + 1).is_none_or(|next| next.is_sign("),;-|."))
}

fn is_foreign(word: &Token, language: Language) -> bool {
    matches!(word.kind, TokenKind::Term(term) if !term.languages.contains(&language.tag()))
}

fn has_day_of_month(written_date: &str, day: Date) -> bool {
    let mut numbers = written_date.split(|character: char| !character.is_ascii_digit());
    numbers.any(|number| number.parse() == Ok(day.day()))
}

fn with_day(state: String, day: Option<Date>) -> String {
    match day {
        Some(day) => format!("{state} {day}"),
        None => state,
    }
}
