//! Reads numbers that are spelt out, such as "forty-five" and "ochenta y siete". English and Spanish are known.

use std::borrow::Cow;

use postern_report::Language;

use super::token::{Figure, FigureForm, Token, TokenKind, TokenRun, join_runs};
use super::vocabulary::{self, Meaning};

impl text2num::Token for &Token<'_> {
    fn text(&self) -> Cow<'_, str> {
        // All but words must end a number. The crate would pass over a hyphen, which here is a dash between clauses.
        if self.is_unknown_word() { self.text.into() } else { ".".into() }
    }

    fn text_lowercase(&self) -> Cow<'_, str> {
        text2num::Token::text(self).to_lowercase().into()
    }
}

/// Makes one figure of each number that is spelt out in `language`.
pub fn join<'a>(line: &'a str, tokens: &[Token<'a>], language: Language) -> Vec<Token<'a>> {
    let Some(interpreter) = text2num::get_interpreter_for(language.tag()) else {
        return tokens.to_vec();
    };
    let mut runs = Vec::new();
    for number in text2num::find_numbers(tokens.iter(), &interpreter, 0.0) {
        let is_one_word = number.end - number.start <= 1;
        if number.is_ordinal || (is_one_word && is_grammar(&tokens[number.start])) {
            continue;
        }
        let figure = Figure { value: number.value, form: FigureForm::Words };
        runs.push(TokenRun { indices: number.start..number.end, kind: TokenKind::Figure(figure) });
    }
    join_runs(line, tokens, runs)
}

/// Returns whether `word` is an article or a conjunction. The Spanish for "a" and "or" can be read as 1 and 0.
fn is_grammar(word: &Token) -> bool {
    let Some(term) = vocabulary::term(&vocabulary::key(word.text)) else {
        return false;
    };
    term.meanings.contains(&Meaning::Filler) || term.meanings.contains(&Meaning::And)
}
